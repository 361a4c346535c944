// burnish.h: where every exception becomes a status.
#include <burnish.h>
#include <fmt/format.h>

#include <new>

#include "runtime/compiled_model.h"
#include "runtime/dlpack.h"
#include "runtime/gpu/description.h"
#include "runtime/session.h"
#include "runtime/timer.h"
#include "support/cpu.h"

struct BurnishModel {
  std::shared_ptr<const burnish::CompiledModel> compiled;
};

struct BurnishSession {
  void run() {
    session.set_weights(compiled->weights());
    session.run();
  }

  const burnish::abi::Module& module() const { return compiled->module(); }

  std::shared_ptr<const burnish::CompiledModel> compiled;
  burnish::ThreadPool pool{burnish::usable_cores()};
  burnish::Session session{module(), pool};
};

namespace burnish {
namespace {

// Of a fixed size, so that storing it cannot fail, and no destructor keeps the library loaded.
thread_local std::array<char, 2048> last_message{};

BurnishStatus fail(BurnishStatus status, std::string_view message) {
  last_message[message.copy(last_message.data(), last_message.size() - 1)] = '\0';
  return status;
}

template <class Work>
BurnishStatus guard(const Work& work) noexcept {
  try {
    work();
    return BURNISH_OK;
  } catch (const OutOfMemory& error) {
    return fail(BURNISH_OUT_OF_MEMORY, error.what());
  } catch (const UserError& error) {
    return fail(BURNISH_ERROR, error.what());
  } catch (const std::bad_alloc&) {
    return fail(BURNISH_OUT_OF_MEMORY, "out of memory; use smaller inputs, or a machine with more");
  } catch (const std::filesystem::filesystem_error& error) {
    return fail(BURNISH_ERROR, error.code() == std::errc::illegal_byte_sequence
                                   ? "the path is not UTF-8"
                                   : error.what());
  } catch (const std::exception& error) {
    return fail(BURNISH_INTERNAL_ERROR, error.what());
  }
}

template <class T>
T& given(T* pointer, const char* name) {
  if (pointer == nullptr) throw UserError({.cause = fmt::format("the {} is NULL", name)});
  return *pointer;
}

// An input or an output, as the caller names it.
struct Key {
  int index;
  const char* name = nullptr;

  int64_t among(std::span<const abi::Tensor> ports, const char* noun) const {
    if (name != nullptr) return find_port(ports, name, noun);
    if (index >= 0 && index < std::ssize(ports)) return index;
    throw UserError({.cause = fmt::format("the model has no {} {}", noun, index),
                     .cure = fmt::format("it has {}, numbered from 0", ports.size())});
  }
};

Key named(const char* name) { return {0, &given(name, "name")}; }

Tensor tensor_for(const BurnishSession& session, const abi::Tensor& port, const char* noun,
                  const DLTensor* tensor) {
  try {
    return from_dlpack(given(tensor, "tensor"),
                       accelerator_of(session.module()) == to_string(GpuApi::cuda));
  } catch (const UserError& error) {
    throw error.within(fmt::format("{} {}", noun, quote(port.name)));
  }
}

BurnishPort describe_port(std::span<const abi::Tensor> ports, int index, const char* noun) {
  const abi::Tensor& port = ports[Key{index}.among(ports, noun)];
  return {port.name, to_dlpack(static_cast<DType>(port.dtype)), static_cast<int>(port.rank),
          port.shape};
}

void set_input(BurnishSession* handle, Key key, const DLTensor* tensor) {
  const auto ports = inputs_of(given(handle, "session").module());
  const int64_t index = key.among(ports, "input");
  Tensor elements = tensor_for(*handle, ports[index], "input", tensor);
  handle->session.set_input(index, std::move(elements), is_on_gpu(*tensor));
}

void set_output(BurnishSession* handle, Key key, const DLTensor* tensor) {
  const auto ports = outputs_of(given(handle, "session").module());
  const int64_t index = key.among(ports, "output");
  handle->session.set_output(
      index,
      tensor ? std::optional(tensor_for(*handle, ports[index], "output", tensor)) : std::nullopt,
      tensor && is_on_gpu(*tensor));
}

void get_output(const BurnishSession* handle, Key key, DLTensor* tensor) {
  const int64_t index = key.among(outputs_of(given(handle, "session").module()), "output");
  given(tensor, "tensor") = to_dlpack(handle->session.outputs()[index]);
  if (const std::optional<int> device = handle->session.device_of_output(index))
    tensor->device = {kDLCUDA, *device};
}

}  // namespace
}  // namespace burnish

