#include "support/console.h"

#include <cstdio>

#include "support/host.h"
#include "support/program.h"
#include "support/text.h"

namespace burnish {
namespace {

constexpr std::chrono::seconds log_interval{10};

std::optional<int> console_columns() {
  return current_host() ? current_host()->columns() : terminal_columns();
}

// On a terminal, takes the place of the line that the cursor is on.
void show(const std::string& text) {
  const std::string whole = (console_columns() ? "\r\x1b[K" : "") + text;
  if (current_host())
    current_host()->write(whole);
  else
    std::fwrite(whole.data(), 1, whole.size(), stderr);
}

}  // namespace

void notice(std::string_view text) { show("note: " + printable(text) + "\n"); }

ProgressLine::ProgressLine() : logged_(std::chrono::steady_clock::now()) {}

ProgressLine::~ProgressLine() { finish(); }

void ProgressLine::update(std::string_view text) {
  pending_ = printable(text);
  // Text that wraps cannot be redrawn.
  if (const std::optional<int> columns = console_columns())
    show(*columns > 0 ? pending_.substr(0, *columns - 1) : pending_);
  else if (std::chrono::steady_clock::now() - logged_ >= log_interval)
    finish();
}

void ProgressLine::finish() {
  if (!pending_.empty()) show(pending_ + "\n");
  pending_.clear();
  logged_ = std::chrono::steady_clock::now();
}

}  // namespace burnish
