// The process in which candidates run, so that a crash or a hang costs one trial.
#pragma once

namespace burnish {

// Answers the requests of device/protocol.h on standard input and output until its parent goes.
// Returns the exit status. This is all of the hidden command `burnish worker`.
int run_worker();

}  // namespace burnish
