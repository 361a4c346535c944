#include "schedule/long_chain.h"

#include <algorithm>
#include <set>

#include "ir/rewrite.h"

namespace burnish {

Exprs find_long_chains(const Exprs& values) {
  Exprs chains;
  std::set<Expr> waiting;  // For one of them.
  bool is_conditional = false;
  for_each_node(values, [&](const Expr& x) {
    const auto* apply = x.as<Apply>();
    is_conditional = is_conditional || x.as<Lookup>() || (apply && apply->fn == Fn::guard);
    if (!apply) return;
    if (std::ranges::any_of(apply->arguments,
                            [&](const Expr& part) { return waiting.contains(part); })) {
      waiting.insert(x);
    } else if (is_transcendental(apply->fn) && arity(apply->fn) == 1 && x.dtype() == DType::f32 &&
               (chains.empty() || apply->fn == chains[0].as<Apply>()->fn)) {
      chains.push_back(x);
      waiting.insert(x);
    }
  });
  return is_conditional ? Exprs() : chains;
}

}  // namespace burnish
