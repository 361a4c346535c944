// Inputs and outputs have places of their own on the GPU, wherever the caller keeps them. So the
// launches depend on the symbols alone, and a run with the last one's is a copy in, one batch, and
// a copy out.
#include "runtime/gpu/engine.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <tuple>
#include <utility>

#include "runtime/gpu/conductor.h"
#include "runtime/timer.h"
#include "support/process_id.h"

namespace burnish::gpu {
namespace {

// Launching takes microseconds, as many kernels do. So a batch that is timed repeats a short one.
constexpr double least_batch_ms = 0.2;
constexpr int64_t most_repetitions = 16;

// The sessions of one model on one GPU share their weights.
Memory resident_weights(Driver& driver, int device_id, const abi::Module& module,
                        const void* host) {
  static std::mutex mutex;
  static std::map<std::tuple<const void*, const void*, int>, std::weak_ptr<std::byte>> resident;
  const std::scoped_lock lock(mutex);
  std::erase_if(resident, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<std::byte>& known = resident[{&module, host, device_id}];
  Memory memory = known.lock();
  if (memory) return memory;
  memory = driver.allocate(std::max(module.weights_bytes, abi::alignment_bytes));
  if (module.weights_bytes > 0) driver.upload(memory.get(), host, module.weights_bytes);
  driver.finish();
  known = memory;
  return memory;
}

class GpuEngine : public Engine {
 public:
  GpuEngine(const abi::Module& module, GpuApi api, int device_id)
      : module_(module),
        device_id_(device_id),
        driver_(open_driver(module, api, device_id)),
        conductor_(module, *driver_),
        ports_(module.input_count + module.output_count) {}

  void run(const Invocation& invocation) override {
    between_copies(invocation, [&] {
      if (plan()) batch_->start();
    });
  }

  std::vector<double> profile(const Invocation& invocation) override {
    std::vector<double> steps_ms(module_.step_count);
    between_copies(invocation, [&] { conductor_.follow(args_, scratch_address_, &steps_ms); });
    return steps_ms;
  }

  double time(const Invocation& invocation, int64_t number, double least_ms,
              int64_t model_weights_bytes) override {
    copy_in(invocation);
    // Part of it runs on the CPU, so no one clock of the GPU's can time it.
    if (!plan())
      return time_calls([&] { run(invocation); }, {.number = number, .min_repeat_ms = least_ms})[0];

    const double once_ms = std::max(batch_->time(), 1e-3);
    const int64_t repetitions =
        std::clamp<int64_t>(static_cast<int64_t>(least_batch_ms / once_ms), 1, most_repetitions);
    const int64_t cache_bytes = driver_->description().cache_bytes;
    const bool is_cold =
        repetitions > 1 && cache_bytes > 0 && model_weights_bytes > cache_bytes / 2;
    std::vector<Memory> copies;
    const Memory broom = is_cold ? driver_->allocate(2 * cache_bytes) : nullptr;
    const std::unique_ptr<Batch> batch =
        driver_->prepare(repeated(repetitions, is_cold ? &copies : nullptr), /*repeats=*/true);
    batch->start();  // A graph's first launch uploads it.

    std::vector<double> samples_ms;
    const auto count = static_cast<double>(repetitions);
    double total_ms = 0;
    do {
      if (broom) driver_->clear(broom.get(), 2 * cache_bytes);
      const double ms = std::max(batch->time(), 1e-3);
      samples_ms.push_back(ms / count);
      total_ms += ms;
    } while (std::ssize(samples_ms) * repetitions < number || total_ms < least_ms);
    return summarize(samples_ms).median_ms;
  }

 private:
  // Nothing may be left in the queue when the caller gets its memory back, whatever has failed.
  template <class Work>
  void between_copies(const Invocation& invocation, const Work& work) {
    try {
      copy_in(invocation);
      work();
      copy_out(invocation);
    } catch (...) {
      try {
        driver_->finish();
      } catch (const UserError&) {  // NOLINT(bugprone-empty-catch): the first error says more.
      }
      throw;
    }
    driver_->finish();
  }

  void copy_in(const Invocation& invocation) {
    if (const void* host = invocation.args[abi::weights_arg]; !weights_ || host != host_weights_) {
      weights_ = resident_weights(*driver_, device_id_, module_, host);
      host_weights_ = host;
    }
    args_.assign(invocation.args.begin(), invocation.args.end());
    args_[abi::weights_arg] = weights_.get();
    args_[abi::arena_arg] = arena_.reserve(*driver_, invocation.arena_bytes);
    scratch_address_ = scratch_.reserve(*driver_, invocation.scratch_bytes);
    for (int64_t i = 0; i < std::ssize(ports_); ++i) {
      const auto [bytes, is_on_device] = invocation.ports[i];
      void* const place = ports_[i].reserve(*driver_, bytes);
      const void* const given = std::exchange(args_[abi::first_tensor_arg + i], place);
      if (bytes > 0 && (i < module_.input_count || invocation.keeps_unwritten))
        is_on_device ? driver_->copy(place, given, bytes) : driver_->upload(place, given, bytes);
    }
  }

  void copy_out(const Invocation& invocation) {
    for (int64_t i = module_.input_count; i < std::ssize(ports_); ++i) {
      const auto [bytes, is_on_device] = invocation.ports[i];
      void* const wanted = invocation.args[abi::first_tensor_arg + i];
      const void* const place = args_[abi::first_tensor_arg + i];
      if (bytes > 0)
        is_on_device ? driver_->copy(wanted, place, bytes)
                     : driver_->download(wanted, place, bytes);
    }
  }

  // Whether `batch_` is now the whole run. If not, the run has been started some other way.
  bool plan() {
    const std::span symbols(static_cast<const int64_t*>(args_[abi::symbols_arg]),
                            static_cast<size_t>(module_.symbol_count));
    if (batch_ && planned_.args == args_ && planned_.scratch == scratch_address_ &&
        std::ranges::equal(planned_.symbols, symbols))
      return true;
    batch_.reset();
    std::optional<std::vector<Launch>> launches = conductor_.follow(args_, scratch_address_);
    if (!launches) return false;
    planned_ = {args_, scratch_address_, {symbols.begin(), symbols.end()}, std::move(*launches)};
    batch_ = driver_->prepare(planned_.launches, /*repeats=*/true);
    return true;
  }

  // With `copies`, each repetition reads weights of its own, which no other has brought near.
  std::vector<Launch> repeated(int64_t repetitions, std::vector<Memory>* copies) {
    const std::byte *first = weights_.get(), *end = first + module_.weights_bytes;
    std::vector<Launch> launches;
    for (int64_t i = 0; i < repetitions; ++i) {
      std::byte* weights = weights_.get();
      if (copies && first != end) {
        weights = copies->emplace_back(driver_->allocate(end - first)).get();
        driver_->copy(weights, first, end - first);
      }
      for (const Launch& launch : planned_.launches)
        for (void*& buffer : launches.emplace_back(launch).buffers)
          if (buffer >= first && buffer < end)
            buffer = weights + (static_cast<std::byte*>(buffer) - first);
    }
    return launches;
  }

  struct Planned {
    std::vector<void*> args;
    void* scratch = nullptr;
    std::vector<int64_t> symbols;
    std::vector<Launch> launches;
  };

  const abi::Module& module_;
  int device_id_;
  std::unique_ptr<Driver> driver_;
  Conductor conductor_;
  const void* host_weights_ = nullptr;
  Memory weights_;
  Space arena_;
  Space scratch_;
  std::vector<Space> ports_;
  std::vector<void*> args_;  // Of the run in hand, on the GPU.
  void* scratch_address_ = nullptr;
  Planned planned_;
  std::unique_ptr<Batch> batch_;
};

// Keeps a forked child away from its parent's driver.
class ForkGuard : public Engine {
 public:
  ForkGuard(GpuApi api, std::unique_ptr<Engine> engine) : api_(api), engine_(std::move(engine)) {}
  ~ForkGuard() override {
    if (process_ != process_id()) std::ignore = engine_.release();
  }

  void run(const Invocation& invocation) override { engine().run(invocation); }
  std::vector<double> profile(const Invocation& invocation) override {
    return engine().profile(invocation);
  }
  double time(const Invocation& invocation, int64_t number, double least_ms,
              int64_t model_weights_bytes) override {
    return engine().time(invocation, number, least_ms, model_weights_bytes);
  }

 private:
  Engine& engine() const {
    require_no_fork(api_);
    return *engine_;
  }

  GpuApi api_;
  std::unique_ptr<Engine> engine_;
  int64_t process_ = process_id();
};

}  // namespace

std::unique_ptr<Engine> open_engine(const abi::Module& module, GpuApi api, int device_id) {
  return std::make_unique<ForkGuard>(api, std::make_unique<GpuEngine>(module, api, device_id));
}

}  // namespace burnish::gpu
