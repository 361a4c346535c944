#include "frontend/tflite/read.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "frontend/tensorflow/convert.h"
#include "frontend/tensorflow/outputs.h"
#include "frontend/tensorflow/signatures.h"
#include "frontend/tflite/convert.h"
#include "frontend/tflite/schema.h"
#include "frontend/tflite/translate.h"
#include "support/text.h"

namespace burnish::tflite {
namespace {

using tensorflow::ElementType;
using tensorflow::Endpoint;
using tensorflow::Endpoints;
using tensorflow::Model;
using tensorflow::ModelPort;

constexpr uint32_t schema_version = 3;
constexpr int64_t left_out = -1;  // In place of an optional input.
constexpr int64_t largest_zero_point = int64_t{1} << 16;

// By TFLite's number.
constexpr auto element_types = std::to_array<tensorflow::TypeEntry>(
    {DType::f32, DType::f16, DType::i32, DType::u8, DType::i64, "string", DType::boolean,
     DType::i16, "complex64", DType::i8, DType::f64, "complex128", DType::u64, "resource",
     "variant", DType::u32, DType::u16, "int4", DType::bf16});

template <class T>
const T& entry(const std::vector<T>& list, int64_t number, std::string_view what) {
  if (number >= 0 && number < std::ssize(list)) return list[number];
  throw damaged_model(fmt::format("it names {} that is missing", what));
}

std::optional<Quantization> read_quantization(const Table& stored) {
  Quantization how{stored.vector<float, double>(schema::quantization::scales),
                   stored.vector<int64_t>(schema::quantization::zero_points),
                   stored.scalar<int32_t>(schema::quantization::axis)};
  if (how.scales.empty() || how.scales == std::vector{0.0}) return std::nullopt;
  if (how.zero_points.empty()) how.zero_points = {0};
  const auto is_scale = [](double scale) { return scale >= 0 && std::isfinite(scale); };
  const auto is_near = [](int64_t point) {
    return point >= -largest_zero_point && point <= largest_zero_point;
  };
  if (!std::ranges::all_of(how.scales, is_scale) || !std::ranges::all_of(how.zero_points, is_near))
    throw damaged_model("its scales or zero points are impossible");
  return how;
}

TensorInfo read_info(const Table& stored) {
  TensorInfo info{std::string(stored.text(schema::tensor::name))};
  const std::vector<int64_t> signature =
      stored.vector<int32_t, int64_t>(schema::tensor::shape_signature);
  info.declaration = {
      ElementType::listed(element_types, stored.scalar<uint8_t>(schema::tensor::type)),
      declare_shape(signature.empty() ? stored.vector<int32_t, int64_t>(schema::tensor::shape)
                                      : signature)};
  if (const std::optional<DType> dtype = info.declaration.type.dtype; dtype && is_integer(*dtype))
    info.quantization = at_place("tensor " + quote(info.name), [&] {
      return read_quantization(stored.table(schema::tensor::quantization));
    });
  // Some converters give a bias the axis of its weights.
  if (info.quantization && info.declaration.shape->size() == 1) info.quantization->axis = 0;
  return info;
}

class Reader {
 public:
  explicit Reader(MappedFile file)
      : file_(std::make_shared<const MappedFile>(std::move(file))),
        bytes_(file_->text()),
        root_(Table::root_of(bytes_)) {}

  Model read(const std::optional<std::string>& wanted) && {
    if (const auto version = root_.scalar<uint32_t>(schema::model::version);
        version != schema_version)
      throw damaged_model(fmt::format("the TFLite model has the schema {}, and Burnish reads {}",
                                      version, schema_version));
    model_.format = "TFLite";
    codes_ = root_.tables(schema::model::operator_codes);
    buffers_ = root_.tables(schema::model::buffers);
    const std::vector<Table> subgraphs = root_.tables(schema::model::subgraphs);
    const std::optional<Table> signature = find_signature(wanted);
    const Table& main =
        entry(subgraphs, signature ? signature->scalar<uint32_t>(schema::signature::subgraph) : 0,
              "a subgraph");

    model_.functions.resize(subgraphs.size());
    for (size_t i = 0; i < subgraphs.size(); ++i) {
      model_.functions[i] = read_subgraph(subgraphs[i]);
      if (&subgraphs[i] != &main) continue;
      name_tensors(main, signature);
      model_.after = model_.functions[i].after;
    }
    return std::move(model_);
  }

 private:
  // One of the subgraph that is being read.
  struct Slot {
    Table stored;
    TensorInfo info;
    std::optional<Endpoint> source;
  };

  std::optional<Table> find_signature(const std::optional<std::string>& wanted) {
    if (!wanted) return std::nullopt;
    const std::vector<Table> signatures = root_.tables(schema::model::signatures);
    std::vector<std::string> names;
    for (const Table& signature : signatures)
      names.emplace_back(signature.text(schema::signature::name));
    model_.format += ", signature " + quote(*wanted);
    return signatures[tensorflow::choose_signature(names, wanted).value()];
  }

  Slot& slot(int64_t number) {
    entry(slots_, number, "a tensor");
    return slots_[number];
  }

  tensorflow::Function read_subgraph(const Table& stored) {
    slots_.clear();
    for (const Table& tensor : stored.tables(schema::subgraph::tensors))
      slots_.push_back({tensor, read_info(tensor)});
    tensorflow::Function function;
    for (const int32_t number : stored.vector<int32_t>(schema::subgraph::inputs)) {
      Slot& input = slot(number);
      input.source = {model_.add({input.info.name, "input", tensorflow::convert::placeholder})};
      function.arguments.push_back(*input.source);
    }
    for (const Table& node : stored.tables(schema::subgraph::nodes))
      if (const std::optional<tensorflow::NodeId> effect = read_node(node))
        function.after.push_back(*effect);
    for (const int32_t number : stored.vector<int32_t>(schema::subgraph::outputs))
      function.results.push_back(source_of(slot(number)));
    return function;
  }

