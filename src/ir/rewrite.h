// The walkers that every analysis and transformation of expressions is written with.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "ir/expr.h"

namespace burnish {

// For std::visit.
template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

// Rebuilds expressions from the leaves up. Unchanged nodes are reused, and nodes that were shared,
// within one expression or between calls, are still shared afterwards.
class Rewriter {
 public:
  // Offered each node, after its parts.
  using Rule = std::function<std::optional<Expr>(const Expr&)>;

  explicit Rewriter(Substitution values, Rule rule = nullptr)
      : values_(std::move(values)), rule_(std::move(rule)) {}
  explicit Rewriter(Rule rule) : rule_(std::move(rule)) {}

  Expr operator()(const Expr& x);
  Exprs operator()(const Exprs& xs);
  Index operator()(const Index& index) const { return substitute(index, values_); }
  Indices operator()(const Indices& indices) const { return substitute(indices, values_); }

 private:
  Expr rebuild(const Expr& x);

  Substitution values_;
  Rule rule_;
  std::map<Expr, Expr> done_;
  std::map<std::shared_ptr<const Reduction>, std::shared_ptr<const Reduction>> reductions_;
};

Expr substitute(const Expr& x, const Substitution& values);

// Visits each distinct node once, after its parts.
void for_each_node(const Exprs& roots, const std::function<void(const Expr&)>& visit);

// Visits the variables in the indices of an expression.
void for_each_var(const Expr& x, const std::function<void(const Var&)>& visit);

// The distinct loads, in order of appearance.
std::vector<Load> loads_in(const Exprs& roots);

}  // namespace burnish
