#include "runtime/gpu/conductor.h"

#include <algorithm>
#include <utility>

#include "support/dtype.h"

namespace burnish::gpu {

std::byte* Space::reserve(Driver& driver, int64_t bytes) {
  if (memory_ && bytes <= bytes_) return memory_.get();
  // Some launch may still be using the old. Growing by half serves sizes that creep up.
  if (memory_) driver.finish();
  memory_.reset();
  bytes = std::max({bytes, std::exchange(bytes_, 0) * 3 / 2, abi::alignment_bytes});
  memory_ = driver.allocate(bytes);
  bytes_ = bytes;
  return memory_.get();
}

template <class Work>
void* Conductor::attempt(const Work& work) {
  try {
    return failure_ ? nullptr : work();
  } catch (...) {
    failure_ = std::current_exception();
    return nullptr;
  }
}

Conductor::Conductor(const abi::Module& module, Driver& driver)
    : abi::Caller{},
      abi::Accelerator{},
      module_(module),
      driver_(driver),
      spaces_(module.slot_count),
      addresses_(module.slot_count) {
  slots = addresses_.data();
  accelerator = this;
  reserve = [](abi::Caller* caller, int64_t slot, int64_t bytes) {
    auto& self = *static_cast<Conductor*>(caller);
    self.addresses_[slot] = self.attempt([&] {
      self.flush();
      return self.spaces_[slot].reserve(self.driver_, bytes);
    });
  };
  deliver = [](abi::Caller* caller, int64_t number, const void* elements, const int64_t* shape) {
    auto& self = *static_cast<Conductor*>(caller);
    self.attempt([&] {
      const abi::Tensor& output = self.module_.outputs[number];
      int64_t bytes = size_bytes(static_cast<DType>(output.dtype));
      for (const int64_t dim : std::span(shape, output.rank)) bytes *= dim;
      self.outer_->deliver(self.outer_, number, self.fetch(elements, bytes).data(), shape);
      return nullptr;
    });
  };
  refuse = [](abi::Caller* caller, int64_t requirement) {
    auto& self = *static_cast<Conductor*>(caller);
    self.is_plain_ = false;
    self.outer_->refuse(self.outer_, requirement);
  };
  launch = [](abi::Accelerator* base, int64_t step, int64_t number, int64_t blocks,
              void* const* buffers, const int64_t* symbols) {
    auto& self = *static_cast<Conductor*>(base);
    self.attempt([&] {
      if (blocks > INT32_MAX)
        throw UserError(
            {.cause = "a tensor is too large for the 32-bit indices of the GPU's kernels",
             .cure = "compile the model with --typical sizes that are as large"});
      if (blocks <= 0) return nullptr;
      const abi::Routine& routine = self.module_.routines[number];
      self.pending_.push_back({step,
                               number,
                               blocks,
                               {buffers, buffers + routine.buffer_count},
                               {symbols, symbols + routine.symbol_count}});
      self.pending_.back().buffers.push_back(self.scratch_);
      return nullptr;
    });
  };
  lend = [](abi::Accelerator* base, void* address, int64_t bytes, int64_t is_written) {
    auto& self = *static_cast<Conductor*>(base);
    return self.attempt([&] {
      self.flush();
      if (self.loans_.empty()) self.lent_ = std::chrono::steady_clock::now();
      self.loans_.push_back({address, self.fetch(address, bytes), is_written != 0});
      return self.loans_.back().copy.data();
    });
  };
  take_back = [](abi::Accelerator* base, int64_t step) {
    auto& self = *static_cast<Conductor*>(base);
    self.attempt([&] {
      self.return_loans(step);
      return nullptr;
    });
  };
}

std::optional<std::vector<Launch>> Conductor::follow(std::vector<void*> args, void* scratch,
                                                     std::vector<double>* steps_ms) {
  outer_ = static_cast<abi::Caller*>(
      std::exchange(args[abi::caller_arg], static_cast<abi::Caller*>(this)));
  scratch_ = scratch;
  steps_ms_ = steps_ms;
  is_plain_ = steps_ms == nullptr;
  pending_.clear();
  loans_.clear();
  module_.entry(args.data(), 0, 1, nullptr);
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  if (is_plain_) return std::move(pending_);
  flush();
  return std::nullopt;
}

void Conductor::flush() {
  is_plain_ = false;
  std::vector<Launch> launches = std::exchange(pending_, {});
  if (!steps_ms_) return driver_.prepare(std::move(launches), /*repeats=*/false)->start();
  for (const Launch& one : launches)
    (*steps_ms_)[one.step] += driver_.prepare({one}, /*repeats=*/false)->time();
}

// Its data is never null, which would end the run.
std::vector<std::byte> Conductor::fetch(const void* address, int64_t bytes) {
  flush();
  std::vector<std::byte> copy;
  copy.reserve(std::max<int64_t>(bytes, 1));
  if (bytes <= 0) return copy;
  copy.resize(bytes);
  driver_.download(copy.data(), address, bytes);
  driver_.finish();
  return copy;
}

void Conductor::return_loans(int64_t step) {
  for (const auto& [address, copy, is_written] : loans_)
    if (is_written && !copy.empty()) driver_.upload(address, copy.data(), std::ssize(copy));
  driver_.finish();
  loans_.clear();
  if (steps_ms_ && step != abi::no_step)
    (*steps_ms_)[step] +=
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - lent_).count();
}

}  // namespace burnish::gpu
