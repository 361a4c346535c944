#include "device/failure.h"

#include <algorithm>
#include <array>

namespace burnish {
namespace {

constexpr std::array<std::string_view, 6> names{"build",   "load",   "crash",
                                                "timeout", "memory", "wrong_values"};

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

std::string to_string(const std::map<Cause, int64_t>& counts) {
  std::string text;
  for (const auto& [cause, count] : counts)
    text +=
        (text.empty() ? "" : ", ") + std::to_string(count) + " " + std::string(to_string(cause));
  return text.empty() ? "none" : text;
}

}  // namespace burnish
