// We work in a GPU's primary context, which CUDA's runtime and so PyTorch use too: their addresses
// are ours. Our stream is a blocking one, so it follows whatever they have put in the default
// stream.
#include <fmt/format.h>

#include <array>
#include <map>
#include <mutex>
#include <utility>

#include "runtime/gpu/cuda_api.h"
#include "runtime/gpu/cuda_code.h"
#include "runtime/gpu/driver.h"

namespace burnish::gpu::cuda {
namespace {

const Api& api() {
  static const Api loaded;
  return loaded;
}

void check(Result result, std::string_view doing) {
  if (result == Result::success) return;
  const char* name = nullptr;
  if (api().error_name(result, &name) != Result::success) name = "an unknown error";
  const std::string cause =
      fmt::format("CUDA could not {} ({}, {})", doing, name, static_cast<int>(result));
  if (result >= Result::first_launch_error && result <= Result::last_launch_error)
    throw DeviceFault({.cause = cause, .cure = "a kernel failed, so start the program again"});
  switch (result) {
    case Result::out_of_memory:
      throw OutOfMemory(
          {.cause = cause, .cure = "free some of the GPU's memory, or use smaller inputs"});
    case Result::no_device:
      throw UserError({.cause = "the NVIDIA driver finds no GPU",
                       .cure = "see what nvidia-smi and CUDA_VISIBLE_DEVICES say"});
    case Result::stub_library:
      throw UserError({.cause = "this machine has no NVIDIA driver, only the toolkit's stub",
                       .cure = "install it, or use a machine that has an NVIDIA GPU"});
    case Result::no_binary_for_gpu:
    case Result::invalid_ptx:
      throw DeviceFault({.cause = cause, .cure = "compile the model with this GPU's -arch"});
    case Result::invalid_image:
    case Result::unsupported_ptx_version:
      throw UserError(
          {.cause = cause,
           .cure = "upgrade the driver, or compile with an NVRTC that is no newer than it"});
    default: throw UserError({.cause = cause, .cure = "check the driver with nvidia-smi"});
  }
}

int device_at(int ordinal) {
  int device = 0;
  check(api().get_device(&device, ordinal), "find the GPU");
  return device;
}

// Making one takes a good part of a second, so it is kept until the process ends.
Handle context_of(int ordinal) {
  static std::mutex mutex;
  static std::map<int, Handle> contexts;
  const std::scoped_lock lock(mutex);
  Handle& context = contexts[ordinal];
  if (!context) check(api().retain_context(&context, device_at(ordinal)), "open the GPU");
  return context;
}

// Makes a context this thread's for a while, and leaves the caller's own as it was.
class Visit {
 public:
  explicit Visit(Handle context) : entry_(api().push_context(context)) {}
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;
  ~Visit() {
    Handle left = nullptr;
    if (entry_ == Result::success) api().pop_context(&left);
  }

  Result entry() const { return entry_; }

 private:
  Result entry_;
};

// After a fault, and while the process ends, letting go fails. Nothing can be done about that.
using Owned = std::shared_ptr<void>;

class Context {
 public:
  explicit Context(int ordinal) : handle_(context_of(ordinal)) {}

  template <class Function, class... Arguments>
  Result attempt(Function function, Arguments... arguments) const {
    const Visit visit(handle_);
    return visit.entry() == Result::success ? function(arguments...) : visit.entry();
  }

  template <class Function, class... Arguments>
  void call(std::string_view doing, Function function, Arguments... arguments) const {
    check(attempt(function, arguments...), doing);
  }

  Owned own(Handle handle, Result (*destroy)(Handle)) const {
    return {handle, [context = *this, destroy](Handle old) { context.attempt(destroy, old); }};
  }

  template <class Create, class... Arguments>
  Owned make(std::string_view doing, Create create, Result (*destroy)(Handle),
             Arguments... arguments) const {
    Handle handle = nullptr;
    call(doing, create, &handle, arguments...);
    return own(handle, destroy);
  }

 private:
  Handle handle_;
};

Pointer on_gpu(const void* address) { return reinterpret_cast<Pointer>(address); }

class CudaDriver : public Driver {
 public:
  CudaDriver(std::span<const abi::Routine> routines, int ordinal)
      : description_(list_cuda_gpus().at(ordinal)),
        context_(ordinal),
        stream_(context_.make("make a stream", api().create_stream, api().destroy_stream, 0U)),
        routines_(routines) {
    for (const abi::Routine& routine : routines) functions_.push_back(load(routine));
  }

  ~CudaDriver() override { context_.attempt(api().await_stream, stream_.get()); }

  const GpuDescription& description() const override { return description_; }

  Memory allocate(int64_t bytes) override {
    Pointer address = 0;
    context_.call(fmt::format("allocate {} bytes", bytes), api().allocate, &address, bytes);
    return {reinterpret_cast<std::byte*>(address),  // NOLINT(performance-no-int-to-ptr)
            [context = context_](std::byte* old) { context.attempt(api().free, on_gpu(old)); }};
  }

  void upload(void* to, const void* from, int64_t bytes) override {
    context_.call("copy to the GPU", api().upload, on_gpu(to), from, bytes, stream_.get());
  }

  void download(void* to, const void* from, int64_t bytes) override {
    context_.call("copy from the GPU", api().download, to, on_gpu(from), bytes, stream_.get());
  }

  void copy(void* to, const void* from, int64_t bytes) override {
    context_.call("copy on the GPU", api().copy, on_gpu(to), on_gpu(from), bytes, stream_.get());
  }

  void clear(void* place, int64_t bytes) override {
    context_.call("clear memory", api().fill, on_gpu(place), 0, bytes, stream_.get());
  }

