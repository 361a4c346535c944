#include "ir/rewrite.h"

#include <algorithm>
#include <set>

namespace burnish {
namespace {

bool same(const Exprs& a, const Exprs& b) {
  return std::ranges::equal(a, b, [](const Expr& x, const Expr& y) { return x.same_as(y); });
}

Exprs parts_of(const Expr& x) {
  if (const auto* apply = x.as<Apply>()) return apply->arguments;
  if (const auto* found = x.as<Lookup>()) return {found->position, found->body};
  if (const auto* total = x.as<Reduced>()) return total->reduction->sources;
  return {};
}

void walk(const Expr& x, std::set<Expr>& seen, const std::function<void(const Expr&)>& visit) {
  if (!seen.insert(x).second) return;
  for (const Expr& part : parts_of(x)) walk(part, seen, visit);
  visit(x);
}

}  // namespace

Expr Rewriter::operator()(const Expr& x) {
  if (const auto found = done_.find(x); found != done_.end()) return found->second;
  Expr result = rebuild(x);
  if (rule_) result = rule_(result).value_or(result);
  return done_.emplace(x, result).first->second;
}

Exprs Rewriter::operator()(const Exprs& xs) {
  Exprs results;
  results.reserve(xs.size());
  for (const Expr& x : xs) results.push_back((*this)(x));
  return results;
}

Expr Rewriter::rebuild(const Expr& x) {
  Rewriter& rewrite = *this;
  const Overloaded cases{
      [&](const Constant&) { return x; },
      [&](const IndexValue& old) {
        const Index index = rewrite(old.index);
        return index == old.index ? x : index_value(index);
      },
      [&](const Load& old) {
        Indices indices = rewrite(old.indices);
        return indices == old.indices ? x : load(old.buffer, std::move(indices));
      },
      [&](const Apply& old) {
        if (old.fn == Fn::select || old.fn == Fn::guard)
          if (const std::optional<bool> known = as_boolean(rewrite(old.arguments[0])))
            return rewrite(old.arguments[*known ? 1 : 2]);
        Exprs arguments = rewrite(old.arguments);
        if (same(arguments, old.arguments)) return x;
        if (old.fn == Fn::cast) return cast(x.dtype(), arguments[0]);
        if (old.fn == Fn::bitcast) return bitcast(x.dtype(), arguments[0]);
        return call(old.fn, std::move(arguments));
      },
      [&](const Lookup& old) {
        const Exprs parts = rewrite(parts_of(x));
        return same(parts, parts_of(x)) ? x : lookup(old.var, parts[0], parts[1]);
      },
      [&](const Reduced& old) {
        const Exprs sources = rewrite(old.reduction->sources);
        if (same(sources, old.reduction->sources)) return x;
        std::shared_ptr<const Reduction>& reduction = reductions_[old.reduction];
        if (!reduction)
          reduction = std::make_shared<const Reduction>(
              Reduction{old.reduction->reducer, old.reduction->axes, sources});
        return reduced(reduction, old.component);
      }};
  return std::visit(cases, x.node().value);
}

Expr substitute(const Expr& x, const Substitution& values) { return Rewriter(values)(x); }

void for_each_node(const Exprs& roots, const std::function<void(const Expr&)>& visit) {
  std::set<Expr> seen;
  for (const Expr& root : roots) walk(root, seen, visit);
}

void for_each_var(const Expr& x, const std::function<void(const Var&)>& visit) {
  for_each_node({x}, [&](const Expr& part) {
    if (const auto* value = part.as<IndexValue>()) for_each_var(value->index, visit);
    if (const auto* read = part.as<Load>())
      for (const Index& index : read->indices) for_each_var(index, visit);
  });
}

std::vector<Load> loads_in(const Exprs& roots) {
  std::vector<Load> loads;
  for_each_node(roots, [&](const Expr& x) {
    const auto* found = x.as<Load>();
    if (!found) return;
    const auto equal = [&](const Load& other) {
      return other.buffer == found->buffer && other.indices == found->indices;
    };
    if (std::ranges::none_of(loads, equal)) loads.push_back(*found);
  });
  return loads;
}

}  // namespace burnish
