#include "tune/build.h"

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <tuple>

#include "codegen/library.h"
#include "support/hash.h"
#include "support/parallel.h"
#include "support/random.h"
#include "tune/emitter.h"

namespace burnish {
namespace {

constexpr int64_t cache_bytes = int64_t{1} << 30;

// Larger weights are made only as the device asks for them, so that a round's need not all fit.
constexpr int64_t made_ahead_bytes = cache_bytes / 16;

// Packed weights by recipe. Packing is costly, and is the same for many of a task's candidates.
class WeightCache {
 public:
  // Several threads may call this at once. Only the first to ask for a recipe makes it.
  Tensor get(const std::string& recipe, const std::function<Tensor()>& make) {
    std::unique_lock lock(mutex_);
    Entry& entry = entries_[recipe];
    if (!entry.made.valid()) entry.made = std::async(std::launch::deferred, make);
    entry.last_use = ++uses_;
    const std::shared_future<Tensor> made = entry.made;
    lock.unlock();
    made.wait();
    lock.lock();
    try {
      std::ignore = made.get();
    } catch (const std::bad_alloc&) {
      entries_.erase(recipe);
      throw Failure(Cause::memory, "there was too little to pack its weights");
    }

    const Tensor& tensor = made.get();
    if (const auto found = entries_.find(recipe); found != entries_.end())
      bytes_ += std::ssize(tensor.bytes()) -
                std::exchange(found->second.bytes, std::ssize(tensor.bytes()));
    while (bytes_ > cache_bytes) {
      const auto oldest = std::ranges::min_element(
          entries_, {}, [](const auto& one) { return one.second.last_use; });
      bytes_ -= oldest->second.bytes;
      entries_.erase(oldest);
    }
    return tensor;
  }

 private:
  struct Entry {
    std::shared_future<Tensor> made;
    int64_t bytes = 0;
    int64_t last_use = 0;
  };

  std::mutex mutex_;
  std::map<std::string, Entry> entries_;
  int64_t bytes_ = 0;
  int64_t uses_ = 0;
};

// Small values, which saturate no activation. Any integer is a valid index, since lookups clamp.
Blob random_input(DType type, int64_t count, uint64_t seed) {
  const auto make = [type, count, seed] {
    const double high = is_float(type) ? 1 : type == DType::boolean ? 2 : 8;
    const Tensor tensor(type, {count});
    Random random(seed);
    fill_uniform(tensor, random, is_float(type) || is_signed_integer(type) ? -high : 0, high);
    return tensor;
  };
  return {fmt::format("{} {} of seed {}", count, to_string(type), seed),
          count * size_bytes(type),
          {{0, make}}};
}

// Whatever goes wrong with one schedule, even by a bug of ours, costs only its own trial.
template <class Step>
std::optional<Failure> attempt(const Step& step) {
  try {
    step();
    return std::nullopt;
  } catch (const UserError&) {
    throw;  // No linker, or no room on the disk: the next schedule would fare no better.
  } catch (const Failure& failure) {
    return failure;
  } catch (const std::bad_alloc&) {
    return Failure(Cause::memory, "there was too little to build it");
  } catch (const std::exception& error) {
    return Failure(Cause::build, error.what());
  }
}

class Workshop {
 public:
  explicit Workshop(BuildOptions options) : options_(std::move(options)) {}

  // Linking costs as much as compiling a kernel, so each thread makes one library of its share.
  std::vector<Built> operator()(std::span<const Order> orders) const {
    const int64_t count = std::ssize(orders), shares = std::min<int64_t>(options_.parallel, count);
    std::vector<Built> built(count);
    std::unique_lock lock(*turn_, std::defer_lock);
    if (!options_.remote_emitter) lock.lock();
    const auto build_share = [&](int64_t share) {
      const int64_t first = count * share / shares, size = count * (share + 1) / shares - first;
      build_together(orders.subspan(first, size), std::span(built).subspan(first, size));
    };
    for_each_in_parallel(shares, build_share, options_.parallel);
    return built;
  }

 private:
  void build_together(std::span<const Order> orders, std::span<Built> built) const {
    const auto failure = attempt([&] { std::ranges::move(build(orders), built.begin()); });
    if (!failure) return;
    if (orders.size() == 1) {
      built[0] = *failure;
      return;
    }
    for (size_t i = 0; i < orders.size(); ++i)
      build_together(orders.subspan(i, 1), built.subspan(i, 1));
  }

  std::vector<Job> build(std::span<const Order> orders) const {
    std::vector<Assembly> modules;
    for (const auto& [plan, schedules] : orders)
      modules.push_back(
          assemble(fmt::format("trial_{}", modules.size()), plan, schedules, options_.target));
    const TempDir folder;
    const Path file = folder.path() / "trials";
    size_t kernels = 0;
    for (const Assembly& module : modules) kernels += module.program.functions.size();
    const auto emit = [&](std::string_view bitcode) {
      const double seconds = options_.timeout_seconds * static_cast<double>(kernels);
      return options_.remote_emitter
                 ? options_.remote_emitter(options_.target, bitcode, seconds)
                 : emit_apart(options_.emitter, options_.target, bitcode, seconds);
    };
    build_library(modules, options_.target, file,
                  {.embeds_weights = false, .emit = emit, .emits_cuda = true});
    const Blob library = Blob::of(MappedFile(file).bytes());

    std::vector<Job> jobs;
    for (const Assembly& module : modules) {
      std::vector<Blob> inputs;
      for (const Buffer& port : module.program.host.inputs)
        inputs.push_back(
            random_input(port.dtype(), port.span().typical(), options_.seed + inputs.size()));
      const bool rounds = std::ranges::any_of(orders[jobs.size()].plan.kernels, rounds_inexact_sums,
                                              &PlannedKernel::kernel);
      jobs.push_back({library, module.program.name, weights_of(module), inputs,
                      options_.target.threads, rounds});
    }
    return jobs;
  }

  Blob weights_of(const Assembly& module) const {
    Blob blob{.size_bytes = module.program.weights.span_bytes().constant()};
    std::string recipes = std::to_string(blob.size_bytes);
    for (const Weight& weight : module.weights) {
      recipes += fmt::format("\n{} {}", weight.offset_bytes, weight.recipe);
      blob.pieces.push_back({weight.offset_bytes, [cache = cache_, weight] {
                               return cache->get(weight.recipe, weight.make);
                             }});
      if (blob.size_bytes <= made_ahead_bytes) blob.pieces.back().make();
    }
    blob.name = hash_hex(recipes);
    return blob;
  }

  BuildOptions options_;
  std::shared_ptr<WeightCache> cache_ = std::make_shared<WeightCache>();
  std::shared_ptr<std::mutex> turn_ = std::make_shared<std::mutex>();
};

}  // namespace

// Its other buffers keep their layouts, gaps included, and each lies in a flat input or output.
Order order_of(const PlannedKernel& planned, const Schedule& schedule) {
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
  return {std::move(plan), {schedule}};
}

const Job& job_of(const Built& built) {
  if (const auto* failure = std::get_if<Failure>(&built)) throw Failure(*failure);
  return std::get<Job>(built);
}

Builder make_builder(BuildOptions options) { return Workshop(std::move(options)); }

}  // namespace burnish
