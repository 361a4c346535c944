// How a block's threads share the product of two tiles.
#pragma once

#include "schedule/gpu/loops.h"

namespace burnish::gpu {

// Each thread has the results where some rows of the product cross some of its columns.
class Multiplier {
 public:
  struct Counts {
    int64_t rows;
    int64_t columns;
    int64_t lanes;  // The columns come in runs of this many neighbours.
  };

  virtual ~Multiplier() = default;

  virtual Counts counts() const = 0;
  // Where the thread's own lie, from the tile's corner.
  virtual Index row(const Index& i) const = 0;
  virtual Index column(const Index& j) const = 0;

  virtual const Buffer& totals() const = 0;
  virtual Load total(const Index& i, const Index& j) const = 0;
  virtual Stmt multiply(const Index& slot) const = 0;

  // For each run of the thread's columns, from its `j` on. Runs that do not divide the `width` of
  // the whole matrix are taken apart.
  Stmt for_each_run(const Index& width,
                    const std::function<Stmt(const Index& j, int64_t lanes)>& body) const {
    const int64_t lanes = mod(width, counts().lanes) == 0 ? counts().lanes : 1;
    return unrolled(counts().columns / lanes,
                    [&](const Index& run) { return body(run * lanes, lanes); });
  }
};

}  // namespace burnish::gpu
