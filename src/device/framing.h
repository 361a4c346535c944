// The pieces that every protocol's messages are made of.
#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <string_view>

#include "support/channel.h"

namespace burnish::protocol {

// The stream is of no more use. All of these functions throw it.
struct Broken : std::exception {
  enum class Reason : uint8_t { closed, timed_out, garbled };
  explicit Broken(Reason why) : reason(why) {}

  const char* what() const noexcept override;

  Reason reason;
};

void require_done(Channel::Result result);

// Four bytes, least significant first.
uint32_t read_number(Channel& channel, Deadline deadline);
void write_number(Channel& channel, uint32_t number, Deadline deadline);

size_t read_length(Channel& channel, size_t longest, Deadline deadline);

std::string read_text(Channel& channel, size_t length, Deadline deadline);
void write_text(Channel& channel, std::string_view text, Deadline deadline);

}  // namespace burnish::protocol
