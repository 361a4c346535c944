#include "runtime/session.h"

#include <fmt/format.h>

#include <string>
#include <utility>

#include "runtime/clock_barrier.h"
#include "runtime/gpu/description.h"
#include "runtime/library.h"
#include "support/error.h"
#include "support/text.h"

namespace burnish {
namespace {

UserError input_error(std::string_view name, std::string cause, std::string cure) {
  return UserError(
      {.where = "input " + quote(name), .cause = std::move(cause), .cure = std::move(cure)});
}

UserError output_error(std::string_view name, std::string cause, std::string cure) {
  return UserError(
      {.where = "output " + quote(name), .cause = std::move(cause), .cure = std::move(cure)});
}

void require_shape(const abi::Tensor& output, const Tensor& destination,
                   const std::vector<int64_t>& shape) {
  if (destination.shape() != shape)
    throw output_error(output.name,
                       fmt::format("its shape is {}, but the memory that was set for it has {}",
                                   format_shape(shape), format_shape(destination.shape())),
                       "set memory of that shape, or none");
}

bool fits(const std::vector<int64_t>& shape, const abi::Tensor& input) {
  return std::ranges::equal(
      shape, std::span(input.shape, input.rank),
      [](int64_t given, int64_t wanted) { return wanted < 0 || given == wanted; });
}

// The size that the inputs give each symbol.
std::vector<int64_t> bind_symbols(const abi::Module& module,
                                  const std::vector<std::optional<Tensor>>& inputs) {
  std::vector<int64_t> sizes(module.symbol_count);
  std::vector<const char*> bound_by(module.symbol_count);
  for (int64_t i = 0; i < module.input_count; ++i) {
    const abi::Tensor& input = module.inputs[i];
    if (!inputs[i])
      throw input_error(
          input.name, "it has no value",
          fmt::format("give it a {} array of shape {}", to_string(static_cast<DType>(input.dtype)),
                      format_input_shape(module, input)));
    for (int64_t axis = 0; axis < input.rank; ++axis) {
      if (input.shape[axis] >= 0) continue;
      const int64_t symbol = -1 - input.shape[axis];
      const int64_t size = inputs[i]->shape()[axis];
      const std::string claim =
          fmt::format("its dimension {} is {}", quote(module.symbols[symbol].name), size);
      const abi::Symbol& limits = module.symbols[symbol];
      if (size < limits.least || size > limits.most)
        throw input_error(input.name, claim,
                          fmt::format("give from {} to {}", limits.least, limits.most));
      if (bound_by[symbol] != nullptr && sizes[symbol] != size)
        throw input_error(input.name,
                          fmt::format("{}, but input {} makes it {}", claim,
                                      quote(bound_by[symbol]), sizes[symbol]),
                          "give it one size everywhere");
      sizes[symbol] = size;
      bound_by[symbol] = input.name;
    }
  }
  return sizes;
}

// What Module::resolve writes.
std::vector<int64_t> resolve_sizes(const abi::Module& module, const std::vector<int64_t>& symbols) {
  int64_t count = abi::first_dim;
  for (const abi::Tensor& output : outputs_of(module)) count += output.rank;
  std::vector<int64_t> sizes(count);
  module.resolve(symbols.data(), sizes.data());
  if (sizes[abi::broken_requirement] < 0) return sizes;

  std::string values;
  for (int64_t i = 0; i < module.symbol_count; ++i)
    values +=
        fmt::format("{}{}={}", i > 0 ? ", " : "", printable(module.symbols[i].name), symbols[i]);
  throw UserError({.where = values,
                   .cause = printable(module.requirements[sizes[abi::broken_requirement]]),
                   .cure = "give inputs of another size"});
}

}  // namespace

Session::Session(const abi::Module& module, ThreadPool& pool)
    : module_(module),
      pool_(pool),
      inputs_(module.input_count),
      destinations_(module.output_count),
      slots_(module, outputs_),
      args_(abi::first_tensor_arg + module.input_count + module.output_count),
      ports_(module.input_count + module.output_count) {
  args_[abi::caller_arg] = static_cast<abi::Caller*>(&slots_);
  set_weights(module.weights);
}

void Session::set_device(int device_id) {
  if (device_id == device_id_) return;
  if (!parse_gpu_api(accelerator_of(module_)))
    throw UserError(
        {.cause = fmt::format("there is no device {}, as the model is not for a GPU", device_id),
         .cure = "leave the device out, or compile the model for cuda or opencl"});
  engine_ = open_engine(module_, device_id);
  device_id_ = device_id;
}

void Session::set_input(std::string_view name, Tensor tensor) {
  set_input(find_port(inputs_of(module_), name, "input"), std::move(tensor));
}

void Session::set_input(int64_t index, Tensor tensor, bool is_on_device) {
  ensure(index >= 0 && index < module_.input_count, "the module has an input of that number");
  const abi::Tensor& input = module_.inputs[index];
  const auto dtype = static_cast<DType>(input.dtype);
  if (tensor.dtype() != dtype)
    throw input_error(input.name,
                      fmt::format("it is {}, but the model takes {}", to_string(tensor.dtype()),
                                  to_string(dtype)),
                      fmt::format("convert it, as with array.astype('{}')", to_string(dtype)));
  if (!fits(tensor.shape(), input))
    throw input_error(input.name,
                      fmt::format("its shape is {}, but the model takes {}",
                                  format_shape(tensor.shape()), format_input_shape(module_, input)),
                      "reshape it, or compile the model with other --input-shapes");

  for (size_t i = 0; i < outputs_.size(); ++i)
    if (are_own_[i] && tensor.overlaps(outputs_[i])) tensor = tensor.clone();
  if (!inputs_[index] || inputs_[index]->shape() != tensor.shape()) prepared_threads_ = 0;
  args_[abi::first_tensor_arg + index] = tensor.bytes().data();
  ports_[index] = {std::ssize(tensor.bytes()), is_on_device};
  inputs_[index] = std::move(tensor);
}

void Session::set_output(int64_t index, std::optional<Tensor> tensor, bool is_on_device) {
  const abi::Tensor& output = outputs_of(module_)[index];
  const auto dtype = static_cast<DType>(output.dtype);
  if (tensor && (tensor->dtype() != dtype || !fits(tensor->shape(), output)))
    throw output_error(output.name,
                       fmt::format("it is {}{}, but the memory for it is {}{}", to_string(dtype),
                                   format_output_shape(output), to_string(tensor->dtype()),
                                   format_shape(tensor->shape())),
                       "give memory of the output's type and shape");
  for (size_t i = 0; tensor && i < outputs_.size(); ++i)
    if (are_own_[i] && tensor->overlaps(outputs_[i]))
      throw output_error(output.name, "the memory for it is the session's own",
                         "give memory of yours");
  ports_[module_.input_count + index].is_on_device = tensor && is_on_device;
  destinations_[index] = std::move(tensor);
  prepared_threads_ = 0;
}

void Session::set_weights(const void* weights) {
  ensure(reinterpret_cast<uintptr_t>(weights) % abi::alignment_bytes == 0, "weights are aligned");
  args_[abi::weights_arg] = const_cast<void*>(weights);
}

void Session::prepare() {
  ensure(args_[abi::weights_arg] != nullptr || module_.weights_bytes == 0,
         "a module without weights of its own is given them");
  if (!engine_) engine_ = open_engine(module_, device_id_);
  if (prepared_threads_ == pool_.threads()) return;
  prepared_threads_ = 0;
  symbols_ = bind_symbols(module_, inputs_);
  const std::vector<int64_t> sizes = resolve_sizes(module_, symbols_);

  constexpr int64_t unit = abi::alignment_bytes;
  arena_bytes_ = (sizes[abi::arena_bytes] + unit - 1) / unit * unit;
  scratch_bytes_ = sizes[abi::scratch_bytes];
  const uint64_t workspace_bytes = arena_bytes_ + scratch_bytes_ * pool_.threads();
  if (workspace_.size() < workspace_bytes) workspace_ = Pages(workspace_bytes);
  args_[abi::arena_arg] = workspace_.data();
  args_[abi::scratch_arg] = workspace_.data() + arena_bytes_;
  args_[abi::symbols_arg] = symbols_.data();

  place_outputs(std::span(sizes).subspan(abi::first_dim));
  prepared_threads_ = pool_.threads();
}

void Session::place_outputs(std::span<const int64_t> dims) {
  outputs_.clear();
  are_own_.assign(module_.output_count, true);
  for (int64_t i = 0; i < module_.output_count; ++i) {
    const abi::Tensor& output = module_.outputs[i];
    std::vector shape(dims.begin(), dims.begin() + output.rank);
    dims = dims.subspan(output.rank);
    are_own_[i] = !destinations_[i] || std::ranges::count(shape, -1) > 0;
    std::ranges::replace(shape, -1, 0);  // Until the run delivers it.
    if (!are_own_[i]) require_shape(output, *destinations_[i], shape);
    outputs_.push_back(are_own_[i] ? Tensor(static_cast<DType>(output.dtype), std::move(shape))
                                   : *destinations_[i]);
    args_[abi::first_tensor_arg + module_.input_count + i] = outputs_.back().bytes().data();
    Invocation::Port& port = ports_[module_.input_count + i];
    port.bytes = std::ssize(outputs_.back().bytes());
    if (port.is_on_device && are_own_[i])
      throw output_error(output.name, "its shape depends on the data, so it comes back to the host",
                         "set memory on the host for it, or none");
  }
}

// Kernels take it that nothing else lies where they write.
void Session::require_apart() const {
  for (const std::optional<Tensor>& destination : destinations_) {
    const auto overlaps = [&](const std::optional<Tensor>& other) {
      return &other != &destination && other && other->overlaps(*destination);
    };
    if (destination &&
        (std::ranges::any_of(inputs_, overlaps) || std::ranges::any_of(destinations_, overlaps)))
      throw output_error(module_.outputs[&destination - destinations_.data()].name,
                         "the memory for it overlaps an input or another output",
                         "give it memory of its own");
  }
}

Invocation Session::invocation() const {
  return {args_, ports_, arena_bytes_, scratch_bytes_, &pool_};
}

template <class Work>
void Session::run_with(const Work& work) {
  has_outputs_ = false;
  prepare();
  require_apart();
  work();
  slots_.check_run();
  // What was delivered has no place until the run has sized it.
  for (int64_t i = 0; i < module_.output_count; ++i) {
    if (!destinations_[i] || !are_own_[i]) continue;
    require_shape(module_.outputs[i], *destinations_[i], outputs_[i].shape());
    std::ranges::copy(outputs_[i].bytes(), destinations_[i]->bytes().begin());
  }
  has_outputs_ = true;
}

void Session::run() {
  run_with([&] {
    if (engine_)
      engine_->run(invocation());
    else
      pool_.run(module_.entry, args_.data(), pool_.barrier());
  });
}

std::vector<double> Session::profile() {
  std::vector<double> steps_ms;
  run_with([&] {
    if (engine_) {
      steps_ms = engine_->profile(invocation());
      return;
    }
    ClockBarrier clock(pool_.barrier(), module_.step_count);
    pool_.run(module_.entry, args_.data(), &clock);
    steps_ms = std::move(clock.steps_ms);
  });
  return steps_ms;
}

std::vector<Activity> Session::activity() const {
  return engine_ ? engine_->activity() : std::vector<Activity>();
}

const std::vector<Tensor>& Session::outputs() const {
  if (!has_outputs_)
    throw UserError({.cause = "the session has no outputs", .cure = "run it successfully first"});
  return outputs_;
}

}  // namespace burnish
