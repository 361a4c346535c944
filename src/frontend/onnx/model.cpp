#include "frontend/onnx/model.h"

#include <fmt/format.h>

#include <array>

namespace burnish::onnx {
namespace {

constexpr int64_t oldest_opset = 7;
constexpr int64_t newest_opset = 29;

// By ONNX's number: our type, or the name of one that we lack.
constexpr std::array<std::variant<DType, std::string_view>, 17> element_types{
    "non-tensor", DType::f32, DType::u8,   DType::i8,      DType::u16, DType::i16,
    DType::i32,   DType::i64, "string",    DType::boolean, DType::f16, DType::f64,
    DType::u32,   DType::u64, "complex64", "complex128",   DType::bf16};

bool is_listed(int64_t number) { return number >= 0 && number < std::ssize(element_types); }

}  // namespace

std::vector<std::string> names_of(const std::vector<ModelPort>& ports) {
  std::vector<std::string> names;
  names.reserve(ports.size());
  for (const ModelPort& port : ports) names.push_back(port.name);
  return names;
}

std::vector<const ModelGraph*> subgraphs_of(const ModelNode& node) {
  std::vector<const ModelGraph*> graphs;
  for (const auto& [name, attribute] : node.attributes)
    if (const auto* graph = std::get_if<Subgraph>(&attribute)) graphs.push_back(graph->get());
  return graphs;
}

std::vector<std::string> names_read_by(const ModelNode& node) {
  std::vector<std::string> names = node.inputs;
  for (const ModelGraph* graph : subgraphs_of(node))
    names.insert(names.end(), graph->outer_names.begin(), graph->outer_names.end());
  std::erase(names, "");
  return names;
}

void check_opset(int64_t opset) {
  if (opset >= oldest_opset && opset <= newest_opset) return;
  throw UserError({.cause = fmt::format("the model has opset {}, and Burnish reads {} to {}", opset,
                                        oldest_opset, newest_opset),
                   .cure = "export it with one of those, or use onnx.version_converter"});
}

DType to_dtype(int64_t element_type) {
  if (is_listed(element_type))
    if (const auto* dtype = std::get_if<DType>(&element_types.at(element_type))) return *dtype;
  throw unsupported_type(element_type_name(element_type));
}

std::string element_type_name(int64_t element_type) {
  if (!is_listed(element_type)) return fmt::format("ONNX type {}", element_type);
  const auto& entry = element_types.at(element_type);
  const auto* dtype = std::get_if<DType>(&entry);
  return std::string(dtype ? to_string(*dtype) : std::get<std::string_view>(entry));
}

}  // namespace burnish::onnx
