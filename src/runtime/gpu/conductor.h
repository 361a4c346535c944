// Runs a module's host program, and carries out on a GPU what it asks.
#pragma once

#include <chrono>
#include <exception>
#include <optional>

#include "runtime/gpu/driver.h"

namespace burnish::gpu {

// Memory on the GPU that only grows. What it held is lost when it does.
class Space {
 public:
  std::byte* reserve(Driver& driver, int64_t bytes);

 private:
  Memory memory_;
  int64_t bytes_ = 0;
};

// Launches are gathered until the CPU needs a result. Most programs never do, so their launches are
// all that they are, and can be kept.
class Conductor : abi::Caller, abi::Accelerator {
 public:
  Conductor(const abi::Module& module, Driver& driver);
  Conductor(const Conductor&) = delete;
  Conductor& operator=(const Conductor&) = delete;

  // `args` lie on the GPU, but for the symbols, the CPU's scratch memory and the caller. Returns
  // the launches, of which none has run, if the same arguments would always lead to just those.
  // Otherwise it starts them all. With `steps_ms` it always does, and adds each one's time there.
  std::optional<std::vector<Launch>> follow(std::vector<void*> args, void* scratch,
                                            std::vector<double>* steps_ms = nullptr);

 private:
  struct Loan {
    void* address;
    std::vector<std::byte> copy;
    bool is_written;
  };

  // No exception may cross generated code. After one, it is told to stop at the first chance.
  template <class Work>
  void* attempt(const Work& work);
  void flush();
  std::vector<std::byte> fetch(const void* address, int64_t bytes);
  void return_loans(int64_t step);

  const abi::Module& module_;
  Driver& driver_;
  std::vector<Space> spaces_;  // For the slots.
  std::vector<void*> addresses_;

  // Of the run in hand.
  abi::Caller* outer_ = nullptr;
  void* scratch_ = nullptr;
  std::vector<double>* steps_ms_ = nullptr;
  std::vector<Launch> pending_;
  std::vector<Loan> loans_;
  std::chrono::steady_clock::time_point lent_;
  bool is_plain_ = true;
  std::exception_ptr failure_;
};

}  // namespace burnish::gpu
