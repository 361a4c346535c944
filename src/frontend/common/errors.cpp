#include "frontend/common/errors.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/text.h"

namespace burnish {
namespace {

constexpr int deepest_nesting = 32;
constexpr int64_t steps_for_any_model = 100'000;
constexpr int64_t steps_for_each_node = 64;

}  // namespace

UserError damaged_model(std::string cause) {
  return UserError({.cause = std::move(cause), .cure = "export or download the model again"});
}

UserError unsupported(std::string_view what) {
  return UserError(
      {.cause = fmt::format("{} is not supported", what), .cure = "export the model without it"});
}

UserError unsupported_type(std::string_view element_type) {
  return UserError({.cause = fmt::format("{} values are not supported", element_type),
                    .cure = "export the model with tensors of floats, integers and booleans"});
}

UserError unsupported_operators(const OperatorCounts& missing, std::string cure) {
  std::vector<std::string> entries;
  for (const auto& [op, count] : missing)
    entries.push_back(fmt::format("{} ({})", printable(op), count_of(count, "node")));
  return UserError({.cause = fmt::format("unsupported operator{}: {}",
                                         missing.size() > 1 ? "s" : "", fmt::join(entries, ", ")),
                    .cure = std::move(cure)});
}

UserError no_such_value(std::string flag, std::string_view name,
                        std::span<const std::string> names) {
  return UserError({.where = std::move(flag),
                    .cause = fmt::format("the model has no value {}", quote(name)),
                    .cure = names.empty()
                                ? "check the model"
                                : fmt::format("the nearest is {}", quote(nearest(name, names)))});
}

void check_nesting(int depth) {
  if (depth <= deepest_nesting) return;
  throw UserError(
      {.cause = fmt::format("subgraphs and functions nest more than {} deep", deepest_nesting),
       .cure = "export the model with fewer levels"});
}

StepLimit::StepLimit(int64_t nodes) : left_(steps_for_any_model + steps_for_each_node * nodes) {}

void StepLimit::count_step() {
  if (--left_ >= 0) return;
  throw UserError({.cause = "the model's branches and loops take too long to work out",
                   .cure = "nest them less deeply, or fix sizes with --input-shapes"});
}

}  // namespace burnish
