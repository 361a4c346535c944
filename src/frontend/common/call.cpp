#include "frontend/common/call.h"

#include <fmt/format.h>

#include <algorithm>

#include "frontend/spell/axes.h"
#include "support/text.h"

namespace burnish {

Indices CallBase::indices(Value value, std::string_view what, Interval bounds) const {
  return spell::list_of(value, known_, what, bounds);
}

Shape CallBase::shape(Value value, std::string_view what) const {
  Shape sizes = indices(value, what, spell::any_size);
  spell::require_room(graph_, sizes);
  return sizes;
}

Values CallBase::floats(Value value) const { return spell::floats_of(value, known_); }

std::optional<Indices> CallBase::indices_if_known(Value value) const {
  return spell::known_list(value, known_);
}

std::optional<double> CallBase::scalar(Value value) const {
  return spell::known_number(value, known_);
}

// This and the limit on sizes keep index arithmetic far from overflow.
int64_t CallBase::drawn_in(int64_t value) {
  return std::clamp(value, spell::any_integer.low, spell::any_integer.high);
}

int64_t CallBase::checked_size(std::string_view name, int64_t value, int64_t least) {
  if (value >= least && value <= Graph::largest_dimension) return value;
  throw invalid(fmt::format("its attribute {} holds {}, which is not from {} to {}", quote(name),
                            value, least, Graph::largest_dimension));
}

std::vector<int64_t> CallBase::checked_sizes(std::string_view name, std::vector<int64_t> values,
                                             size_t count, int64_t least) {
  if (values.size() != count)
    throw invalid(fmt::format("its attribute {} is {}, and should have {}", quote(name),
                              format_shape(values),
                              count_of(static_cast<int64_t>(count), "number")));
  for (const int64_t value : values) checked_size(name, value, least);
  return values;
}

UserError CallBase::missing_attribute(std::string_view name) {
  return invalid(fmt::format("it lacks the attribute {}", quote(name)));
}

UserError CallBase::bad_attribute(std::string_view name) {
  return invalid(fmt::format("its attribute {} has the wrong type", quote(name)));
}

UserError CallBase::unknown_choice(std::string_view name, std::string_view text) {
  return unsupported(fmt::format("{} {}", name, quote(text)));
}

int to_axis(int64_t axis, int rank) {
  if (axis < -rank || axis >= rank)
    throw invalid(fmt::format("a tensor of {} has no axis {}", count_of(rank, "dimension"), axis));
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

std::vector<int> to_axes(const Indices& axes, int rank) {
  std::vector<int> result;
  for (const Index& given : axes) {
    const int axis = to_axis(spell::need_constant(given, "an axis"), rank);
    if (std::ranges::count(result, axis) > 0)
      throw invalid(fmt::format("it names axis {} twice", axis));
    result.push_back(axis);
  }
  return result;
}

Indices with_length(std::optional<Indices> list, size_t length, std::string_view name) {
  if (!list || list->size() != length)
    throw invalid(
        fmt::format("its {} should be {}", name, count_of(static_cast<int64_t>(length), "number")));
  return std::move(*list);
}

}  // namespace burnish
