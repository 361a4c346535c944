#include "support/process.h"

#include <fmt/format.h>
#include <io.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>

#include "support/cleanup.h"
#include "support/error.h"
#include "support/host.h"
#include "support/native_file.h"
#include "support/windows/handle.h"

namespace burnish {
namespace {

using windows::Handle;
using windows::require;

// STATUS_PROCESS_IS_TERMINATING: what we end a child with.
constexpr DWORD killed_status = 0xc000010a;

constexpr size_t pipe_bytes = size_t{1} << 20;

struct Pipe {
  Handle ours;  // Overlapped, since only then can a transfer have a deadline.
  Handle theirs;
};

// An anonymous pipe cannot be overlapped, so this one has a name, and room for one client.
Pipe make_pipe(bool we_read) {
  static std::atomic<int> count = 0;
  const std::wstring name = LR"(\\.\pipe\)" + windows::temporary_prefix(::GetCurrentProcessId()) +
                            std::to_wstring(count++);
  Pipe pipe{Handle(::CreateNamedPipeW(name.c_str(),
                                      (we_read ? PIPE_ACCESS_INBOUND : PIPE_ACCESS_OUTBOUND) |
                                          FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE,
                                      PIPE_TYPE_BYTE | PIPE_REJECT_REMOTE_CLIENTS, 1, pipe_bytes,
                                      pipe_bytes, 0, nullptr)),
            Handle()};
  require(static_cast<bool>(pipe.ours));
  pipe.theirs = Handle(::CreateFileW(name.c_str(), we_read ? GENERIC_WRITE : GENERIC_READ, 0,
                                     nullptr, OPEN_EXISTING, 0, nullptr));
  require(static_cast<bool>(pipe.theirs));
  return pipe;
}

// None, if the handle is not valid: a service has no standard error.
Handle duplicate(HANDLE handle, bool is_inherited) {
  HANDLE copy = nullptr;
  ::DuplicateHandle(::GetCurrentProcess(), handle, ::GetCurrentProcess(), &copy, 0, is_inherited,
                    DUPLICATE_SAME_ACCESS);
  return Handle(copy);
}

class PipeChannel : public Channel {
 public:
  // A parent's pipes are overlapped. A child's are not, so it waits with no deadline.
  PipeChannel(Handle input, Handle output, bool are_overlapped)
      : input_(std::move(input)),
        output_(std::move(output)),
        event_(are_overlapped ? ::CreateEventW(nullptr, TRUE, FALSE, nullptr) : nullptr) {}

  Result write(std::span<const std::byte> bytes, Deadline deadline) override {
    return transfer(bytes, output_.get(), ::WriteFile, deadline);
  }

  Result read(std::span<std::byte> bytes, Deadline deadline) override {
    return transfer(bytes, input_.get(), ::ReadFile, deadline);
  }

 private:
  bool finishes_before(Deadline deadline) const {
    for (;;) {
      const auto wait_ms = static_cast<DWORD>(wait_until(deadline).count());
      if (::WaitForSingleObject(event_.get(), wait_ms) != WAIT_TIMEOUT) return true;
      if (wait_ms == 0) return false;
    }
  }

  template <class Byte, class Move>
  Result transfer(std::span<Byte> bytes, HANDLE pipe, Move move_some, Deadline deadline) const {
    for (DWORD count = 0; !bytes.empty(); bytes = bytes.subspan(count)) {
      poll_host();  // Never while the system holds the buffer.
      OVERLAPPED pending{.hEvent = event_.get()};
      bool moved = move_some(pipe, bytes.data(), std::min(bytes.size(), pipe_bytes), &count,
                             event_ ? &pending : nullptr);
      if (event_ && (moved || ::GetLastError() == ERROR_IO_PENDING)) {
        if (!moved && !finishes_before(deadline)) ::CancelIoEx(pipe, &pending);
        moved = ::GetOverlappedResult(pipe, &pending, &count, TRUE);
        if (!moved && ::GetLastError() == ERROR_OPERATION_ABORTED) return Result::timed_out;
      }
      if (!moved || count == 0) {
        yield_to_cleanup();
        return Result::closed;
      }
    }
    return Result::done;
  }

