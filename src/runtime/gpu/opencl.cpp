// OpenCL's buffers have no addresses, and the host program computes with addresses. So each buffer
// gets a range of made-up ones, and a kernel takes a buffer and an offset for each of its pointers.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "runtime/gpu/driver.h"
#include "runtime/gpu/opencl_api.h"
#include "support/text.h"

namespace burnish::gpu::opencl {
namespace {

using Owned = std::shared_ptr<void>;

const Api& api() {
  static const Api loaded;
  return loaded;
}

void check(Status status, std::string_view doing) {
  if (status == 0) return;
  const std::string cause = fmt::format("OpenCL could not {} (error {})", doing, status);
  if (status == allocation_failure || status == out_of_host_memory || status == invalid_buffer_size)
    throw OutOfMemory(
        {.cause = cause, .cure = "free some of the GPU's memory, or use smaller inputs"});
  // These are how drivers report a kernel that went astray.
  if (status == out_of_resources || status == failed_event || status == invalid_queue ||
      status <= -9999)
    throw DeviceFault({.cause = cause, .cure = "a kernel failed, so start the program again"});
  throw UserError({.cause = cause, .cure = "check the driver with clinfo"});
}

template <class Create, class... Arguments>
Owned make(std::string_view doing, Create create, Api::Release release, Arguments... arguments) {
  Status status = 0;
  Handle handle = create(arguments..., &status);
  check(status, doing);
  return {handle, release};
}

// Zero, if there is no answer.
template <class Value, class Ask, class... Subject>
Value ask(Ask function, Subject... subject) {
  Value value{};
  return function(subject..., sizeof value, &value, nullptr) == 0 ? value : Value();
}

template <class Ask, class... Subject>
std::string ask_for_text(Ask function, Subject... subject) {
  size_t length = 0;
  function(subject..., 0, nullptr, &length);
  std::string text(length, '\0');
  function(subject..., length, text.data(), nullptr);
  return text.substr(0, text.find('\0'));
}

template <class List, class... Arguments>
std::vector<Handle> list(List function, Arguments... arguments) {
  uint32_t count = 0;
  if (function(arguments..., 0, nullptr, &count) != 0 || count == 0) return {};
  std::vector<Handle> handles(count);
  check(function(arguments..., count, handles.data(), nullptr), "list its devices");
  return handles;
}

const std::vector<Handle>& devices() {
  static const std::vector<Handle> found = [] {
    std::vector<Handle> all;
    for (Handle platform : list(api().platforms))
      for (Handle device : list(api().devices, platform, all_types)) all.push_back(device);
    if (all.empty())
      throw UserError(
          {.cause = "OpenCL finds no device",
           .cure =
               "install the GPU's OpenCL driver, or Debian's pocl-opencl-icd to run on the CPU"});
    std::ranges::stable_sort(all, {}, [](Handle device) {
      return (ask<uint64_t>(api().ask_device, device, device_type) & gpu_type) == 0;
    });
    return all;
  }();
  return found;
}

GpuDescription describe(Handle device) {
  const auto wide = [&](Query query) { return ask<int64_t>(api().ask_device, device, query); };
  return {
      .api = GpuApi::opencl,
      .name = ask_for_text(api().ask_device, device, device_name),
      .multiprocessors = ask<uint32_t>(api().ask_device, device, compute_units),
      .block_threads = static_cast<int64_t>(ask<size_t>(api().ask_device, device, most_group_size)),
      .shared_bytes = wide(local_size),
      .cache_bytes = wide(global_cache_size),
      .has_float64 = wide(float64_config) != 0};
}

// One for each device, until the process ends, so that sessions can share their weights.
class Context {
 public:
  struct Place {
    Handle buffer;
    uint64_t offset;
  };

  static Context& of(Handle device) {
    static std::mutex mutex;
    static auto& contexts = *new std::map<Handle, Context>;
    const std::scoped_lock lock(mutex);
    return contexts.try_emplace(device, device).first->second;
  }

  explicit Context(Handle device) {
    Status status = 0;
    handle_ = api().create_context(nullptr, 1, &device, nullptr, nullptr, &status);
    check(status, "open the device");
  }

  Handle handle() const { return handle_; }

  Memory allocate(int64_t bytes) {
    constexpr uintptr_t page = 4096;
    Owned buffer = make(fmt::format("allocate {} bytes", bytes), api().create_buffer,
                        api().release_buffer, handle_, read_write, bytes, nullptr);
    const uintptr_t length = (bytes / page + 1) * page;
    const std::scoped_lock lock(mutex_);
    uintptr_t start = page;
    for (auto next = ranges_.begin(); next != ranges_.end() && next->first - start < length; ++next)
      start = next->first + next->second.length;
    ranges_.emplace(start, Range{length, std::move(buffer)});
    return {reinterpret_cast<std::byte*>(start),  // NOLINT(performance-no-int-to-ptr)
            [this, start](std::byte* /*first*/) {
              const std::scoped_lock again(mutex_);
              ranges_.erase(start);
            }};
  }

  Place find(const void* address) {
    const auto number = reinterpret_cast<uintptr_t>(address);
    const std::scoped_lock lock(mutex_);
    const auto after = ranges_.upper_bound(number);
    if (after == ranges_.begin()) return {nullptr, 0};
    return {std::prev(after)->second.buffer.get(), number - std::prev(after)->first};
  }

 private:
  struct Range {
    uintptr_t length;
    Owned buffer;
  };

