#include "support/console.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "support/text.h"

namespace burnish {
namespace {

constexpr std::chrono::seconds log_interval{10};

bool can_redraw() {
  const char* kind = std::getenv("TERM");
  return ::isatty(STDERR_FILENO) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

// Text that wraps cannot be redrawn.
std::string fit_to_terminal(std::string text) {
  winsize size{};
  if (::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 &&
      text.size() >= size.ws_col)
    text.resize(size.ws_col - 1);
  return text;
}

// On a terminal, takes the place of the line that the cursor is on.
void show(const std::string& text) {
  const std::string whole = (can_redraw() ? "\r\x1b[K" : "") + text;
  std::fwrite(whole.data(), 1, whole.size(), stderr);
}

}  // namespace

void notice(std::string_view text) { show("note: " + printable(text) + "\n"); }

ProgressLine::ProgressLine() : logged_(std::chrono::steady_clock::now()) {}

ProgressLine::~ProgressLine() { finish(); }

void ProgressLine::update(std::string_view text) {
  pending_ = printable(text);
  if (can_redraw())
    show(fit_to_terminal(pending_));
  else if (std::chrono::steady_clock::now() - logged_ >= log_interval)
    finish();
}

void ProgressLine::finish() {
  if (!pending_.empty()) show(pending_ + "\n");
  pending_.clear();
  logged_ = std::chrono::steady_clock::now();
}

}  // namespace burnish
