#include "device/failure.h"

#include <algorithm>
#include <array>

namespace burnish {
namespace {

constexpr std::array<std::string_view, 5> names{"build", "load", "crash", "timeout",
                                                "wrong_values"};

}  // namespace

std::string_view to_string(Cause cause) { return names.at(static_cast<size_t>(cause)); }

std::optional<Cause> parse_cause(std::string_view text) {
  const auto position = std::ranges::find(names, text) - names.begin();
  if (position == std::ssize(names)) return std::nullopt;
  return static_cast<Cause>(position);
}

std::string to_string(const Failure& failure) {
  return std::string(to_string(failure.cause())) + ": " + failure.what();
}

}  // namespace burnish
