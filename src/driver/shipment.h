// The files that `compile` writes.
#pragma once

#include <optional>
#include <vector>

#include "codegen/library.h"
#include "driver/compile.h"
#include "graph/graph.h"

namespace burnish {

// None of them appears until all have been made.
class Shipment {
 public:
  // Refuses a suffix that contradicts the target, and a file that cannot be written or that is not
  // ours to replace.
  Shipment(const CompileOptions& options, const Target& target);

  // Returns the files, with the one that --output names first.
  std::vector<Path> write(const Assembly& assembly, const Graph& graph, LibraryOptions library) &&;

 private:
  void write_library(const Assembly& assembly, LibraryOptions library);
  void write_package(const Assembly& assembly, const Graph& graph, LibraryOptions library);

  const Target& target_;
  Form form_;
  AtomicFile output_;
  std::optional<AtomicFile> import_library_;
  std::optional<AtomicFile> header_;
  bool wants_header_;  // By its flag, and not by default.
  std::vector<Path> files_;
  TempDir folder_;
};

}  // namespace burnish
