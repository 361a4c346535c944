// Attention, as the five stages of one kernel.
#pragma once

#include "ir/kernel.h"

namespace burnish {

//   scores[rows..., key] = anything
//   peaks[rows...]       = max over key of scores
//   powers[rows..., key] = exp(scores - peaks)
//   sums[rows...]        = sum over key of powers
//   outputs              = anything of sums, and of the sum over key of powers * values
struct Attention {
  static constexpr size_t stages = 5;

  // These are axes of the last stage, and `key` is that of its reduction.
  std::vector<Var> heads;  // With the batch.
  Var query;
  Var feature;
  Var key;
  Expr score;  // At those axes, as is the value.
  Expr value;
  Buffer sums;
};

std::optional<Attention> find_attention(const Kernel& kernel);

}  // namespace burnish
