#include "device/framing.h"

#include "support/fields.h"

namespace burnish::protocol {

const char* Broken::what() const noexcept {
  return reason == Reason::closed      ? "it hung up"
         : reason == Reason::timed_out ? "it fell silent"
                                       : "what it said made no sense";
}

void require_done(Channel::Result result) {
  if (result == Channel::Result::closed) throw Broken(Broken::Reason::closed);
  if (result == Channel::Result::timed_out) throw Broken(Broken::Reason::timed_out);
}

uint32_t read_number(Channel& channel, Deadline deadline) {
  const std::string bytes = read_text(channel, sizeof(uint32_t), deadline);
  return Fields(bytes, nullptr).u32(0);
}

void write_number(Channel& channel, uint32_t number, Deadline deadline) {
  std::string bytes;
  append_number(bytes, number, sizeof number);
  write_text(channel, bytes, deadline);
}

size_t read_length(Channel& channel, size_t longest, Deadline deadline) {
  const size_t length = read_number(channel, deadline);
  if (length > longest) throw Broken(Broken::Reason::garbled);
  return length;
}

std::string read_text(Channel& channel, size_t length, Deadline deadline) {
  std::string text(length, '\0');
  require_done(channel.read(std::as_writable_bytes(std::span(text)), deadline));
  return text;
}

void write_text(Channel& channel, std::string_view text, Deadline deadline) {
  require_done(channel.write(std::as_bytes(std::span(text)), deadline));
}

}  // namespace burnish::protocol
