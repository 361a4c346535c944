// `burnish tracker`: where servers offer their devices by key, and clients queue for them.
#pragma once

#include "pool/daemon.h"

namespace burnish {

[[noreturn]] void run_tracker(const DaemonOptions& options);

}  // namespace burnish
