// Notices and progress. Both go to standard error, which leaves standard output to results.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace burnish {

// Prints "note: " and one line, made printable. It does not garble a progress line.
void notice(std::string_view text);

// One line that a terminal redraws in place. A log gets it every few seconds, and at the end.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();  // Finishes.

  void update(std::string_view text);

  // Leaves the latest text standing. The next update starts a new line.
  void finish();

 private:
  std::string pending_;  // The latest text, unless it stands already.
  std::chrono::steady_clock::time_point logged_;
};

}  // namespace burnish
