#include "frontend/onnx/structure.h"

#include <algorithm>
#include <array>

namespace burnish::onnx {
namespace {

Items identity(Call& /*call*/, Scope& /*scope*/, const Items& inputs) {
  if (inputs.size() != 1) throw invalid("it takes one input");
  return inputs;
}

// An optional value is the value itself, or nothing.
Items optional(Call& call, Scope& /*scope*/, const Items& inputs) {
  call.ignore({"type"});
  return {input_at(inputs, 0)};
}

Items optional_get_element(Call& /*call*/, Scope& /*scope*/, const Items& inputs) {
  if (is_absent(input_at(inputs, 0))) throw invalid("its input has no element");
  return {inputs[0]};
}

Items optional_has_element(Call& call, Scope& /*scope*/, const Items& inputs) {
  return {spell::truth(call.graph(), !is_absent(input_at(inputs, 0)))};
}

struct Structural {
  std::string_view name;
  StructuralConverter convert;
};

constexpr auto structurals = std::to_array<Structural>({
    {"ConcatFromSequence", convert::concat_from_sequence},
    {"Identity", identity},
    {"If", convert::branch},
    {"Loop", convert::loop},
    {"Optional", optional},
    {"OptionalGetElement", optional_get_element},
    {"OptionalHasElement", optional_has_element},
    {"Scan", convert::scan},
    {"SequenceAt", convert::sequence_at},
    {"SequenceConstruct", convert::sequence_construct},
    {"SequenceEmpty", convert::sequence_empty},
    {"SequenceErase", convert::sequence_erase},
    {"SequenceInsert", convert::sequence_insert},
    {"SequenceLength", convert::sequence_length},
    {"SplitToSequence", convert::split_to_sequence},
    {"ai.onnx.preview.FlexAttention", convert::flex_attention},
});

}  // namespace

StructuralConverter find_structural_converter(std::string_view op) {
  const auto* found = std::ranges::find(structurals, op, &Structural::name);
  return found == structurals.end() ? nullptr : found->convert;
}

Item input_at(const Items& inputs, size_t position) {
  return position < inputs.size() ? inputs[position] : Item();
}

std::optional<Value> optional_tensor(const Items& inputs, size_t position) {
  const Item item = input_at(inputs, position);
  if (is_absent(item)) return std::nullopt;
  return as_tensor(item);
}

}  // namespace burnish::onnx
