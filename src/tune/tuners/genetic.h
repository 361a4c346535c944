// The `ga` tuner: the fastest trials breed, and no model comes between them and the device.
#pragma once

#include "tune/tuners/tuner.h"

namespace burnish {

std::unique_ptr<Tuner> make_genetic_tuner(uint64_t seed);

}  // namespace burnish