  Handle handle_;
  std::mutex mutex_;
  std::map<uintptr_t, Range> ranges_;
};

class OpenclDriver : public Driver {
 public:
  OpenclDriver(std::span<const abi::Routine> routines, Handle device)
      : description_(describe(device)),
        context_(Context::of(device)),
        queue_(make("make a queue", api().create_queue, api().release_queue, context_.handle(),
                    device, with_profiling)),
        routines_(routines) {
    if (routines.empty()) return;
    const Owned program = build(device);
    for (const abi::Routine& routine : routines) {
      kernels_.push_back(make("find a kernel", api().create_kernel, api().release_kernel,
                              program.get(), routine.name));
      // One that needs many registers gets fewer threads than the device's most.
      GpuDescription limits = description_;
      limits.block_threads = static_cast<int64_t>(
          ask<size_t>(api().ask_kernel, kernels_.back().get(), device, kernel_group_size));
      require_room(routine, limits);
    }
  }

  ~OpenclDriver() override { api().finish(queue_.get()); }

  const GpuDescription& description() const override { return description_; }
  Memory allocate(int64_t bytes) override { return context_.allocate(bytes); }

  void upload(void* to, const void* from, int64_t bytes) override {
    const auto [buffer, offset] = context_.find(to);
    enqueue("copy to the device", api().write, buffer, 0, offset, bytes, from);
  }

  void download(void* to, const void* from, int64_t bytes) override {
    const auto [buffer, offset] = context_.find(from);
    enqueue("copy from the device", api().read, buffer, 0, offset, bytes, to);
  }

  void copy(void* to, const void* from, int64_t bytes) override {
    const Context::Place source = context_.find(from), place = context_.find(to);
    enqueue("copy on the device", api().copy, source.buffer, place.buffer, source.offset,
            place.offset, bytes);
  }

  void clear(void* place, int64_t bytes) override {
    const auto [buffer, offset] = context_.find(place);
    const char zero = 0;
    enqueue("clear memory", api().fill, buffer, &zero, 1, offset, bytes);
  }

  std::unique_ptr<Batch> prepare(std::vector<Launch> launches, bool /*repeats*/) override {
    return std::make_unique<Launches>(*this, std::move(launches));
  }

  void finish() override { check(api().finish(queue_.get()), "run the model"); }

 private:
  class Launches : public Batch {
   public:
    Launches(OpenclDriver& driver, std::vector<Launch> launches)
        : driver_(driver), launches_(std::move(launches)) {}

    void start() override {
      for (const Launch& launch : launches_) driver_.launch(launch, nullptr);
    }

    double time() override {
      std::vector<Owned> events;
      for (const Launch& launch : launches_) {
        Handle event = nullptr;
        driver_.launch(launch, &event);
        events.emplace_back(event, api().release_event);
      }
      driver_.finish();
      if (events.empty()) return 0;
      return 1e-6 *
             static_cast<double>(ask<uint64_t>(api().ask_event, events.back().get(), ended_ns) -
                                 ask<uint64_t>(api().ask_event, events[0].get(), started_ns));
    }

   private:
    OpenclDriver& driver_;
    std::vector<Launch> launches_;
  };

  // Starting the driver's compiler costs more than most kernels do, so they make one program.
  Owned build(Handle device) const {
    std::vector<const char*> sources;
    for (const abi::Routine& routine : routines_)
      if (sources.empty() || sources.back() != routine.code) sources.push_back(routine.code);
    Owned program = make("read the kernels", api().create_program, api().release_program,
                         context_.handle(), sources.size(), sources.data(), nullptr);
    const bool is_exact =
        (ask<uint64_t>(api().ask_device, device, float32_config) & rounds_division) != 0;
    const char* options = is_exact ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w";
    if (api().build(program.get(), 1, &device, options, nullptr, nullptr) == 0) return program;
    const std::string log = ask_for_text(api().ask_build, program.get(), device, build_log);
    throw DeviceFault(
        {.cause = fmt::format("the OpenCL driver of {} cannot compile the kernels ({})",
                              quote(description_.name), printable(log.substr(0, 400))),
         .cure = "compile the model for this device"});
  }

  template <class Command, class... Arguments>
  void enqueue(std::string_view doing, Command command, Arguments... arguments) {
    check(command(queue_.get(), arguments..., 0, nullptr, nullptr), doing);
  }

  void launch(const Launch& launch, Handle* event) {
    Handle kernel = kernels_[launch.routine].get();
    uint32_t position = 0;
    const auto pass = [&](const auto& value) {
      check(api().set_argument(kernel, position++, sizeof value, static_cast<const void*>(&value)),
            "pass an argument");
    };
    for (void* address : launch.buffers) {
      const auto [buffer, offset] = context_.find(address);
      pass(buffer);
      pass(offset);
    }
    for (const int64_t symbol : launch.symbols) pass(symbol);
    const auto threads = static_cast<size_t>(routines_[launch.routine].threads),
               all = threads * static_cast<size_t>(launch.blocks);
    check(api().launch(queue_.get(), kernel, 1, nullptr, &all, &threads, 0, nullptr, event),
          "launch a kernel");
  }

  GpuDescription description_;
  Context& context_;
  Owned queue_;
  std::span<const abi::Routine> routines_;
  std::vector<Owned> kernels_;
};

}  // namespace
}  // namespace burnish::gpu::opencl

namespace burnish::gpu {

std::vector<GpuDescription> list_opencl_gpus() {
  std::vector<GpuDescription> gpus;
  for (opencl::Handle device : opencl::devices()) gpus.push_back(opencl::describe(device));
  return gpus;
}

std::unique_ptr<Driver> open_opencl(std::span<const abi::Routine> routines, int device_id) {
  return std::make_unique<opencl::OpenclDriver>(routines, opencl::devices().at(device_id));
}

}  // namespace burnish::gpu
