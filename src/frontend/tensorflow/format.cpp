#include "frontend/tensorflow/format.h"

#include "frontend/spell/axes.h"
#include "ops/transpose.h"

namespace burnish::tensorflow {

DataFormat::DataFormat(Call& call)
    : has_channels_last_(call.choice<bool>("data_format", {{"NHWC", true},
                                                           {"NDHWC", true},
                                                           {"CHANNELS_LAST", true},
                                                           {"NCHW", false},
                                                           {"NCDHW", false},
                                                           {"CHANNELS_FIRST", false}})) {}

Value DataFormat::to_core(Value image) const {
  spell::need_image(image);
  return has_channels_last_ ? ops::channels_first(image) : image;
}

Value DataFormat::from_core(Value image) const {
  return has_channels_last_ ? ops::channels_last(image) : image;
}

}  // namespace burnish::tensorflow
