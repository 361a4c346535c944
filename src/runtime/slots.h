// The runtime's side of abi::Caller: memory and outputs whose sizes depend on the data.
#pragma once

#include <exception>
#include <vector>

#include "runtime/abi.h"
#include "support/pages.h"
#include "support/tensor.h"

namespace burnish {

class Slots : public abi::Caller {
 public:
  // A run replaces the outputs that it delivers.
  Slots(const abi::Module& module, std::vector<Tensor>& outputs);
  Slots(const Slots&) = delete;
  Slots& operator=(const Slots&) = delete;

  // Throws what ended the last run early, if anything did.
  void check_run();

 private:
  // No exception may cross generated code.
  template <class Work>
  static void attempt(abi::Caller* caller, const Work& work);

  const abi::Module& module_;
  std::vector<Tensor>& outputs_;
  std::vector<Pages> memory_;  // Only grows, so a run of sizes seen before allocates nothing here.
  std::vector<void*> addresses_;
  std::exception_ptr failure_;
};

}  // namespace burnish
