// One ONNX node, as its converter sees it. As with attributes, a node that has an input which the
// converter does not read is refused.
#pragma once

#include <set>
#include <string_view>

#include "frontend/common/call.h"
#include "frontend/onnx/model.h"

namespace burnish::onnx {

class Call : public BasicCall<Attribute> {
 public:
  Call(const ModelNode& node, std::vector<std::optional<Value>> inputs, int64_t opset, Graph& graph,
       Known& known);

  int64_t opset() const { return opset_; }
  int output_count() const { return static_cast<int>(node_.outputs.size()); }

  Value input(size_t position);
  std::optional<Value> optional_input(size_t position);
  Values inputs();  // At least one.

  // Integers that were the attribute `name` until opset `since` made them an input.
  std::optional<Indices> list(std::string_view name, size_t position, int64_t since,
                              Interval bounds = spell::any_integer);

  // The same list as a vector, if it is not made of constants.
  std::optional<Value> varying_list(size_t position, int64_t since);

  void check_all_read() const;

 private:
  const ModelNode& node_;
  std::vector<std::optional<Value>> inputs_;
  int64_t opset_;
  std::set<size_t> inputs_read_;
};

}  // namespace burnish::onnx
