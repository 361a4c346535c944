// One node, as its converter sees it.
//
// It notes which inputs and attributes the converter reads. A node that has any other is refused,
// so an attribute that a later opset adds can never be ignored.
#pragma once

#include <set>
#include <string_view>

#include "frontend/onnx/model.h"
#include "frontend/spell/measured.h"
#include "graph/known.h"

namespace burnish::onnx {

class Call {
 public:
  Call(const ModelNode& node, std::vector<std::optional<Value>> inputs, int64_t opset, Graph& graph,
       Known& known);

  int64_t opset() const { return opset_; }
  Graph& graph() const { return graph_; }
  Known& known() const { return known_; }
  int output_count() const { return static_cast<int>(node_.outputs.size()); }

  Value input(size_t position);
  std::optional<Value> optional_input(size_t position);
  Values inputs();  // At least one.

  // Null if it is absent.
  template <class T>
  const T* attribute(std::string_view name) {
    const Attribute* found = find(name);
    if (found && !std::holds_alternative<T>(*found)) throw bad_attribute(name);
    return std::get_if<T>(found);
  }

  // Without a default, the attribute is required.
  int64_t integer(std::string_view name, std::optional<int64_t> otherwise = std::nullopt);
  int64_t positive(std::string_view name, std::optional<int64_t> otherwise = std::nullopt);
  bool flag(std::string_view name, bool otherwise = false);
  float real(std::string_view name, float otherwise);
  // `count` sizes from `least` up. If it is absent, each is `least`.
  std::vector<int64_t> sizes(std::string_view name, size_t count, int64_t least);

  // What a text attribute selects. The first option is the default.
  template <class T>
  T choice(std::string_view name, std::initializer_list<std::pair<std::string_view, T>> options) {
    const auto* text = attribute<std::string>(name);
    for (const auto& [key, value] : options)
      if (!text || key == *text) return value;
    throw unknown_choice(name, *text);
  }

  // For attributes that have no bearing on inference in our types.
  void ignore(std::initializer_list<std::string_view> names);

  // The elements of a short input. One that does not follow from constants and dimensions is
  // measured on each run, which is refused if it is outside `bounds`.
  Indices indices(Value value, std::string_view what, Interval bounds = spell::any_integer);
  Shape shape(Value value, std::string_view what);  // Those of a tensor that is to be made.
  Values floats(Value value);                       // As float32 scalars; constants, where known.
  std::optional<Indices> indices_if_known(Value value);
  // The one element, if that is all there is and it is a constant.
  std::optional<double> scalar(Value value);

  // Integers that were the attribute `name` until opset `since` made them an input.
  std::optional<Indices> list(std::string_view name, size_t position, int64_t since,
                              Interval bounds = spell::any_integer);

  // The same list as a vector, if it is not made of constants.
  std::optional<Value> varying_list(size_t position, int64_t since);

  void check_all_read() const;

 private:
  const Attribute* find(std::string_view name);
  static UserError bad_attribute(std::string_view name);
  static UserError unknown_choice(std::string_view name, std::string_view text);

  const ModelNode& node_;
  std::vector<std::optional<Value>> inputs_;
  int64_t opset_;
  Graph& graph_;
  Known& known_;
  std::set<size_t> inputs_read_;
  std::set<std::string_view> attributes_read_;
};

// A node that breaks ONNX's rules, and one that keeps them but is beyond Burnish.
UserError invalid(std::string cause);
UserError unsupported(std::string_view what);

// From ONNX's axes, which may count from the end.
int to_axis(int64_t axis, int rank);
std::vector<int> to_axes(const Indices& axes, int rank);  // Distinct ones.

}  // namespace burnish::onnx
