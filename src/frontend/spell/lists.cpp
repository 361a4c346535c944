#include "frontend/spell/lists.h"

#include <fmt/format.h>

#include "frontend/common/errors.h"
#include "frontend/spell/axes.h"
#include "ops/elementwise.h"
#include "support/elements.h"

namespace burnish::spell {
namespace {

constexpr int64_t longest_list = int64_t{1} << 16;

bool is_short(Value x) { return always_at_most(x.type().size(), longest_list); }

void check_length(Value list, std::string_view what) {
  need_constant(list.type().size(), fmt::format("the length of {}", what));
  if (!is_short(list)) throw invalid(fmt::format("{} has too many elements", what));
}

}  // namespace

Indices list_of(Value x, Known& known, std::string_view what, Interval bounds) {
  if (!is_integer(x.dtype()))
    throw invalid(fmt::format("{} must be integers, not {}", what, to_string(x.dtype())));
  check_length(x, what);
  return integers_of(x, known, bounds, what);
}

Values floats_of(Value x, Known& known) {
  check_length(x, "a list");
  Values elements = elements_of(ops::cast(x, DType::f32));
  for (Value& element : elements)
    if (const std::optional<Tensor> fixed = known.tensor(element))
      element = x.graph->add_constant(*fixed);
  return elements;
}

std::optional<Indices> known_list(Value x, Known& known) {
  return is_short(x) ? known.integers(x) : std::nullopt;
}

std::optional<double> known_number(Value x, Known& known) {
  const std::optional<Tensor> tensor = x.type().size() == 1 ? known.tensor(x) : std::nullopt;
  return tensor ? std::optional(load_element(*tensor, 0)) : std::nullopt;
}

}  // namespace burnish::spell
