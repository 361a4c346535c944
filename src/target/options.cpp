#include "target/options.h"

#include <fmt/format.h>

#include "support/error.h"
#include "support/text.h"

namespace burnish {

int64_t parse_within(std::string_view name, const std::string& text, int64_t least, int64_t most) {
  const std::optional<int64_t> value = parse_integer(text);
  if (!value || *value < least || *value > most)
    throw UserError({.cause = fmt::format("{} is {}", name, quote(text)),
                     .cure = fmt::format("give a whole number from {} to {}", least, most)});
  return *value;
}

}  // namespace burnish
