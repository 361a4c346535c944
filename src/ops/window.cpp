#include "ops/window.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ir/print.h"

namespace burnish::ops {

Shape Window::slide(const Shape& input, const Shape& size, const Index& channels,
                    Requirements& needs) const {
  const size_t rank = size.size();
  needs.need(boolean(rank > 0 && input.size() == rank + 2),
             fmt::format("a window of {} cannot slide over {}", burnish::to_string(size),
                         burnish::to_string(input)));
  needs.need(boolean(strides.size() == rank && dilations.size() == rank),
             fmt::format("a window of {} axes needs as many strides and dilations", rank));
  Shape result{input[0], channels};
  for (size_t i = 0; i < rank; ++i) {
    needs.need(is_less(0, strides[i]) && is_less(0, dilations[i]) && is_less(0, size[i]),
               "a window's size, strides and dilations must be positive");
    const Index reach = (size[i] - 1) * dilations[i];
    needs.need(is_less(reach, input[i + 2]),
               fmt::format("a window that spans {} does not fit in {}",
                           burnish::to_string(reach + 1), burnish::to_string(input[i + 2])));
    result.push_back(floor_div(input[i + 2] - reach - 1, strides[i]) + 1);
  }
  return result;
}

Indices Window::element(const Indices& at, const Index& channel, std::span<const Index> tap) const {
  Indices result{at[0], channel};
  for (size_t i = 0; i < tap.size(); ++i)
    result.push_back(at[i + 2] * strides[i] + tap[i] * dilations[i]);
  return result;
}

std::string to_string(const Window& window) {
  return fmt::format("strides {}, dilations {}", fmt::join(window.strides, "x"),
                     fmt::join(window.dilations, "x"));
}

}  // namespace burnish::ops
