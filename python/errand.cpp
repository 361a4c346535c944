#include "errand.h"

#include <map>

#include "support/process_id.h"

namespace burnish::python {
namespace {

// Taking the GIL from a busy thread takes 5 ms, which must stay a small share.
constexpr double signal_seconds = 0.05;

// Under the GIL. By process, since a forked child has none of its parent's threads.
std::map<int64_t, int> errands_under_way;
std::atomic<std::thread::id> exiting_thread;

bool is_too_late(std::thread::id caller) {
  const std::thread::id exiting = exiting_thread;
  return exiting != std::thread::id() && exiting != caller;
}

// Once the interpreter has begun to end, Python unwinds any thread that asks for the GIL. That
// would drop references without it, so such a thread stays here, as it does from Python 3.14 on.
void take_gil(PyThreadState* thread) {
  struct Trap {
    ~Trap() {
      while (is_set) std::this_thread::sleep_for(std::chrono::hours(1));
    }
    std::atomic<bool> is_set = true;
  } trap;
  PyEval_RestoreThread(thread);
  trap.is_set = false;
}

std::exception_ptr failure_of(const std::function<void()>& work) {
  try {
    work();
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

}  // namespace

void without_gil(const std::function<void()>& work) {
  PyThreadState* const thread = PyEval_SaveThread();
  const std::exception_ptr failure = failure_of(work);
  take_gil(thread);
  if (failure) std::rethrow_exception(failure);
}

Errand::Errand(nb::handle console) : console_(console) {
  if (!console.is_none()) columns_ = nb::cast<std::optional<int>>(console.attr("columns"));
}

void Errand::run(nb::handle console, const std::function<void()>& work) {
  if (is_too_late(std::this_thread::get_id())) throw Interrupted();
  const auto errand = std::make_shared<Errand>(console);
  const Hosted hosted(errand);
  ++errands_under_way[process_id()];
  std::exception_ptr failure = failure_of([&] { without_gil(work); });
  const std::exception_ptr last_failure =
      failure_of([&] { failure ? errand->print() : errand->attend(); });
  --errands_under_way[process_id()];

  // A thread of the work's may keep the errand, and must not be left with anything of Python's.
  if (errand->raised_) failure = std::exchange(errand->raised_, nullptr);
  if (failure || last_failure) std::rethrow_exception(failure ? failure : last_failure);
}

std::shared_ptr<Errand> Errand::current() {
  return std::static_pointer_cast<Errand>(current_host());
}

void Errand::end_all() {
  exiting_thread = std::this_thread::get_id();
  while (errands_under_way[process_id()] > 0)
    without_gil([] { std::this_thread::sleep_for(std::chrono::milliseconds(10)); });
}

void Errand::write(std::string text) {
  const std::scoped_lock lock(mutex_);
  text_ += text;
}

void Errand::post(std::function<void()> call) {
  const std::scoped_lock lock(mutex_);
  calls_.push_back(std::move(call));
}

void Errand::poll() {
  if (is_ended_ || is_too_late(caller_)) throw Interrupted();
  if (std::this_thread::get_id() != caller_) return;
  std::unique_lock lock(mutex_);
  if (text_.empty() && calls_.empty() && Deadline::clock::now() < attend_at_) return;
  lock.unlock();
  in_python([&] { attend(); });
  attend_at_ = deadline_after(signal_seconds);
}

void Errand::print() {
  std::unique_lock lock(mutex_);
  const std::string text = std::exchange(text_, "");
  lock.unlock();
  if (!text.empty() && !console_.is_none()) console_.attr("write")(to_str(text));
}

void Errand::attend() {
  print();
  std::unique_lock lock(mutex_);
  const std::vector<std::function<void()>> calls = std::exchange(calls_, {});
  lock.unlock();
  for (const auto& call : calls) call();
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

}  // namespace burnish::python