  // A tensor that no node has made is a constant.
  Endpoint source_of(Slot& tensor) {
    if (!tensor.source)
      tensor.source = {model_.add({.name = tensor.info.name,
                                   .op = "constant",
                                   .convert = tensorflow::convert::constant,
                                   .attributes = {{"value", read_constant(tensor)}}})};
    return *tensor.source;
  }

  StoredTensor read_constant(const Slot& tensor) {
    const Table& stored = tensor.stored;
    const Table& buffer =
        entry(buffers_, stored.scalar<uint32_t>(schema::tensor::buffer), "a buffer");
    const auto offset = buffer.scalar<int64_t>(schema::buffer::offset);
    const std::string_view data =
        offset > 1 ? bytes_.at(offset, buffer.scalar<int64_t>(schema::buffer::size))
                   : buffer.bytes(schema::buffer::data);
    const std::vector<int64_t> shape = stored.vector<int32_t, int64_t>(schema::tensor::shape);
    return try_to_decode([&] {
      if (stored.scalar<uint8_t>(schema::tensor::is_variable) != 0) throw unsupported("a variable");
      if (stored.has(schema::tensor::sparsity)) throw unsupported("a sparse tensor");
      if (stored.has(schema::tensor::external_buffer))
        throw unsupported("a tensor in another file");
      if (stored.table(schema::tensor::quantization).has(schema::quantization::other_scheme))
        throw unsupported("quantisation by blocks");
      const DType dtype = tensor.info.declaration.type.need();
      return to_tensor(dtype, shape, {data, static_cast<size_t>(size_bytes(dtype)), file_});
    });
  }

  std::vector<Operand> read_inputs(const Table& stored) {
    std::vector<Operand> inputs;
    for (const int32_t number : stored.vector<int32_t>(schema::node::inputs)) {
      if (number == left_out)
        inputs.push_back({{model_.add({.convert = convert::absent})}});
      else
        inputs.push_back({source_of(slot(number)), slot(number).info.quantization});
    }
    return inputs;
  }

  // Returns the node if it has no outputs, and so is there for its effect.
  std::optional<tensorflow::NodeId> read_node(const Table& stored) {
    const Table& code =
        entry(codes_, stored.scalar<uint32_t>(schema::node::operator_code), "an operator");
    const int number = std::max<int>(code.scalar<int8_t>(schema::operator_code::short_code),
                                     code.scalar<int32_t>(schema::operator_code::code));
    const std::string_view custom_name = code.text(schema::operator_code::custom_name);
    const LiteOperator* kind = find_operator(number, custom_name);
    std::string op(kind ? kind->name : custom_name);
    if (op.empty()) op = fmt::format("operator {}", number);
    ++model_.operators[op];

    const std::vector<Operand> inputs = read_inputs(stored);
    const std::vector<int32_t> outputs = stored.vector<int32_t>(schema::node::outputs);
    std::vector<TensorInfo> infos;
    for (const int32_t output : outputs) infos.push_back(slot(output).info);
    if (kind && kind->converter() && !outputs.empty()) {
      const Endpoints results = at_place(fmt::format("{} node {}", op, quote(infos[0].name)), [&] {
        return translate({*kind, stored, inputs, infos}, model_);
      });
      for (size_t i = 0; i < outputs.size(); ++i) slot(outputs[i]).source = results[i];
      return std::nullopt;
    }

    model_.unsupported.insert(op);
    tensorflow::ModelNode node{
        .name = infos.empty() ? op : infos[0].name, .op = op, .has_effect = outputs.empty()};
    for (const Operand& input : inputs) node.inputs.push_back(input.source);
    const tensorflow::NodeId id = model_.add(std::move(node));
    for (int i = 0; i < std::ssize(outputs); ++i) slot(outputs[i]).source = {id, i};
    return outputs.empty() ? std::optional(id) : std::nullopt;
  }

  void name_tensors(const Table& subgraph, const std::optional<Table>& signature) {
    for (const auto& [stored, info, source] : slots_) {
      if (!source) continue;
      model_.names.emplace(
          info.name.substr(0, info.name.size() - (info.name.ends_with(":0") ? 2 : 0)), *source);
      model_.declarations[*source] = info.declaration;
    }
    const auto ports = [&](int subgraph_field, int signature_field) {
      std::vector<ModelPort> all;
      if (!signature) {
        for (const int32_t number : subgraph.vector<int32_t>(subgraph_field))
          all.push_back({slot(number).info.name, source_of(slot(number))});
        return all;
      }
      for (const Table& port : signature->tables(signature_field))
        all.push_back({std::string(port.text(schema::port::name)),
                       source_of(slot(port.scalar<uint32_t>(schema::port::tensor)))});
      tensorflow::sort_ports(all);
      return all;
    };
    model_.inputs = ports(schema::subgraph::inputs, schema::signature::inputs);
    model_.outputs = ports(schema::subgraph::outputs, schema::signature::outputs);
  }

  std::shared_ptr<const MappedFile> file_;
  FlatBuffer bytes_;
  Table root_;
  std::vector<Table> codes_;
  std::vector<Table> buffers_;
  std::vector<Slot> slots_;
  Model model_;
};

}  // namespace

Model read_model(MappedFile file, const std::optional<std::string>& signature) {
  return Reader(std::move(file)).read(signature);
}

}  // namespace burnish::tflite
