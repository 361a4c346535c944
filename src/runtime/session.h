// A module with all that it needs to run: inputs, outputs, working memory and threads.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "runtime/abi.h"
#include "runtime/engine.h"
#include "runtime/slots.h"
#include "runtime/thread_pool.h"
#include "support/pages.h"
#include "support/tensor.h"

namespace burnish {

// The module and the pool outlive the session. Sessions may share both.
class Session {
 public:
  Session(const abi::Module& module, ThreadPool& pool);

  // Which of the machine's accelerators of the module's kind to use. The first, by default.
  void set_device(int device_id);

  // Shares the tensor's elements, unless they lie in outputs of the session's own. A wrong name,
  // type or shape is a UserError.
  void set_input(std::string_view name, Tensor tensor);
  void set_input(int64_t index, Tensor tensor, bool is_on_device = false);

  // Has runs write into `tensor`, or with none into memory of the session's own.
  void set_output(int64_t index, std::optional<Tensor> tensor, bool is_on_device = false);

  // Uses these Module::weights_bytes, which are aligned and the caller's, in place of the module's
  // own. It costs nothing, so it may change between timed runs.
  void set_weights(const void* weights);

  // A missing input, or sizes that contradict each other or the model, are a UserError. Allocates
  // nothing unless the inputs' shapes have changed.
  void run();

  // Runs once, and returns the milliseconds spent in each of Module::steps.
  std::vector<double> profile();

  // As Engine::activity() gives it.
  std::vector<Activity> activity() const;

  // Those of the last run, which must have succeeded. The next run with the same shapes overwrites
  // their elements.
  const std::vector<Tensor>& outputs() const;
  // Nothing, if it lies on the host.
  std::optional<int> device_of_output(int64_t index) const {
    return ports_[module_.input_count + index].is_on_device ? std::optional(device_id_)
                                                            : std::nullopt;
  }

 private:
  void prepare();
  void place_outputs(std::span<const int64_t> dims);
  void require_apart() const;
  template <class Work>
  void run_with(const Work& work);
  Invocation invocation() const;

  const abi::Module& module_;
  ThreadPool& pool_;
  std::vector<std::optional<Tensor>> inputs_;
  std::vector<std::optional<Tensor>> destinations_;  // The caller's memory for each output.
  std::vector<Tensor> outputs_;
  std::vector<bool> are_own_;  // Of each of `outputs_`.
  Slots slots_;
  std::vector<int64_t> symbols_;
  Pages workspace_;  // The arena, and then every thread's scratch.
  std::vector<void*> args_;
  std::vector<Invocation::Port> ports_;
  int64_t arena_bytes_ = 0;
  int64_t scratch_bytes_ = 0;
  int device_id_ = 0;
  std::unique_ptr<Engine> engine_;  // From the first run on, if the module has an accelerator.
  int prepared_threads_ = 0;        // None, after a change of shapes or of destinations.
  bool has_outputs_ = false;
};

}  // namespace burnish
