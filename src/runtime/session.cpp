#include "runtime/session.h"

#include <fmt/core.h>

#include <chrono>
#include <string>
#include <utility>

#include "runtime/library.h"
#include "support/error.h"
#include "support/text.h"

namespace burnish {
namespace {

using Clock = std::chrono::steady_clock;

UserError input_error(std::string_view name, std::string cause, std::string cure) {
  return UserError(
      {.where = "input " + quote(name), .cause = std::move(cause), .cure = std::move(cure)});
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

// Charges the time between two meetings to the step that the second ends.
struct ClockBarrier : abi::Barrier {
  ClockBarrier(abi::Barrier* wrapped, int64_t steps)
      : abi::Barrier{&ClockBarrier::meet}, inner(wrapped), steps_ms(steps), last(Clock::now()) {}

  static void meet(abi::Barrier* base, int64_t thread, int64_t step) {
    auto& self = *static_cast<ClockBarrier*>(base);
    self.inner->wait(self.inner, thread, step);
    if (thread != 0 || step == abi::no_step) return;
    const Clock::time_point now = Clock::now();
    self.steps_ms[step] += std::chrono::duration<double, std::milli>(now - self.last).count();
    self.last = now;
  }

  abi::Barrier* inner;
  std::vector<double> steps_ms;
  Clock::time_point last;
};

}  // namespace

Session::Session(const abi::Module& module, ThreadPool& pool)
    : module_(module),
      pool_(pool),
      inputs_(module.input_count),
      slots_(module, outputs_),
      args_(abi::first_tensor_arg + module.input_count + module.output_count) {
  args_[abi::caller_arg] = static_cast<abi::Caller*>(&slots_);
  set_weights(module.weights);
}

void Session::set_input(std::string_view name, Tensor tensor) {
  std::vector<std::string> names;
  for (int64_t i = 0; i < module_.input_count; ++i) {
    if (module_.inputs[i].name == name) {
      set_input(i, std::move(tensor));
      return;
    }
    names.emplace_back(module_.inputs[i].name);
  }
  throw UserError({.cause = fmt::format("the model has no input called {}", quote(name)),
                   .cure = names.empty() ? "it takes none" : "it takes " + quote_all(names)});
}

void Session::set_input(int64_t index, Tensor tensor) {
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

  prepared_ = prepared_ && inputs_[index]->shape() == tensor.shape();
  args_[abi::first_tensor_arg + index] = tensor.bytes().data();
  inputs_[index] = std::move(tensor);
}

void Session::set_weights(const void* weights) {
  ensure(reinterpret_cast<uintptr_t>(weights) % abi::alignment_bytes == 0, "weights are aligned");
  args_[abi::weights_arg] = const_cast<void*>(weights);
}

void Session::prepare() {
  ensure(args_[abi::weights_arg] != nullptr || module_.weights_bytes == 0,
         "a module without weights of its own is given them");
  if (prepared_) return;
  symbols_ = bind_symbols(module_, inputs_);
  const std::vector<int64_t> sizes = resolve_sizes(module_, symbols_);

  constexpr int64_t unit = abi::alignment_bytes;
  const int64_t arena_bytes = (sizes[abi::arena_bytes] + unit - 1) / unit * unit;
  const size_t workspace_bytes = arena_bytes + sizes[abi::scratch_bytes] * pool_.threads();
  if (workspace_.size() < workspace_bytes) workspace_ = Pages(workspace_bytes);
  args_[abi::arena_arg] = workspace_.data();
  args_[abi::scratch_arg] = workspace_.data() + arena_bytes;
  args_[abi::symbols_arg] = symbols_.data();

  outputs_.clear();
  auto dims = sizes.begin() + abi::first_dim;
  auto arg = args_.end() - module_.output_count;
  for (const abi::Tensor& output : outputs_of(module_)) {
    std::vector shape(dims, dims + output.rank);
    std::ranges::replace(shape, -1, 0);  // Until the run delivers it.
    outputs_.emplace_back(static_cast<DType>(output.dtype), std::move(shape));
    *arg++ = outputs_.back().bytes().data();
    dims += output.rank;
  }
  prepared_ = true;
}

void Session::run() {
  prepare();
  pool_.run(module_.entry, args_.data(), pool_.barrier());
  slots_.check_run();
}

std::vector<double> Session::profile() {
  prepare();
  ClockBarrier clock(pool_.barrier(), module_.step_count);
  pool_.run(module_.entry, args_.data(), &clock);
  slots_.check_run();
  return std::move(clock.steps_ms);
}

}  // namespace burnish
