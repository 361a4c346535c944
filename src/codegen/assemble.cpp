#include "codegen/assemble.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "ir/evaluate.h"
#include "ir/print.h"
#include "runtime/abi.h"

namespace burnish {
namespace {

Tensor run_packing(const Packing& packing, Memory memory) {
  for (const Stage& stage : packing.stages) {
    const Buffer& buffer = stage.writes.at(0).buffer;
    memory.emplace(buffer, Tensor(buffer.dtype(), {buffer.span().constant()}));
    evaluate(stage, memory);
  }
  return memory.at(packing.packed);
}

class Assembler {
 public:
  explicit Assembler(const Target& target) : target_(target) {}

  void add(const PlannedKernel& planned, const Schedule& schedule) {
    const Shared& shared = find_function(planned.kernel, schedule);
    Step step{shared.number,
              {},
              to_indices(symbols_of(planned.kernel)),
              planned.name,
              planned.description,
              to_string(schedule),
              count_flops(planned.kernel)};
    for (const Buffer& parameter : functions_[shared.number].buffers)
      step.buffers.push_back(argument(parameter, shared, planned));
    steps_.push_back(std::move(step));
  }

  Assembly finish(const std::string& name, const HostProgram& host) && {
    const Buffer weights("weights", DType::u8, {weights_bytes_});
    for (Step& step : steps_)
      for (Address& address : step.buffers)
        if (address.buffer == unsized_weights_) address.buffer = weights;
    Index scratch = 0;
    for (const Function& function : functions_)
      scratch = max(scratch, scratch_bytes(function.body));
    return {{name, host, weights, scratch, std::move(functions_), std::move(steps_)},
            std::move(weights_)};
  }

 private:
  // A function, with the kernel that it was made from. Others like it match its buffers by
  // position.
  struct Shared {
    int number;
    Kernel kernel;
    std::vector<Packing> packings;
  };

  const Shared& find_function(const Kernel& kernel, const Schedule& schedule) {
    std::string key = canonical_text(kernel) + to_string(schedule);
    // Code relies on the bounds of its symbols: a loop that cannot be empty has no first test.
    for (const Var& symbol : symbols_of(kernel))
      key += fmt::format(" {}..{}", symbol.bounds().low, symbol.bounds().high);
    if (const auto found = shared_.find(key); found != shared_.end()) return found->second;
    ScheduledKernel scheduled = apply_schedule(kernel, schedule, target_);
    const int number = static_cast<int>(functions_.size());
    scheduled.function.name += fmt::format("_{}", number);
    verify(scheduled.function);
    functions_.push_back(std::move(scheduled.function));
    return shared_.emplace(key, Shared{number, kernel, std::move(scheduled.packings)})
        .first->second;
  }

  Address argument(const Buffer& parameter, const Shared& shared, const PlannedKernel& planned) {
    const Kernel& kernel = shared.kernel;
    if (const auto output = std::ranges::find(kernel.outputs, parameter);
        output != kernel.outputs.end())
      return planned.outputs.at(output - kernel.outputs.begin());
    if (const auto input = std::ranges::find(kernel.inputs, parameter, &Parameter::buffer);
        input != kernel.inputs.end()) {
      const size_t number = input - kernel.inputs.begin();
      if (const auto* address = std::get_if<Address>(&planned.inputs.at(number))) return *address;
      const auto& tensor = std::get<Tensor>(planned.inputs[number]);
      return add_weight(parameter, {tensor}, "a copy", [tensor] { return tensor; });
    }

    const Packing& packing = *std::ranges::find(shared.packings, parameter, &Packing::packed);
    Memory constants;
    std::vector<Parameter> read;
    std::vector<Tensor> sources;
    for (const Load& source : loads_in(values_of(packing.stages.front().writes))) {
      const auto input = std::ranges::find(kernel.inputs, source.buffer, &Parameter::buffer);
      const auto& tensor = std::get<Tensor>(planned.inputs.at(input - kernel.inputs.begin()));
      if (!constants.emplace(source.buffer, tensor).second) continue;
      read.push_back(*input);
      sources.push_back(tensor);
    }
    return add_weight(parameter, sources, canonical_text({read, {parameter}, packing.stages}),
                      [packing, constants] { return run_packing(packing, constants); });
  }

  // Weights lie in the order of their use, so prefetching past the end of one kernel's reaches the
  // next's.
  // One that several kernels make alike, from the same constants, is stored once.
  Address add_weight(const Buffer& buffer, const std::vector<Tensor>& sources, std::string recipe,
                     std::function<Tensor()> make) {
    // Copies of a tensor share their elements.
    for (const Tensor& source : sources)
      recipe += fmt::format(" from {}+{}", fmt::ptr(source.bytes().data()), source.bytes().size());
    const Index bytes = round_up(buffer.span_bytes(), abi::alignment_bytes);
    const auto [entry, is_new] = offsets_.try_emplace({recipe, bytes.constant()}, weights_bytes_);
    if (is_new) {
      weights_.push_back({weights_bytes_, std::move(recipe), std::move(make)});
      weights_bytes_ += bytes.constant();
    }
    return {unsized_weights_, entry->second};
  }

  const Target& target_;
  const Buffer unsized_weights_{"weights", DType::u8, {0}};
  std::map<std::string, Shared> shared_;
  std::vector<Function> functions_;
  std::vector<Step> steps_;
  std::vector<Weight> weights_;
  int64_t weights_bytes_ = 0;

  std::map<std::pair<std::string, int64_t>, int64_t> offsets_;
};

}  // namespace

Assembly assemble(const std::string& name, const Plan& plan, const std::vector<Schedule>& schedules,
                  const Target& target) {
  ensure(schedules.size() == plan.kernels.size(), "each kernel has a schedule");
  Assembler assembler(target);
  for (size_t i = 0; i < schedules.size(); ++i) assembler.add(plan.kernels[i], schedules[i]);
  return std::move(assembler).finish(name, plan.host);
}

}  // namespace burnish
