#include "ir/stmt.h"

#include <algorithm>
#include <utility>

namespace burnish {
namespace {

// Rebuilds a statement with `values` substituted, expanding unrolled loops on the way if asked.
// Doing both in one walk means that each copy of a store is simplified only once.
class Instantiator {
 public:
  Instantiator(Substitution values, bool expands) : values_(std::move(values)), expands_(expands) {}

  Stmt operator()(const Stmt& stmt) {
    return std::visit([&](const auto& node) { return rebuild(node); }, stmt.node().value);
  }

 private:
  Stmt with(const Var& var, int64_t value, const Stmt& body) {
    values_.insert_or_assign(var, value);
    Stmt result = (*this)(body);
    values_.erase(var);
    return result;
  }

  Stmt rebuild(const For& loop) {
    const Index extent = substitute(loop.extent, values_);
    if (!expands_ || loop.kind != LoopKind::unrolled)
      return make_for(loop.var, extent, loop.kind, (*this)(loop.body));
    std::vector<Stmt> copies;
    for (int64_t i = 0; i <= loop.var.bounds().high && i < extent.bounds().high; ++i)
      copies.push_back(make_if(is_less(i, extent), with(loop.var, i, loop.body)));
    return make_block(copies);
  }

  Stmt rebuild(const Store& store) {
    Rewriter rewriter(values_);
    return make_store(rewrite(store.writes, rewriter), store.may_spill);
  }

  Stmt rebuild(const Block& block) {
    std::vector<Stmt> steps;
    for (const Stmt& step : block.steps) steps.push_back((*this)(step));
    return make_block(steps);
  }

  Stmt rebuild(const If& branch) {
    const Expr condition = substitute(branch.condition, values_);
    if (const std::optional<bool> known = as_boolean(condition))
      return (*this)(*known ? branch.then : branch.otherwise);
    return make_if(condition, (*this)(branch.then), (*this)(branch.otherwise));
  }

  Stmt rebuild(const Let& let) {
    return make_let(let.var, substitute(let.position, values_), (*this)(let.body));
  }

  Stmt rebuild(const Allocate& allocate) {
    return make_allocate(allocate.buffer, allocate.storage, (*this)(allocate.body));
  }

  Stmt rebuild(const Prefetch& prefetch) {
    return Stmt({Prefetch{prefetch.buffer, substitute(prefetch.position, values_)}});
  }

  Stmt rebuild(TileProduct product) {
    for (Load* operand : {&product.rows, &product.columns})
      operand->indices = substitute(operand->indices, values_);
    product.meanwhile = (*this)(product.meanwhile);
    return Stmt({std::move(product)});
  }

  Stmt rebuild(Intrinsic intrinsic) {
    for (Load& place : intrinsic.places) place.indices = substitute(place.indices, values_);
    intrinsic.values = Rewriter(values_)(intrinsic.values);
    return Stmt({std::move(intrinsic)});
  }

  static Stmt rebuild(const Barrier& barrier) { return Stmt({barrier}); }

  Substitution values_;
  bool expands_;
};

}  // namespace

Stmt::Stmt() : Stmt(StmtNode{Block{}}) {}
Stmt::Stmt(StmtNode node) : node_(std::make_shared<const StmtNode>(std::move(node))) {}

bool Stmt::is_empty() const { return as<Block>() != nullptr && as<Block>()->steps.empty(); }

Stmt make_for(const Var& var, const Index& extent, LoopKind kind, const Stmt& body) {
  if (body.is_empty() || always_at_most(extent, 0)) return {};
  if (extent == 1 && (kind == LoopKind::serial || kind == LoopKind::unrolled))
    return var.bounds().high == 0 ? body : substitute(body, {{var, 0}});
  return Stmt({For{var, extent, kind, body}});
}

Stmt make_for(const Var& axis, LoopKind kind, const Stmt& body) {
  return make_for(axis, axis.extent(), kind, body);
}

Stmt make_store(Writes writes, bool may_spill) {
  return writes.empty() ? Stmt() : Stmt({Store{std::move(writes), may_spill}});
}

Stmt make_block(const std::vector<Stmt>& steps) {
  Block block;
  for (const Stmt& step : steps) {
    if (const auto* inner = step.as<Block>())
      block.steps.insert(block.steps.end(), inner->steps.begin(), inner->steps.end());
    else
      block.steps.push_back(step);
  }
  return block.steps.size() == 1 ? block.steps[0] : Stmt({std::move(block)});
}

Stmt make_if(const Expr& condition, const Stmt& then, const Stmt& otherwise) {
  if (const std::optional<bool> known = as_boolean(condition)) return *known ? then : otherwise;
  if (then.is_empty() && otherwise.is_empty()) return {};
  return Stmt({If{condition, then, otherwise}});
}

Stmt make_let(const Var& var, const Expr& position, const Stmt& body) {
  return body.is_empty() ? body : Stmt({Let{var, position, body}});
}

Stmt make_allocate(const Buffer& buffer, Storage storage, const Stmt& body) {
  return body.is_empty() ? body : Stmt({Allocate{buffer, storage, body}});
}

Stmt make_intrinsic(Instruction instruction, std::vector<Load> places, Exprs values) {
  return Stmt({Intrinsic{instruction, std::move(places), std::move(values)}});
}

Stmt substitute(const Stmt& stmt, const Substitution& values) {
  return Instantiator(values, false)(stmt);
}

Stmt expand_unrolled_loops(const Stmt& stmt) { return Instantiator({}, true)(stmt); }

std::vector<Stmt> parts_of(const Stmt& stmt) {
  if (const auto* block = stmt.as<Block>()) return block->steps;
  if (const auto* loop = stmt.as<For>()) return {loop->body};
  if (const auto* branch = stmt.as<If>()) return {branch->then, branch->otherwise};
  if (const auto* let = stmt.as<Let>()) return {let->body};
  if (const auto* allocate = stmt.as<Allocate>()) return {allocate->body};
  if (const auto* product = stmt.as<TileProduct>()) return {product->meanwhile};
  return {};
}

Index scratch_bytes(const Allocate& allocate) {
  if (allocate.storage != Storage::scratch) return 0;
  return round_up(allocate.buffer.span_bytes(), cache_line_bytes);
}

bool has_tile_products(const Stmt& stmt) {
  return stmt.as<TileProduct>() || std::ranges::any_of(parts_of(stmt), has_tile_products);
}

Index scratch_bytes(const Stmt& stmt) {
  Index most = 0;
  for (const Stmt& part : parts_of(stmt)) most = max(most, scratch_bytes(part));
  const auto* allocate = stmt.as<Allocate>();
  return allocate ? most + scratch_bytes(*allocate) : most;
}

}  // namespace burnish
