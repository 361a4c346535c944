#include "schedule/long_chain.h"

#include "ir/rewrite.h"

namespace burnish {

std::optional<Expr> find_long_chain(const Exprs& values) {
  std::optional<Expr> found;
  bool is_conditional = false;
  for_each_node(values, [&](const Expr& x) {
    const auto* apply = x.as<Apply>();
    is_conditional = is_conditional || x.as<Lookup>() || (apply && apply->fn == Fn::guard);
    if (!found && apply && is_transcendental(apply->fn) && arity(apply->fn) == 1 &&
        x.dtype() == DType::f32)
      found = x;
  });
  return is_conditional ? std::nullopt : found;
}

}  // namespace burnish
