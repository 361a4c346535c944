#pragma once

#include "driver/samples.h"
#include "runtime/compiled_model.h"
#include "runtime/session.h"
#include "support/cpu.h"
#include "support/file.h"
#include "target/target.h"

namespace burnish {

// A graph, compiled for this machine and loaded.
class Rehearsal {
 public:
  explicit Rehearsal(Graph graph, const Target& target = Target::host())
      : model_(build(std::move(graph), target)) {}

  std::vector<Tensor> run(const Sample& inputs);

 private:
  Path build(Graph graph, const Target& target) const;

  TempDir folder_;
  CompiledModel model_;
  ThreadPool pool_{usable_cores()};
  Session session_{model_.module(), pool_};
};

}  // namespace burnish
