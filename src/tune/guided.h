// The default tuner: the analytic estimate, corrected by what has been measured.
#pragma once

#include <memory>

#include "tune/tuner.h"

namespace burnish {

std::unique_ptr<Tuner> make_guided_tuner();

}  // namespace burnish
