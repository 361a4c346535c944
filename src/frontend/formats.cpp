#include "frontend/formats.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "frontend/common/errors.h"
#include "frontend/tensorflow/checkpoint.h"
#include "support/text.h"

namespace burnish {
namespace {

using namespace std::string_view_literals;

struct Signature {
  size_t offset;
  std::string_view bytes;
  std::string_view kind;
  std::string_view cure;
};

constexpr std::string_view from_pytorch = "export the model with torch.onnx.export";
constexpr std::string_view from_keras =
    "load it in Keras, and write a SavedModel with model.export(FOLDER)";
constexpr std::string_view from_mxnet = "export the model with mxnet.onnx.export_model";
constexpr std::string_view only_weights = "export the whole model to ONNX";

constexpr auto signatures = std::to_array<Signature>({
    {0, "version https://git-lfs", "a Git LFS pointer", "fetch the real file with `git lfs pull`"},
    {0, "model_checkpoint_path:", "the list of a TensorFlow checkpoint", freezing_cure},
    {4, "ORTM", "in ONNX Runtime's own format", "use the .onnx file that it was made from"},
    {30, "metadata.json", "a Keras model", from_keras},
    {0, "PK\3\4", "a zip archive, as PyTorch's checkpoints are", from_pytorch},
    {0, "\x80\x02", "a Python pickle, as older PyTorch checkpoints are", from_pytorch},
    {0, "\x89HDF", "an HDF5 file, as Keras models are", from_keras},
    {0, "\x12\x01\0\0\0\0\0\0"sv, "the weights of an MXNet model", from_mxnet},
    {0, "node {", "a TensorFlow graph as text",
     "write it with tf.io.write_graph(..., as_text=False)"},
    {0, "GGUF", "a GGUF file of weights", only_weights},
    {4, "\0\0\0\0{\""sv, "a safetensors file of weights", only_weights},
    {0, "\x1f\x8b", "compressed with gzip", "unpack it first"},
    {0, "\177ELF", "compiled code", "name the model that it was compiled from"},
});

bool is_text(std::string_view contents) {
  constexpr size_t sample = 512;
  return std::ranges::none_of(contents.substr(0, sample), [](unsigned char c) {
    return c < ' ' && c != '\n' && c != '\r' && c != '\t';
  });
}

UserError foreign(std::string_view kind, std::string_view cure) {
  return UserError({.cause = "it is no model that Burnish reads: it is " + std::string(kind),
                    .cure = std::string(cure)});
}

void refuse_foreign(std::string_view contents) {
  for (const auto& [offset, bytes, kind, cure] : signatures)
    if (contents.size() >= offset && contents.substr(offset).starts_with(bytes))
      throw foreign(kind, cure);
  if (is_mxnet_graph(contents)) throw foreign("the graph of an MXNet model", from_mxnet);
  if (is_text(contents))
    throw foreign("text", "check the path; a download that failed may have left a web page there");
  if (tensorflow::is_checkpoint_index(contents))
    throw foreign("the index of a TensorFlow checkpoint", freezing_cure);
}

}  // namespace

bool is_mxnet_graph(std::string_view contents) {
  // TVM's graphs have the same keys.
  const auto has = [&](std::string_view key) {
    return contents.find(key) != std::string_view::npos;
  };
  return contents.starts_with('{') && has("\"arg_nodes\"") && !has("\"tvm_op\"");
}

bool is_checkpoint(const Path& path) {
  std::error_code ignored;
  const auto exists = [&](const Path& file) { return std::filesystem::exists(file, ignored); };
  return exists(path / "checkpoint") || (!exists(path) && exists(Path(path) += ".index")) ||
         to_text(path.extension()).starts_with(".data-");
}

Format recognize_format(std::string_view contents, const std::optional<std::string>& named) {
  if (named && *named != "onnx" && *named != "pb" && *named != "tflite") {
    refuse_foreign(contents);
    throw UserError({.where = "--model-format",
                     .cause = fmt::format("Burnish cannot read {} models", quote(*named)),
                     .cure = "convert the model to one of the formats 'onnx', 'pb' and 'tflite'"});
  }
  if (contents.empty()) throw damaged_model("the file is empty");
  // A SavedModel starts with its version, 1. A GraphDef starts with a node, where ONNX has a
  // number.
  const bool is_saved = contents.starts_with("\x08\x01\x12");
  if (named == "pb") return is_saved ? Format::saved_model : Format::graph_def;
  if (named) return named == "onnx" ? Format::onnx : Format::tflite;
  if (contents.size() >= 8 && contents.substr(4, 4) == "TFL3") return Format::tflite;
  refuse_foreign(contents);
  if (is_saved) return Format::saved_model;
  return contents.starts_with('\x0a') ? Format::graph_def : Format::onnx;
}

}  // namespace burnish
