#include "runtime/slots.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "support/text.h"

namespace burnish {

template <class Work>
void Slots::attempt(abi::Caller* caller, const Work& work) {
  auto& self = *static_cast<Slots*>(caller);
  try {
    work(self);
  } catch (...) {
    self.failure_ = std::current_exception();
  }
}

Slots::Slots(const abi::Module& module, std::vector<Tensor>& outputs)
    : abi::Caller{},
      module_(module),
      outputs_(outputs),
      memory_(module.slot_count),
      addresses_(module.slot_count) {
  slots = addresses_.data();
  reserve = [](abi::Caller* caller, int64_t slot, int64_t bytes) {
    attempt(caller, [&](Slots& self) {
      Pages& memory = self.memory_[slot];
      self.addresses_[slot] = nullptr;
      // Doubling, for a state that grows a little in each iteration of a loop.
      const auto needed = static_cast<uint64_t>(std::max<int64_t>(bytes, 1));
      if (memory.size() < needed) memory = Pages(std::max<uint64_t>(needed, 2 * memory.size()));
      self.addresses_[slot] = memory.data();
    });
  };
  deliver = [](abi::Caller* caller, int64_t number, const void* elements, const int64_t* shape) {
    attempt(caller, [&](Slots& self) {
      const abi::Tensor& output = self.module_.outputs[number];
      const Tensor tensor(static_cast<DType>(output.dtype), {shape, shape + output.rank});
      std::memcpy(tensor.bytes().data(), elements, tensor.bytes().size());
      self.outputs_[number] = tensor;
    });
  };
  refuse = [](abi::Caller* caller, int64_t requirement) {
    attempt(caller, [&](Slots& self) {
      throw UserError(
          {.cause = printable(self.module_.requirements[requirement]), .cure = "check the inputs"});
    });
  };
}

void Slots::check_run() {
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

}  // namespace burnish
