#include "tune/build.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <map>
#include <memory>
#include <mutex>

#include "codegen/library.h"
#include "support/hash.h"
#include "support/random.h"

namespace burnish {
namespace {

constexpr int64_t cache_bytes = int64_t{512} << 20;

// Larger weights are made only as the device asks for them, so that a round's need not all fit.
constexpr int64_t made_ahead_bytes = cache_bytes / 8;

// Packed weights by name. Packing is costly, and is the same for many of a task's candidates.
class WeightCache {
 public:
  // Several threads may call this at once. Only the first to ask for a name makes it.
  Tensor get(const std::string& name, const std::function<Tensor()>& make) {
    std::unique_lock lock(mutex_);
    if (bytes_ > cache_bytes) {
      made_.clear();
      bytes_ = 0;
    }
    const auto [entry, is_new] = made_.try_emplace(name);
    if (is_new) entry->second = std::async(std::launch::deferred, make);
    const std::shared_future<Tensor> future = entry->second;
    lock.unlock();
    const Tensor& tensor = future.get();
    if (is_new) bytes_ += std::ssize(tensor.bytes());
    return tensor;
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::shared_future<Tensor>> made_;
  std::atomic<int64_t> bytes_ = 0;
};

// The kernel alone, with its own constants. Its other buffers keep their layouts, gaps included,
// and each lies in a flat input or output.
Plan isolate(const PlannedKernel& planned) {
  Plan plan{.host = {.symbols = symbols_of(planned.kernel), .body = {{host::Run{0}}}},
            .kernels = {planned}};
  const auto place = [](const Buffer& buffer, std::vector<Buffer>& ports, const char* stem) {
    ports.emplace_back(fmt::format("{}_{}", stem, ports.size()), buffer.dtype(),
                       Shape{buffer.span().typical()});
    return Address{ports.back(), 0};
  };
  PlannedKernel& alone = plan.kernels.front();
  for (size_t i = 0; i < alone.inputs.size(); ++i)
    if (std::holds_alternative<Address>(alone.inputs[i]))
      alone.inputs[i] = place(alone.kernel.inputs[i].buffer, plan.host.inputs, "input");
  for (size_t i = 0; i < alone.outputs.size(); ++i)
    alone.outputs[i] = place(alone.kernel.outputs[i], plan.host.outputs, "output");
  return plan;
}

// Small values, which saturate no activation. Any integer is a valid index, since lookups clamp.
Blob random_input(const std::string& name, const Buffer& port, uint64_t seed) {
  const auto make = [port, seed] {
    const DType type = port.dtype();
    const double high = is_float(type) ? 1 : type == DType::boolean ? 2 : 8;
    const Tensor tensor(type, {port.span().constant()});
    Random random(seed);
    fill_uniform(tensor, random, is_float(type) || is_signed_integer(type) ? -high : 0, high);
    return tensor;
  };
  return {name, port.span_bytes().constant(), {{0, make}}};
}

// Whatever goes wrong with one schedule, even by a bug of ours, costs only its own trial.
template <class Step>
std::optional<Failure> attempt(const Step& step) {
  try {
    step();
    return std::nullopt;
  } catch (const UserError&) {
    throw;  // No linker, or no room on the disk: the next schedule would fare no better.
  } catch (const std::exception& error) {
    return Failure(Cause::build, error.what());
  }
}

class Workshop {
 public:
  Workshop(Target target, int parallel, uint64_t seed)
      : target_(std::move(target)), parallel_(parallel), seed_(seed) {}

  // Linking costs as much as compiling a kernel, so each thread makes one library of its share.
  std::vector<Built> operator()(const Task& task, std::span<const Schedule> schedules) const {
    const int64_t count = std::ssize(schedules);
    const int64_t shares = std::min<int64_t>(parallel_, count);
    std::vector<Built> built(count);
    std::vector<std::future<void>> threads;
    for (int64_t share = 0; share < shares; ++share) {
      const int64_t first = count * share / shares;
      const int64_t size = count * (share + 1) / shares - first;
      threads.push_back(std::async(std::launch::async, [&, first, size] {
        build_together(task, schedules.subspan(first, size), std::span(built).subspan(first, size));
      }));
    }
    for (std::future<void>& thread : threads) thread.get();
    return built;
  }

 private:
  void build_together(const Task& task, std::span<const Schedule> schedules,
                      std::span<Built> built) const {
    const auto failure = attempt([&] { std::ranges::move(build(task, schedules), built.begin()); });
    if (!failure) return;
    if (schedules.size() == 1) {
      built[0] = *failure;
      return;
    }
    for (size_t i = 0; i < schedules.size(); ++i)
      build_together(task, schedules.subspan(i, 1), built.subspan(i, 1));
  }

  std::vector<Job> build(const Task& task, std::span<const Schedule> schedules) const {
    const Plan plan = isolate(task.planned);
    std::vector<Assembly> modules;
    for (const Schedule& schedule : schedules)
      modules.push_back(
          assemble(fmt::format("trial_{}", modules.size()), plan, {schedule}, target_));
    const TempDir folder;
    const Path file = folder.path() / "trials.so";
    build_library(modules, target_, file, {.embeds_weights = false});
    const Blob library = Blob::of(MappedFile(file).bytes());

    std::vector<Blob> inputs;
    for (const Buffer& port : plan.host.inputs)
      inputs.push_back(random_input(task.key + " " + port.name(), port, seed_ + inputs.size()));
    std::vector<Job> jobs;
    jobs.reserve(modules.size());
    for (const Assembly& module : modules)
      jobs.push_back(
          {library, module.program.name, weights_of(task, module), inputs, target_.threads});
    return jobs;
  }

  Blob weights_of(const Task& task, const Assembly& module) const {
    Blob blob{.size_bytes = module.program.weights.span_bytes().constant()};
    std::string recipes = fmt::format("{} {}", task.key, blob.size_bytes);
    for (const Weight& weight : module.weights) {
      const std::string name = task.key + " " + weight.recipe;
      recipes += fmt::format("\n{} {}", weight.offset_bytes, weight.recipe);
      blob.pieces.push_back({weight.offset_bytes, [cache = cache_, name, make = weight.make] {
                               return cache->get(name, make);
                             }});
      if (blob.size_bytes <= made_ahead_bytes) blob.pieces.back().make();
    }
    blob.name = hash_hex(recipes);
    return blob;
  }

  Target target_;
  int parallel_;
  uint64_t seed_;
  std::shared_ptr<WeightCache> cache_ = std::make_shared<WeightCache>();
};

}  // namespace

Builder make_builder(const Target& target, int parallel, uint64_t seed) {
  return Workshop(target, parallel, seed);
}

}  // namespace burnish