using burnish::given;
using burnish::guard;

const char* burnish_version() { return BURNISH_VERSION; }

const char* burnish_last_error() { return burnish::last_message.data(); }

BurnishStatus burnish_model_load(const char* path, BurnishModel** model) {
  return guard([&] {
    given(model, "place for the model") = nullptr;
    *model = new BurnishModel{
        std::make_shared<burnish::CompiledModel>(burnish::to_path(&given(path, "path")))};
  });
}

BurnishStatus burnish_model_from_module(const BurnishModule* module, BurnishModel** model) {
  return guard([&] {
    given(model, "place for the model") = nullptr;
    *model = new BurnishModel{std::make_shared<burnish::CompiledModel>(
        given(reinterpret_cast<const burnish::abi::Module*>(module), "module"))};
  });
}

void burnish_model_free(BurnishModel* model) { delete model; }

int burnish_model_input_count(const BurnishModel* model) {
  return model ? static_cast<int>(model->compiled->module().input_count) : 0;
}

int burnish_model_output_count(const BurnishModel* model) {
  return model ? static_cast<int>(model->compiled->module().output_count) : 0;
}

BurnishStatus burnish_model_input(const BurnishModel* model, int index, BurnishPort* port) {
  return guard([&] {
    given(port, "port") = burnish::describe_port(
        burnish::inputs_of(given(model, "model").compiled->module()), index, "input");
  });
}

BurnishStatus burnish_model_output(const BurnishModel* model, int index, BurnishPort* port) {
  return guard([&] {
    given(port, "port") = burnish::describe_port(
        burnish::outputs_of(given(model, "model").compiled->module()), index, "output");
  });
}

BurnishStatus burnish_session_create(const BurnishModel* model, BurnishSession** session) {
  return guard([&] {
    given(session, "place for the session") = nullptr;
    *session = new BurnishSession{given(model, "model").compiled};
  });
}

void burnish_session_free(BurnishSession* session) { delete session; }

BurnishStatus burnish_session_set_threads(BurnishSession* session, int threads) {
  return guard([&] {
    if (threads < 0 || threads > burnish::most_threads)
      throw burnish::UserError({.cause = fmt::format("the number of threads is {}", threads),
                                .cure = fmt::format("give from 0 to {}", burnish::most_threads)});
    given(session, "session").pool.resize(threads == 0 ? burnish::usable_cores() : threads);
  });
}

BurnishStatus burnish_session_set_device(BurnishSession* session, int device_id) {
  return guard([&] { given(session, "session").session.set_device(device_id); });
}

BurnishStatus burnish_session_set_input(BurnishSession* session, int index,
                                        const DLTensor* tensor) {
  return guard([&] { burnish::set_input(session, {index}, tensor); });
}

BurnishStatus burnish_session_set_input_by_name(BurnishSession* session, const char* name,
                                                const DLTensor* tensor) {
  return guard([&] { burnish::set_input(session, burnish::named(name), tensor); });
}

BurnishStatus burnish_session_set_output(BurnishSession* session, int index,
                                         const DLTensor* tensor) {
  return guard([&] { burnish::set_output(session, {index}, tensor); });
}

BurnishStatus burnish_session_set_output_by_name(BurnishSession* session, const char* name,
                                                 const DLTensor* tensor) {
  return guard([&] { burnish::set_output(session, burnish::named(name), tensor); });
}

BurnishStatus burnish_session_run(BurnishSession* session) {
  return guard([&] { given(session, "session").run(); });
}

BurnishStatus burnish_session_get_output(const BurnishSession* session, int index,
                                         DLTensor* tensor) {
  return guard([&] { burnish::get_output(session, {index}, tensor); });
}

BurnishStatus burnish_session_get_output_by_name(const BurnishSession* session, const char* name,
                                                 DLTensor* tensor) {
  return guard([&] { burnish::get_output(session, burnish::named(name), tensor); });
}

BurnishStatus burnish_session_time(BurnishSession* session, int number, int repeat,
                                   BurnishTiming* timing) {
  return guard([&] {
    if (number < 1 || repeat < 1)
      throw burnish::UserError(
          {.cause = fmt::format("number is {} and repeat is {}", number, repeat),
           .cure = "make each at least 1"});
    BurnishTiming& result = given(timing, "timing");
    const burnish::Statistics time = burnish::summarize(burnish::time_calls(
        [&] { given(session, "session").run(); }, {.number = number, .repeat = repeat}));
    result = {time.mean_ms, time.median_ms, time.std_ms, time.min_ms, time.max_ms};
  });
}
