// The kernels that VTA can run, found by their structure.
//
//   y[n, o, r, c] = int8(step(... step(total)))     in entries, on packed and dense buffers
//
// The total is a sum of x * w, or a sum or a maximum of x alone, over a window of x that reads
// zeros outside it.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "ir/kernel.h"
#include "runtime/vta/config.h"

namespace burnish::vta {

struct Structure {
  // Place p of the result reads the image at p * stride + tap * dilation - before.
  struct Axis {
    int64_t places;
    int64_t size;  // Of the image.
    int64_t taps = 1;
    int64_t stride = 1;
    int64_t dilation = 1;
    int64_t before = 0;

    // How much of the padded image so many places read.
    template <class Number>
    Number reach(const Number& count) const {
      return (count - 1) * stride + (taps - 1) * dilation + 1;
    }
    bool is_padded() const { return before > 0 || reach(places) > size; }
  };

  // total = fn(total, operand)
  struct Step {
    Fn fn;
    int64_t value = 0;  // The operand itself, or which of a channel's numbers in the table it is.
    bool is_immediate = false;
    std::optional<Buffer> shortcut;  // Its element multiplies the operand.
  };

  Buffer image;
  Buffer result;
  std::optional<Buffer> weights;
  std::optional<Buffer> table;
  Reducer reducer = Reducer::sum;
  std::array<Axis, 2> axes{};
  std::vector<Step> steps;

  int64_t batches() const { return result.shape()[0].constant(); }
  int64_t blocks_out() const { return result.shape()[1].constant(); }
  int64_t blocks_in() const { return weights ? image.shape()[1].constant() : 1; }  // Of one total.
  int64_t taps() const { return axes[0].taps * axes[1].taps; }
  int64_t table_width() const { return table ? table->shape()[1].constant() : 0; }
  int64_t shortcuts() const;
};

std::optional<Structure> find_structure(const Kernel& kernel, const Config& config);

}  // namespace burnish::vta
