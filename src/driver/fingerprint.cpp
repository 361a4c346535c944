#include "driver/fingerprint.h"

#include "support/file.h"
#include "support/hash.h"

namespace burnish {
namespace {

void hash_constants(const Graph& graph, std::string& text) {
  for (ValueId value = 0; value < graph.value_count(); ++value)
    if (const Tensor* constant = graph.constant(value)) text += hash_hex(constant->bytes());
  for (const Node& node : graph.nodes())
    for (const auto& subgraph : node.op->subgraphs()) hash_constants(*subgraph, text);
}

}  // namespace

// The graph has what came from other files, and the effect of the flags. It is printed for people,
// though, so the model's own file is the witness of every digit of an attribute.
std::string fingerprint(const ModelSource& source) {
  const Graph graph = load_model(source);
  std::string text = to_string(graph) + std::string(to_string(source.precision));
  hash_constants(graph, text);
  for (const Var& symbol : graph.symbols()) text += " " + std::to_string(Index(symbol).typical());
  for (const Path& file : {to_path(source.model), source.calibration_data.value_or("")})
    if (std::error_code ignored; std::filesystem::is_regular_file(file, ignored))
      text += hash_hex(MappedFile(file).bytes());
  return hash_hex(text);
}

}  // namespace burnish
