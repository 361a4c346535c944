#include "codegen/assemble.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "codegen/recipes.h"
#include "ir/print.h"
#include "runtime/abi.h"

namespace burnish {
namespace {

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
    const Function& function = functions_[shared.number];
    Recipes recipes(shared.kernel, shared.packings, planned);
    for (const Buffer& parameter : function.buffers)
      step.buffers.push_back(argument(parameter, shared.kernel, planned, recipes));
    // The function may have been made for other symbols.
    Substitution symbols;
    for (size_t i = 0; i < step.symbols.size(); ++i)
      symbols.emplace(function.symbols[i], step.symbols[i]);
    scratch_bytes_ = max(scratch_bytes_, substitute(shared.scratch_bytes, symbols));
    steps_.push_back(std::move(step));
  }

  Assembly finish(const std::string& name, const HostProgram& host) && {
    const Buffer weights("weights", DType::u8, {weights_bytes_});
    for (Step& step : steps_)
      for (Address& address : step.buffers)
        if (address.buffer == unsized_weights_) address.buffer = weights;
    return {{name, host, weights, scratch_bytes_, std::move(functions_), std::move(steps_)},
            std::move(weights_)};
  }

 private:
  // A function, with the kernel that it was made from. Others like it match its buffers by
  // position.
  struct Shared {
    int number;
    Kernel kernel;
    std::vector<Packing> packings;
    Index scratch_bytes;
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
    return shared_
        .emplace(key, Shared{number, kernel, std::move(scheduled.packings),
                             scratch_bytes(functions_.back().body)})
        .first->second;
  }

  Address argument(const Buffer& parameter, const Kernel& kernel, const PlannedKernel& planned,
                   Recipes& recipes) {
    if (const auto output = std::ranges::find(kernel.outputs, parameter);
        output != kernel.outputs.end())
      return planned.outputs.at(output - kernel.outputs.begin());
    if (const auto input = std::ranges::find(kernel.inputs, parameter, &Parameter::buffer);
        input != kernel.inputs.end())
      if (const auto* address =
              std::get_if<Address>(&planned.inputs.at(input - kernel.inputs.begin())))
        return *address;
    return add_weight(parameter, recipes.of(parameter));
  }

  // Weights lie in the order of their use, so prefetching past the end of one kernel's reaches the
  // next's.
  // One that several kernels make alike, from the same constants, is stored once.
  Address add_weight(const Buffer& buffer, const Recipe& recipe) {
    const Index bytes = round_up(buffer.span_bytes(), abi::alignment_bytes);
    const auto [entry, is_new] =
        offsets_.try_emplace({recipe.text, bytes.constant()}, weights_bytes_);
    if (is_new) {
      weights_.push_back({weights_bytes_, recipe.text, recipe.make});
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
  Index scratch_bytes_;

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
