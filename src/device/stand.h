// The test stand: it holds one module at a time, and calls it as a whole model would.
//
// Every module gets the same memory for its outputs and scratch, on huge pages as a model's arena
// is. So no candidate owes its time to where its buffers happened to fall.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "device/protocol.h"
#include "runtime/engine.h"
#include "runtime/thread_pool.h"
#include "support/pages.h"

namespace burnish {

class Stand {
 public:
  using Bytes = std::span<std::byte>;

  // The arguments outlive the calls. Ones that do not fit the module are a Failure.
  void mount(const abi::Module& module, Bytes weights, std::span<const Bytes> inputs, int threads);

  // Calls the module once, with its outputs and scratch `unwritten`. A write just past the end of
  // an output is a Failure.
  void run();

  const std::vector<Bytes>& outputs() const { return outputs_; }

  // Times calls whose activations are warm, and whose weights are as far away as the rest of the
  // model would push them.
  protocol::Sample sample(const protocol::Sampling& sampling);

  // Lets go of what accelerators hold of earlier modules and weights. Call it before one is freed.
  void forget() { engines_.clear(); }

 private:
  Engine* engine();  // Null, unless the module has an accelerator.
  Invocation invocation() const;
  void lay_out_memory();
  std::vector<std::byte*> copy_weights(int64_t total_bytes);

  const abi::Module* module_ = nullptr;
  std::unique_ptr<ThreadPool> pool_;
  Bytes weights_;
  std::vector<int64_t> symbols_;
  std::vector<void*> args_;
  std::vector<Bytes> outputs_;
  Pages memory_;
  uint64_t used_bytes_ = 0;
  Pages copies_;
  std::vector<Invocation::Port> ports_;
  int64_t arena_bytes_ = 0;
  int64_t scratch_bytes_ = 0;
  // By module and weights. Jobs take turns, and loading one onto an accelerator is slow.
  std::map<std::pair<const void*, const void*>, std::unique_ptr<Engine>> engines_;
};

}  // namespace burnish
