// What a TensorFlow tensor stands for while a model is converted.
#pragma once

#include <span>
#include <variant>

#include "frontend/tensorflow/list.h"

namespace burnish::tensorflow {

// Nothing (an optional input), a tensor, a list, or why it cannot be used. Functions are handed
// strings and variables that they never read, so those are refused only where they are. A variable
// is just its value.
using Item = std::variant<std::monostate, Value, List, UserError>;
using Items = std::vector<Item>;

// Each throws a UserError if the item is of another kind.
Value as_tensor(const Item& item);
List as_list(const Item& item);

Items to_items(const Values& values);

// The values that items are made of, which is how they cross the edge of a branch or a loop, and
// the same items made of other values.
Values values_in(std::span<const Item> items);
Items with_values(Items items, std::span<const Value> values);

}  // namespace burnish::tensorflow
