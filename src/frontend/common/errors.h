// What a front end says of a model that it refuses.
//
// This folder holds what the readers of model files share, apart from the operators in spell/.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "graph/op.h"
#include "support/error.h"

namespace burnish {

// A file that no writer would have left so.
UserError damaged_model(std::string cause);

// A node that is not invalid(), but is beyond Burnish.
UserError unsupported(std::string_view what);
UserError unsupported_type(std::string_view element_type);

// How many nodes have each operator.
using OperatorCounts = std::map<std::string, int>;

UserError unsupported_operators(const OperatorCounts& missing, std::string cure);

// A flag names a value that is none of the model's `names`.
UserError no_such_value(std::string flag, std::string_view name,
                        std::span<const std::string> names);

// Throws beyond what Burnish reads. The depth counts subgraphs and functions.
void check_nesting(int depth);

// How many nodes may be converted in all. Branches and loops are converted more than once, and
// nesting multiplies that.
class StepLimit {
 public:
  explicit StepLimit(int64_t nodes);
  void count_step();

 private:
  int64_t left_;
};

}  // namespace burnish
