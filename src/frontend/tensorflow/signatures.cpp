#include "frontend/tensorflow/signatures.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/error.h"
#include "support/text.h"

namespace burnish::tensorflow {

std::optional<size_t> choose_signature(std::span<const std::string> names,
                                       const std::optional<std::string>& wanted) {
  if (!wanted && names.size() < 2) return names.empty() ? std::nullopt : std::optional<size_t>(0);
  const auto found = std::ranges::find(names, wanted.value_or("serving_default"));
  if (found != names.end()) return found - names.begin();
  if (!wanted)
    throw UserError({.cause = fmt::format("the model has the signatures {}", quote_all(names)),
                     .cure = "choose one with --signature"});
  throw UserError({.where = "--signature",
                   .cause = fmt::format("the model has no signature {}", quote(*wanted)),
                   .cure = names.empty() ? "it has none at all, so leave the flag out"
                                         : fmt::format("it has {}", quote_all(names))});
}

}  // namespace burnish::tensorflow
