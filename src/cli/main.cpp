// The `burnish` command: where every failure becomes a message and an exit status.
#include <fmt/core.h>

#include <cerrno>
#include <cstdio>
#include <new>
#include <system_error>

#include "cli/command_line.h"
#include "cli/commands.h"
#include "cli/report.h"
#include "device/worker.h"
#include "support/interrupt.h"
#include "tune/emitter.h"

namespace {

enum Status : uint8_t { done = 0, failed = 1, wrong_usage = 2 };

Status complain(Status status, std::string_view message) {
  std::fflush(stdout);
  std::fputs(fmt::format("error: {}\n", burnish::cli::printable_lines(message)).c_str(), stderr);
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  using namespace burnish;
  try {
    const std::vector<std::string> words(argv + 1, argv + argc);
    // What `tune` spawns.
    if (words == std::vector<std::string>{"worker"}) return run_worker();
    if (words == std::vector<std::string>{"emitter"}) return run_emitter();
    exit_on_interrupt();
    cli::execute(words);
    if (std::fflush(stdout) != 0)
      throw std::system_error(errno, std::generic_category(), "standard output");
    return done;
  } catch (const cli::UsageError& error) {
    return complain(wrong_usage, error.what());
  } catch (const UserError& error) {
    return complain(failed, error.what());
  } catch (const std::bad_alloc&) {
    return complain(failed, "out of memory; use smaller shapes, or a machine with more");
  } catch (const std::system_error& error) {
    // A reader such as `head` has seen all that it wants.
    return error.code() == std::errc::broken_pipe ? failed : complain(failed, error.what());
  } catch (const std::exception& error) {
    return complain(failed, fmt::format("this is a bug in Burnish, which is worth reporting: {}",
                                        error.what()));
  }
}
