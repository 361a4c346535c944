#include "frontend/foreign.h"

#include <algorithm>
#include <array>

#include "support/error.h"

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
constexpr std::string_view from_tensorflow = "convert it to ONNX with tf2onnx";
constexpr std::string_view only_weights = "export the whole model to ONNX";

constexpr std::array<Signature, 11> signatures{{
    {0, "version https://git-lfs", "a Git LFS pointer", "fetch the real file with `git lfs pull`"},
    {4, "TFL3", "a TensorFlow Lite model", from_tensorflow},
    {4, "ORTM", "in ONNX Runtime's own format", "use the .onnx file that it was made from"},
    {0, "PK\3\4", "a zip archive, as PyTorch's checkpoints are", from_pytorch},
    {0, "\x80\x02", "a Python pickle, as older PyTorch checkpoints are", from_pytorch},
    {0, "\x89HDF", "an HDF5 file, as Keras models are", from_tensorflow},
    {0, "\x08\x01\x12", "a TensorFlow SavedModel", from_tensorflow},
    {0, "GGUF", "a GGUF file of weights", only_weights},
    {4, "\0\0\0\0{\""sv, "a safetensors file of weights", only_weights},
    {0, "\x1f\x8b", "compressed with gzip", "unpack it first"},
    {0, "\177ELF", "compiled code", "name the model that it was compiled from"},
}};

bool is_text(std::string_view contents) {
  constexpr size_t sample = 512;
  return std::ranges::none_of(contents.substr(0, sample), [](unsigned char c) {
    return c < ' ' && c != '\n' && c != '\r' && c != '\t';
  });
}

UserError foreign(std::string_view kind, std::string_view cure) {
  return UserError(
      {.cause = "it is not an ONNX model: it is " + std::string(kind), .cure = std::string(cure)});
}

}  // namespace

void refuse_foreign(std::string_view contents) {
  for (const auto& [offset, bytes, kind, cure] : signatures)
    if (contents.size() >= offset && contents.substr(offset).starts_with(bytes))
      throw foreign(kind, cure);
  if (is_text(contents))
    throw foreign("text", "check the path; a download that failed may have left a web page there");
  // A GraphDef starts with a node in field 1, where ONNX has a number.
  if (contents.starts_with('\x0a')) throw foreign("a TensorFlow graph", from_tensorflow);
}

}  // namespace burnish
