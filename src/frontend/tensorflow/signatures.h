// Chooses among the entry points of a SavedModel or a TFLite file.
#pragma once

#include <optional>
#include <span>
#include <string>

namespace burnish::tensorflow {

// The place in `names` of the one that is `wanted`, or else of "serving_default" or the only one.
// None if the model has no signatures and none is wanted.
std::optional<size_t> choose_signature(std::span<const std::string> names,
                                       const std::optional<std::string>& wanted);

}  // namespace burnish::tensorflow