  std::unique_ptr<Batch> prepare(std::vector<Launch> launches, bool repeats) override {
    return std::make_unique<Launches>(*this, std::move(launches), repeats);
  }

  void finish() override { context_.call("run the model", api().await_stream, stream_.get()); }

 private:
  // A graph if they repeat, and otherwise a call for each.
  class Launches : public Batch {
   public:
    Launches(CudaDriver& driver, std::vector<Launch> launches, bool repeats)
        : driver_(driver), context_(driver.context_), launches_(std::move(launches)) {
      if (!repeats || launches_.empty()) return;
      const Owned graph =
          context_.make("make a graph", api().create_graph, api().destroy_graph, 0U);
      Handle last = nullptr;
      for_each_node([&](const KernelNode& node) {
        Handle before = std::exchange(last, nullptr);
        context_.call("add to a graph", api().add_node, &last, graph.get(),
                      before ? &before : nullptr, before ? 1 : 0, &node);
      });
      instance_ = context_.make("prepare a graph", api().instantiate, api().destroy_instance,
                                graph.get(), 0);
    }

    void start() override {
      Handle stream = driver_.stream_.get();
      if (instance_)
        return context_.call("launch a graph", api().launch_instance, instance_.get(), stream);
      for_each_node([&](const KernelNode& node) {
        context_.call("launch a kernel", api().launch, node.function, node.blocks[0], 1, 1,
                      node.threads[0], 1, 1, node.shared_bytes, stream, node.parameters, nullptr);
      });
    }

    double time() override {
      std::array<Owned, 2> events;
      for (Owned& event : events)
        event = context_.make("make an event", api().create_event, api().destroy_event, 0U);
      context_.call("record an event", api().record_event, events[0].get(), driver_.stream_.get());
      start();
      context_.call("record an event", api().record_event, events[1].get(), driver_.stream_.get());
      driver_.finish();
      float ms = 0;
      context_.call("read its clock", api().elapsed_ms, &ms, events[0].get(), events[1].get());
      return ms;
    }

   private:
    // The driver copies the parameters before it returns.
    template <class Use>
    void for_each_node(const Use& use) {
      for (Launch& launch : launches_) {
        std::vector<void*> parameters;
        for (void*& buffer : launch.buffers) parameters.push_back(static_cast<void*>(&buffer));
        for (int64_t& symbol : launch.symbols) parameters.push_back(&symbol);
        const abi::Routine& routine = driver_.routines_[launch.routine];
        use(KernelNode{driver_.functions_[launch.routine],
                       {static_cast<unsigned>(launch.blocks), 1, 1},
                       {static_cast<unsigned>(routine.threads), 1, 1},
                       static_cast<unsigned>(routine.shared_bytes),
                       parameters.data(),
                       nullptr});
      }
    }

    CudaDriver& driver_;
    Context context_;
    std::vector<Launch> launches_;
    Owned instance_;
  };

  Handle load(const abi::Routine& routine) {
    require_room(routine, description_);
    Owned& module = modules_[routine.code];
    if (!module) {
      const CudaCode code = CudaCode::in({routine.code, static_cast<size_t>(routine.code_bytes)});
      Handle handle = nullptr;
      Result result = context_.attempt(api().load_module, &handle, routine.code);
      if (result == Result::no_binary_for_gpu)
        result = context_.attempt(api().load_module, &handle, routine.code + code.cubin.size());
      check(result, "load the model's code");
      module = context_.own(handle, api().unload_module);
    }
    Handle function = nullptr;
    context_.call("find a kernel", api().find_function, &function, module.get(), routine.name);
    // A kernel gets more than this only if it asks.
    if (routine.shared_bytes > 48 << 10)
      context_.call("reserve shared memory", api().set_function, function,
                    most_dynamic_shared_bytes, static_cast<int>(routine.shared_bytes));
    return function;
  }

  GpuDescription description_;
  Context context_;
  Owned stream_;
  std::span<const abi::Routine> routines_;
  std::map<const char*, Owned> modules_;  // By their code.
  std::vector<Handle> functions_;
};

GpuDescription describe(int device) {
  const auto attribute = [&](DeviceAttribute which) -> int64_t {
    int value = 0;
    check(api().device_attribute(&value, which, device), "describe the GPU");
    return value;
  };
  std::array<char, 256> name{};
  check(api().device_name(name.data(), name.size() - 1, device), "name the GPU");
  return {.api = GpuApi::cuda,
          .name = name.data(),
          .arch = 10 * attribute(DeviceAttribute::major) + attribute(DeviceAttribute::minor),
          .multiprocessors = attribute(DeviceAttribute::multiprocessors),
          .block_threads = attribute(DeviceAttribute::block_threads),
          .shared_bytes = std::max(attribute(DeviceAttribute::shared_bytes),
                                   attribute(DeviceAttribute::shared_bytes_on_request)),
          .cache_bytes = attribute(DeviceAttribute::l2_bytes)};
}

}  // namespace
}  // namespace burnish::gpu::cuda

namespace burnish::gpu {

std::vector<GpuDescription> list_cuda_gpus() {
  using cuda::api;
  int count = 0;
  cuda::check(api().init(0), "start");
  cuda::check(api().device_count(&count), "count the GPUs");
  if (count == 0) cuda::check(cuda::Result::no_device, "");
  std::vector<GpuDescription> gpus;
  for (int ordinal = 0; ordinal < count; ++ordinal)
    gpus.push_back(cuda::describe(cuda::device_at(ordinal)));
  return gpus;
}

std::unique_ptr<Driver> open_cuda(std::span<const abi::Routine> routines, int device_id) {
  return std::make_unique<cuda::CudaDriver>(routines, device_id);
}

}  // namespace burnish::gpu
