#include "device/stand.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstring>

#include "device/compare.h"
#include "device/evict.h"
#include "runtime/library.h"
#include "runtime/timer.h"
#include "support/cpu.h"
#include "support/dtype.h"
#include "support/thread_clock.h"

namespace burnish {
namespace {

using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;

constexpr size_t most_engines = 24;
constexpr size_t guard_bytes = 4 * abi::alignment_bytes;

// The share of a call for which a thread may be off its core, and how much longer a sample goes on
// in the hope of one such call.
constexpr double harmless_absence = 0.02;
constexpr double retry_ms = 3;

size_t aligned(size_t bytes) {
  return (bytes + abi::alignment_bytes - 1) / abi::alignment_bytes * abi::alignment_bytes;
}

void require_fit(bool fits, const char* what) {
  if (!fits) throw Failure(Cause::load, fmt::format("the module does not fit its {}", what));
}

size_t bytes_of(const abi::Tensor& tensor, std::span<const int64_t> shape) {
  size_t bytes = size_bytes(static_cast<DType>(tensor.dtype));
  for (const int64_t dim : shape) {
    require_fit(dim >= 0, "outputs");
    bytes *= dim;
  }
  return bytes;
}

size_t typical_bytes(const abi::Module& module, const abi::Tensor& input) {
  std::vector<int64_t> shape(input.shape, input.shape + input.rank);
  for (int64_t& dim : shape)
    if (dim < 0) dim = module.symbols[-1 - dim].typical;
  return bytes_of(input, shape);
}

// Counts the time for which a thread has been off its core. The readings are in the order that
// keeps their own cost out of it.
class Absence {
 public:
  double ms() const {
    const Clock::duration passed = Clock::now() - began_;
    return Milliseconds(passed - (thread_running_time() - ran_)).count();
  }

 private:
  std::chrono::nanoseconds ran_ = thread_running_time();
  Clock::time_point began_ = Clock::now();
};

// The calls of one sample. They share one entry to the pool, as the kernels of a model do.
struct Calls {
  // Has the signature of an entry point, so that the pool can run it.
  static void make(void* const* self, int64_t thread, int64_t count, abi::Barrier* barrier) {
    static_cast<Calls*>(*self)->take_part(thread, count, barrier);
  }

  void take_part(int64_t thread, int64_t count, abi::Barrier* barrier) {
    const auto meet = [&] { barrier->wait(barrier, thread, 0); };
    const size_t share = aligned(evicted.size() / count + 1);
    const size_t first = std::min<size_t>(thread * share, evicted.size());
    const Stand::Bytes mine = evicted.subspan(first, std::min(share, evicted.size() - first));
    while (!is_done) {
      evict(mine);
      if (thread == 0) args[abi::weights_arg] = copies[all_ms.size() % copies.size()];
      meet();
      const Absence absence;
      meet();
      const Clock::time_point start = Clock::now();
      entry(args.data(), thread, count, barrier);  // It ends with a barrier.
      const Milliseconds took = std::max(Clock::now() - start, Clock::duration(1));
      if (absence.ms() > harmless_absence * took.count()) is_disturbed = true;
      meet();
      if (thread == 0) note(took.count());
      meet();
    }
  }

  void note(double ms) {
    all_ms.push_back(ms);
    if (!is_disturbed.exchange(false)) undisturbed_ms.push_back(ms);
    const double least_ms = sampling.least_ms + (undisturbed_ms.empty() ? retry_ms : 0);
    is_done = std::ssize(all_ms) >= sampling.number &&
              Milliseconds(Clock::now() - began).count() >= least_ms;
  }

  protocol::Sample result() const {
    if (undisturbed_ms.empty()) return {std::ranges::min(all_ms), /*is_disturbed=*/true};
    return {summarize(undisturbed_ms).median_ms};
  }