  Handle input_;
  Handle output_;
  Handle event_;
};

// One line, which the C runtime splits back into exactly these words. Backslashes are special only
// in front of a quote.
std::wstring command_line(const std::vector<std::string>& command) {
  std::string line;
  for (const std::string& word : command) {
    line += line.empty() ? "\"" : " \"";
    size_t backslashes = 0;
    for (const char letter : word) {
      if (letter == '"') line.append(backslashes + 1, '\\');
      backslashes = letter == '\\' ? backslashes + 1 : 0;
      line += letter;
    }
    line.append(backslashes, '\\').push_back('"');
  }
  return to_path(line).native();
}

// The only handles that a child is to inherit.
class Bequest {
 public:
  explicit Bequest(std::span<const Handle> handles) {
    for (const Handle& handle : handles)
      if (handle) handles_.push_back(handle.get());
    SIZE_T bytes = 0;
    ::InitializeProcThreadAttributeList(nullptr, 1, 0, &bytes);
    storage_.resize(bytes);
    require(::InitializeProcThreadAttributeList(list(), 1, 0, &bytes));
    require(::UpdateProcThreadAttribute(list(), 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                        handles_.data(), handles_.size() * sizeof(HANDLE), nullptr,
                                        nullptr));
  }
  Bequest(const Bequest&) = delete;
  Bequest& operator=(const Bequest&) = delete;
  ~Bequest() { ::DeleteProcThreadAttributeList(list()); }

  LPPROC_THREAD_ATTRIBUTE_LIST list() {
    return reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(storage_.data());
  }

 private:
  std::vector<HANDLE> handles_;
  std::vector<std::byte> storage_;
};

// A program in a job of its own. The job holds all that it starts, and dies with us.
class Job {
 public:
  Job(const std::vector<std::string>& command, std::array<HANDLE, 3> streams)
      : job_(::CreateJobObjectW(nullptr, nullptr)) {
    ensure(!command.empty(), "a command names a program");
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
    limits.BasicLimitInformation.LimitFlags =
        JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
    require(::SetInformationJobObject(job_.get(), JobObjectExtendedLimitInformation, &limits,
                                      sizeof limits));
    enlist_child([&] {
      start(command, streams);
      return id();
    });
  }

  ExitStatus finish(Deadline deadline) {
    while (wait_until(deadline).count() > 0 &&
           ::WaitForSingleObject(process_.get(), wait_until(deadline).count()) == WAIT_TIMEOUT) {
    }
    ::TerminateJobObject(job_.get(), killed_status);
    ::WaitForSingleObject(process_.get(), INFINITE);
    discharge_child(id());
    sweep_temporaries();
    DWORD code = 0;
    ::GetExitCodeProcess(process_.get(), &code);
    const bool is_exception = (code >> 31) != 0;
    const auto number = static_cast<int>(code);
    return is_exception ? ExitStatus{.signal = number} : ExitStatus{.code = number};
  }

 private:
  int64_t id() const { return reinterpret_cast<intptr_t>(job_.get()); }

  // It inherits its streams, and none of a server's sockets.
  void start(const std::vector<std::string>& command, std::array<HANDLE, 3> streams) {
    const std::array copies{duplicate(streams[0], true), duplicate(streams[1], true),
                            duplicate(streams[2], true)};
    Bequest bequest(copies);
    STARTUPINFOEXW startup{.StartupInfo = {.cb = sizeof startup,
                                           .dwFlags = STARTF_USESTDHANDLES,
                                           .hStdInput = copies[0].get(),
                                           .hStdOutput = copies[1].get(),
                                           .hStdError = copies[2].get()},
                           .lpAttributeList = bequest.list()};
    PROCESS_INFORMATION started{};
    if (!::CreateProcessW(
            nullptr, command_line(command).data(), nullptr, nullptr, TRUE,
            CREATE_SUSPENDED | CREATE_NEW_PROCESS_GROUP | EXTENDED_STARTUPINFO_PRESENT, nullptr,
            nullptr, &startup.StartupInfo, &started)) {
      const std::string reason = windows::last_error().message();
      throw UserError({.where = printable(command[0]),
                       .cause = fmt::format("cannot start it ({})", reason),
                       .cure = "check that it is installed"});
    }
    process_ = Handle(started.hProcess);
    const Handle thread(started.hThread);
    if (!::AssignProcessToJobObject(job_.get(), process_.get())) {
      const std::error_code error = windows::last_error();
      ::TerminateProcess(process_.get(), killed_status);
      throw std::system_error(error, "making a job for a child");
    }
    ::ResumeThread(thread.get());
  }

