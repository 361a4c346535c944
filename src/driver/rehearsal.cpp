#include "driver/rehearsal.h"

#include "codegen/library.h"
#include "tune/replay.h"

namespace burnish {

std::vector<Tensor> Rehearsal::run(const Sample& inputs) {
  for (int64_t i = 0; i < std::ssize(inputs); ++i) session_.set_input(i, inputs[i]);
  session_.run();
  std::vector<Tensor> outputs;
  for (const Tensor& output : session_.outputs()) outputs.push_back(output.clone());
  return outputs;
}

Path Rehearsal::build(Graph graph, const Target& target) const {
  const Order order = replay(Model(std::move(graph), target), Log()).order;
  const Assembly assembly = assemble("rehearsal", order.plan, order.schedules, target);
  Path file = folder_.path() / package_library_name(target.system);
  build_library({&assembly, 1}, target, file);
  return file;
}

}  // namespace burnish