  abi::Entry entry;
  std::vector<void*> args;
  protocol::Sampling sampling;
  Stand::Bytes evicted;            // Before each call.
  std::vector<std::byte*> copies;  // Of the weights, to use in turn.
  Clock::time_point began;
  std::vector<double> all_ms;
  std::vector<double> undisturbed_ms;
  std::atomic<bool> is_disturbed = false;
  bool is_done = false;
};

}  // namespace

void Stand::mount(const abi::Module& module, Bytes weights, std::span<const Bytes> inputs,
                  int threads) {
  require_fit(std::ssize(weights) == module.weights_bytes, "weights");
  const auto input_bytes = [&](const abi::Tensor& input) { return typical_bytes(module, input); };
  require_fit(std::ranges::equal(inputs, inputs_of(module), {}, &Bytes::size, input_bytes),
              "inputs");
  require_fit(threads >= 1, "threads");
  if (!pool_ || pool_->threads() != threads) pool_ = std::make_unique<ThreadPool>(threads);
  module_ = &module;
  weights_ = weights;

  symbols_.clear();
  for (const abi::Symbol& symbol : std::span(module.symbols, module.symbol_count))
    symbols_.push_back(symbol.typical);
  args_.assign(abi::first_tensor_arg, nullptr);
  args_[abi::weights_arg] = weights.data();
  args_[abi::symbols_arg] = symbols_.data();
  ports_.clear();
  for (const Bytes input : inputs) {
    args_.push_back(input.data());
    ports_.push_back({std::ssize(input)});
  }
  lay_out_memory();
}

// The outputs, each with a guard after it; then the arena; then the scratch.
void Stand::lay_out_memory() {
  std::vector<int64_t> sizes(abi::first_dim);
  for (const abi::Tensor& output : outputs_of(*module_)) sizes.resize(sizes.size() + output.rank);
  module_->resolve(symbols_.data(), sizes.data());
  require_fit(sizes[abi::broken_requirement] < 0, "typical sizes");
  std::vector<size_t> lengths;
  size_t outputs_bytes = 0;
  std::span dims = std::span(sizes).subspan(abi::first_dim);
  for (const abi::Tensor& output : outputs_of(*module_)) {
    lengths.push_back(bytes_of(output, dims.first(output.rank)));
    outputs_bytes += aligned(lengths.back() + guard_bytes);
    dims = dims.subspan(output.rank);
  }
  arena_bytes_ = static_cast<int64_t>(aligned(sizes[abi::arena_bytes]));
  scratch_bytes_ = sizes[abi::scratch_bytes];
  used_bytes_ = outputs_bytes + arena_bytes_ + scratch_bytes_ * pool_->threads();

  outputs_.clear();
  if (memory_.size() < used_bytes_) memory_ = Pages(2 * used_bytes_);
  std::byte* next = memory_.data();
  for (const size_t length : lengths) {
    outputs_.emplace_back(next, length);
    args_.push_back(next);
    ports_.push_back({static_cast<int64_t>(length + guard_bytes)});
    next += aligned(length + guard_bytes);
  }
  args_[abi::arena_arg] = next;
  args_[abi::scratch_arg] = next + arena_bytes_;
}

Engine* Stand::engine() {
  if (accelerator_of(*module_).empty()) return nullptr;
  const std::pair<const void*, const void*> key{module_, weights_.data()};
  if (!engines_.contains(key)) {
    if (engines_.size() >= most_engines) forget();
    engines_.emplace(key, open_engine(*module_));
  }
  return engines_.at(key).get();
}

Invocation Stand::invocation() const {
  return {args_, ports_, arena_bytes_, scratch_bytes_, pool_.get(), /*keeps_unwritten=*/true};
}

void Stand::run() {
  std::fill_n(memory_.data(), used_bytes_, unwritten);
  if (Engine* accelerator = engine())
    accelerator->run(invocation());
  else
    pool_->run(module_->entry, args_.data(), pool_->barrier());
  for (size_t i = 0; i < outputs_.size(); ++i) {
    const Bytes guard(outputs_[i].data() + outputs_[i].size(), guard_bytes);
    if (std::ranges::count(guard, unwritten) != guard_bytes)
      throw Failure(Cause::wrong_values, fmt::format("it wrote past the end of output {}", i));
  }
}

// The first copy is the one that was written longest ago.
std::vector<std::byte*> Stand::copy_weights(int64_t total_bytes) {
  const size_t stride = aligned(weights_.size());
  const size_t count = weights_.empty() ? 0 : total_bytes / stride;
  if (count < 2) return {weights_.data()};
  if (copies_.size() < count * stride) copies_ = Pages(total_bytes);
  std::vector<std::byte*> copies;
  for (size_t i = 0; i < count; ++i) {
    copies.push_back(copies_.data() + i * stride);
    std::ranges::copy(weights_, copies.back());
  }
  return copies;
}

protocol::Sample Stand::sample(const protocol::Sampling& sampling) {
  if (Engine* accelerator = engine()) {
    const double ms = accelerator->time(invocation(), sampling.number, sampling.least_ms,
                                        sampling.model_weights_bytes);
    const std::vector<Activity> steps = accelerator->activity();
    return {.ms = ms, .timeline = steps.size() == 1 ? steps[0].timeline : Timeline()};
  }
  // Weights share the last cache with activations and other programs, and packing may enlarge them.
  // So beyond half of it they come from memory. Short of that they come from the last cache, and we
  // go round enough copies to push them out of the cores' own.
  const HostCpu& cpu = host_cpu();
  const int64_t own_bytes = cpu.l2_bytes * pool_->threads();
  const bool is_cold =
      can_evict && sampling.model_weights_bytes > std::max(cpu.l3_bytes, own_bytes) / 2;
  const int64_t round_bytes = std::clamp<int64_t>(sampling.model_weights_bytes, 0, 2 * own_bytes);
  Calls calls{.entry = module_->entry,
              .args = args_,
              .sampling = sampling,
              .evicted = is_cold ? weights_ : Bytes(),
              .copies = copy_weights(is_cold ? 0 : round_bytes)};
  // The copying has pushed the activations out too, and one call brings them back.
  if (calls.copies.size() > 1) pool_->run(module_->entry, args_.data(), pool_->barrier());

  calls.began = Clock::now();
  void* const self = &calls;
  pool_->run(Calls::make, &self, pool_->barrier());
  return calls.result();
}

}  // namespace burnish