  // No other process can have the child's number while we hold its handle.
  void sweep_temporaries() const {
    const Path root = native::temporary_root();
    const Path pattern = root / (windows::temporary_prefix(::GetProcessId(process_.get())) + L"*");
    WIN32_FIND_DATAW found{};
    HANDLE search = ::FindFirstFileW(pattern.c_str(), &found);
    if (search == INVALID_HANDLE_VALUE) return;
    std::error_code ignored;
    do {
      std::filesystem::remove_all(root / found.cFileName, ignored);
    } while (::FindNextFileW(search, &found));
    ::FindClose(search);
  }

  Handle job_;
  Handle process_;
};

// With no dialogue, report or debugger, any of which would look like a hang.
LONG WINAPI die_quietly(EXCEPTION_POINTERS* exception) {
  ::TerminateProcess(::GetCurrentProcess(), exception->ExceptionRecord->ExceptionCode);
  return EXCEPTION_EXECUTE_HANDLER;
}

}  // namespace

bool ExitStatus::was_killed() const { return static_cast<DWORD>(signal) == killed_status; }

std::string to_string(const ExitStatus& status) {
  if (status.signal == 0) return fmt::format("exit status {}", status.code);
  const auto code = static_cast<DWORD>(status.signal);
  const char* name = code == EXCEPTION_ACCESS_VIOLATION      ? " (access violation)"
                     : code == EXCEPTION_ILLEGAL_INSTRUCTION ? " (illegal instruction)"
                     : code == EXCEPTION_STACK_OVERFLOW      ? " (stack overflow)"
                     : code == killed_status                 ? " (killed)"
                                                             : "";
  return fmt::format("exception {:#x}{}", code, name);
}

ProgramResult run_program(const std::vector<std::string>& command) {
  Pipe output = make_pipe(/*we_read=*/true);
  const Handle empty_input = make_pipe(/*we_read=*/false).theirs;
  Job job(command, {empty_input.get(), output.theirs.get(), output.theirs.get()});
  output.theirs = Handle();

  PipeChannel channel(std::move(output.ours), Handle(), /*are_overlapped=*/true);
  ProgramResult result;
  for (std::byte byte{}; channel.read({&byte, 1}, no_deadline) == Channel::Result::done;)
    result.output += static_cast<char>(byte);
  result.status = job.finish(no_deadline);
  return result;
}

std::optional<Path> find_program(std::string_view name, const Path& first) {
  const wchar_t* path = ::_wgetenv(L"PATH");
  const std::string folders = to_text(first) + ";" + (path != nullptr ? to_text(path) : "");
  for (const std::string& folder : split(folders, ";\"")) {
    Path file = to_path(folder) / to_path(std::string(name) + ".exe");
    if (std::error_code ignored; std::filesystem::is_regular_file(file, ignored)) return file;
  }
  return std::nullopt;
}

Path own_executable() {
  if (!assigned_executable().empty()) return assigned_executable();
  std::wstring path(INT16_MAX, L'\0');  // The longest that Windows has.
  path.resize(::GetModuleFileNameW(nullptr, path.data(), path.size()));
  return path;
}

struct Child::State {
  State(const std::vector<std::string>& command, Pipe down, Pipe up)
      : job(command, {down.theirs.get(), up.theirs.get(), ::GetStdHandle(STD_ERROR_HANDLE)}),
        channel(std::move(up.ours), std::move(down.ours), /*are_overlapped=*/true) {}

  Job job;
  PipeChannel channel;
};

Child::Child(const std::vector<std::string>& command)
    : state_(std::make_unique<State>(command, make_pipe(/*we_read=*/false),
                                     make_pipe(/*we_read=*/true))) {}

Child::~Child() { stop(); }

Channel& Child::channel() { return state_->channel; }

ExitStatus Child::stop(Deadline deadline) {
  if (!status_) status_ = state_->job.finish(deadline);
  return *status_;
}

// The parent's job is what ends us when it goes.
std::unique_ptr<Channel> become_child() {
  ::SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
  ::SetUnhandledExceptionFilter(die_quietly);
  auto channel = std::make_unique<PipeChannel>(duplicate(::GetStdHandle(STD_INPUT_HANDLE), false),
                                               duplicate(::GetStdHandle(STD_OUTPUT_HANDLE), false),
                                               /*are_overlapped=*/false);
  ::_dup2(::_fileno(stderr), ::_fileno(stdout));
  return channel;
}

}  // namespace burnish
