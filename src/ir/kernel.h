// Kernels: what to compute, with nothing yet said about the order.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ir/expr.h"
#include "ir/rewrite.h"

namespace burnish {

class Stmt;
struct OwnSchedule;

struct Write {
  Buffer buffer;
  Indices indices;
  Expr value;
  Expr condition = boolean(true);
};

using Writes = std::vector<Write>;

// Makes its writes at every point of its axes. The points are independent, and the values share at
// most one reduction.
struct Stage {
  std::vector<Var> axes;
  Writes writes;
};

struct Parameter {
  Buffer buffer;
  bool is_constant = false;  // Known when compiling, so a schedule may ask for it in any order.
};

// A small graph of stages, each after those that it reads. A buffer that a stage writes and that is
// no output is private to the kernel. The halos of the outputs are implied.
struct Kernel {
  std::vector<Parameter> inputs;
  std::vector<Buffer> outputs;
  std::vector<Stage> stages;
  // In place of stages, for work whose order is its meaning: a sort, a running sum.
  std::shared_ptr<const Stmt> loops;
  // What the author of its operator has written, to be chosen among in place of our families.
  std::shared_ptr<const OwnSchedule> own_schedule;
};

// Whether `buffer` is an input that is known when compiling.
bool is_constant(const Kernel& kernel, const Buffer& buffer);

Exprs values_of(const Writes& writes);
Writes rewrite(const Writes& writes, Rewriter& rewriter);

// The reduction that the writes share, or null.
std::shared_ptr<const Reduction> reduction_of(const Writes& writes);

// The stages that write the halo of `buffer`.
std::vector<Stage> halo_stages(const Buffer& buffer);

// The run-time sizes that a kernel mentions, in the order in which they first appear.
std::vector<Var> symbols_of(const Kernel& kernel);

// Whether it sums floats and also rounds to whole steps or to bfloat16. The order of a sum can then
// tip a result to the next step.
bool rounds_inexact_sums(const Kernel& kernel);

// Arithmetic operations at the typical sizes. A multiply-add is two.
int64_t count_flops(const Kernel& kernel);

// The writes at `places`, with `totals` for the results of their reduction.
Writes writes_with(const Writes& writes, const Substitution& places, const Exprs& totals);

}  // namespace burnish
