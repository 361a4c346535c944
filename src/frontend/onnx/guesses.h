// A value has one rank, so of an If whose arms give different ranks only one can be compiled.
// PyTorch writes `squeeze` so, on a size that is dynamic. Which arm is meant shows only in the
// nodes that follow, so we guess, and guess again if they do not fit.
#pragma once

#include <functional>
#include <set>
#include <vector>

#include "frontend/onnx/model.h"

namespace burnish::onnx {

class Guesses {
 public:
  // Whether to take this arm of such an If.
  bool takes(const ModelGraph& arm);

  // Runs `work` until it succeeds, with other answers each time. Throws its first error if it never
  // does.
  void search(const std::function<void()>& work);

 private:
  bool change_last_since(size_t start);

  std::vector<const ModelGraph*> asked_;
  std::set<const ModelGraph*> avoided_;
};

}  // namespace burnish::onnx
