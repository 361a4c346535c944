// A stream of bytes to and from another process.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>

namespace burnish {

using Deadline = std::chrono::steady_clock::time_point;
inline constexpr Deadline no_deadline = Deadline::max();

// The time `seconds` from now. Any number will do, however large.
Deadline deadline_after(double seconds);

// What one wait of the system's should last: none once the deadline has passed, and an hour at
// most.
std::chrono::milliseconds wait_until(Deadline deadline);

class Channel {
 public:
  enum class Result : uint8_t { done, closed, timed_out };

  Channel() = default;
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  virtual ~Channel() = default;

  // `done` means that all the bytes went or came. After anything else, some may have.
  virtual Result write(std::span<const std::byte> bytes, Deadline deadline) = 0;
  virtual Result read(std::span<std::byte> bytes, Deadline deadline) = 0;
};

}  // namespace burnish
