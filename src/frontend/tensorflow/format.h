// Where a node's images have their channels. The core operators take them first.
#pragma once

#include "frontend/tensorflow/call.h"

namespace burnish::tensorflow {

class DataFormat {
 public:
  explicit DataFormat(Call& call);

  bool has_channels_last() const { return has_channels_last_; }

  // passes/move_channels.h takes these out again wherever it can.
  Value to_core(Value image) const;
  Value from_core(Value image) const;

  // Of a list with one entry for each axis of an image, those of the spatial axes.
  template <class T>
  std::vector<T> spatial(const std::vector<T>& all) const {
    return has_channels_last_ ? std::vector(all.begin() + 1, all.end() - 1)
                              : std::vector(all.begin() + 2, all.end());
  }

 private:
  bool has_channels_last_;
};

}  // namespace burnish::tensorflow
