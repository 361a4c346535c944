// The ways in which a candidate can fail.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace burnish {

enum class Cause : uint8_t { build, load, crash, timeout, memory, wrong_values };

// As records and the protocol spell it.
std::string_view to_string(Cause cause);
std::optional<Cause> parse_cause(std::string_view text);

// One candidate's fault. It ends that trial and nothing else.
class Failure : public std::runtime_error {
 public:
  Failure(Cause cause, const std::string& detail) : std::runtime_error(detail), cause_(cause) {}

  Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

// "crash: signal 11 (Segmentation fault)".
std::string to_string(const Failure& failure);

// "2 crash, 1 timeout", or "none".
std::string to_string(const std::map<Cause, int64_t>& counts);

}  // namespace burnish
