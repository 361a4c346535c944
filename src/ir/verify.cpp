#include <fmt/format.h>

#include <set>

#include "ir/stmt.h"
#include "support/error.h"

namespace burnish {
namespace {

class Verifier {
 public:
  explicit Verifier(const Function& function)
      : function_(function),
        vars_(function.symbols.begin(), function.symbols.end()),
        buffers_(function.buffers.begin(), function.buffers.end()) {}

  void check(const Stmt& stmt) {
    std::visit([&](const auto& node) { check(node); }, stmt.node().value);
  }

 private:
  void expect(bool holds, std::string_view invariant) const {
    if (!holds) throw InternalError(fmt::format("in {}: {}", function_.name, invariant));
  }

  void check(const Index& index) const {
    for_each_var(index, [&](const Var& var) {
      if (!vars_.contains(var)) expect(false, fmt::format("{} is not in scope", var.name()));
    });
  }

  void check(const Buffer& buffer, const Indices& indices) const {
    if (!buffers_.contains(buffer)) expect(false, fmt::format("{} is not in scope", buffer.name()));
    expect(indices.size() == buffer.shape().size(), "an access has one index for each axis");
    for (const Index& index : indices) check(index);
  }

  void check(const Exprs& roots) {
    std::vector<Var> looked_up;
    for_each_node(roots, [&](const Expr& x) {
      if (const auto* found = x.as<Lookup>(); found && vars_.insert(found->var).second)
        looked_up.push_back(found->var);
    });
    for_each_node(roots, [&](const Expr& x) {
      expect(!x.as<Reduced>(), "reductions have become loops");
      if (const auto* value = x.as<IndexValue>()) check(value->index);
      if (const auto* read = x.as<Load>()) check(read->buffer, read->indices);
    });
    for (const Var& var : looked_up) vars_.erase(var);
  }

  void check_with(const Var& var, const Stmt& body) {
    expect(vars_.insert(var).second, "a variable is not bound inside its own scope");
    check(body);
    vars_.erase(var);
  }

  void check(const Block& block) {
    for (const Stmt& step : block.steps) check(step);
  }

  void check(const For& loop) {
    check(loop.extent);
    expect(loop.kind != LoopKind::vector || loop.body.as<Store>(), "a vector loop holds one store");
    const bool is_parallel = loop.kind == LoopKind::parallel;
    expect(!(is_parallel && is_shared_out_), "parallel loops do not nest");
    is_shared_out_ |= is_parallel;
    check_with(loop.var, loop.body);
    is_shared_out_ &= !is_parallel;
  }

  void check(const Store& store) {
    expect(is_shared_out_ || function_.is_offloaded, "every store is one thread's share");
    Exprs roots = values_of(store.writes);
    for (const Write& write : store.writes) {
      expect(write.value.dtype() == write.buffer.dtype(), "a store keeps its buffer's type");
      check(write.buffer, write.indices);
      roots.push_back(write.condition);
    }
    check(roots);
  }

  void check(const If& branch) {
    check(Exprs{branch.condition});
    check(branch.then);
    check(branch.otherwise);
  }

  void check(const Let& let) {
    check(Exprs{let.position});
    check_with(let.var, let.body);
  }

  void check(const Allocate& allocate) {
    expect(allocate.storage != Storage::stack || allocate.buffer.span().is_constant(),
           "the stack holds fixed sizes");
    buffers_.insert(allocate.buffer);
    check(allocate.body);
    buffers_.erase(allocate.buffer);
  }

  void check(const Prefetch& prefetch) const { check(prefetch.position); }
  void check(const TileProduct& product) {
    vars_.insert(product.step);
    for (const Load& operand : {product.rows, product.columns})
      check(operand.buffer, operand.indices);
    check(product.meanwhile);
    vars_.erase(product.step);
  }
  void check(const Intrinsic& intrinsic) {
    expect(function_.is_offloaded, "only an accelerator has intrinsics");
    for (const Load& place : intrinsic.places) check(place.buffer, place.indices);
    check(intrinsic.values);
  }

  void check(const Barrier& /*barrier*/) const {
    expect(!is_shared_out_, "every thread reaches every barrier");
  }

  const Function& function_;
  std::set<Var> vars_;
  std::set<Buffer> buffers_;
  bool is_shared_out_ = false;
};

}  // namespace

void verify(const Function& function) { Verifier(function).check(function.body); }

}  // namespace burnish
