#include "support/program.h"

#include <atomic>

#include "support/cleanup.h"
#include "support/windows/handle.h"

// After windows.h.
#include <shellapi.h>

namespace burnish {
namespace {

std::atomic<void (*)()> on_termination = nullptr;

void stop_jobs(std::span<const int64_t> jobs) {
  for (const int64_t job : jobs) ::TerminateJobObject(windows::to_handle(job), 1);
}

// Windows calls it on a thread of its own.
BOOL WINAPI on_interrupt(DWORD event) {
  // The statuses that SIGINT and SIGTERM give elsewhere.
  const bool is_from_keyboard = event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
  clean_up(stop_jobs);
  const bool is_success = !is_from_keyboard && on_termination != nullptr;
  if (is_success) on_termination.load()();
  return ::TerminateProcess(::GetCurrentProcess(), is_success ? 0 : is_from_keyboard ? 130 : 143);
}

}  // namespace

// main()'s own have been through the code page, which loses most of the world's letters.
std::vector<std::string> program_arguments(int /*argc*/, char** /*argv*/) {
  ::SetConsoleOutputCP(CP_UTF8);
  int count = 0;
  wchar_t** wide = ::CommandLineToArgvW(::GetCommandLineW(), &count);
  std::vector<std::string> words;
  for (int i = 1; i < count; ++i) words.push_back(to_text(wide[i]));
  ::LocalFree(wide);
  return words;
}

void exit_on_interrupt() { ::SetConsoleCtrlHandler(on_interrupt, TRUE); }

void treat_termination_as_success(void (*last_words)()) { on_termination = last_words; }

int allow_open_files(int wanted) { return wanted; }

std::optional<int> terminal_columns() {
  HANDLE console = ::GetStdHandle(STD_ERROR_HANDLE);
  DWORD mode = 0;
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  if (!::GetConsoleMode(console, &mode) ||
      !::SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) ||
      !::GetConsoleScreenBufferInfo(console, &screen))
    return std::nullopt;
  return screen.srWindow.Right - screen.srWindow.Left + 1;
}

}  // namespace burnish
