// Long work on Python's behalf, without the GIL.
//
// The calling thread does the work. Between its steps it takes the GIL back for a moment: to print
// what any of the work's threads has to say, to make the calls that they have posted, and to let
// signal handlers run. The first exception that Python raises ends the work on every thread, and
// is then the caller's.
#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <type_traits>
#include <vector>

#include "bindings.h"
#include "support/host.h"

namespace burnish::python {

// In place of nb::gil_scoped_release, which aborts on a daemon thread when the interpreter ends.
void without_gil(const std::function<void()>& work);

class Errand : public Host {
 public:
  // A burnish._console.Console, or None for silence.
  explicit Errand(nb::handle console);

  static void run(nb::handle console, const std::function<void()>& work);
  static std::shared_ptr<Errand> current();

  // Ends those of other threads and waits for them, lest they meet the process's destructors.
  static void end_all();

  void write(std::string text) override;
  std::optional<int> columns() const override { return columns_; }
  void poll() override;

  // Has the calling thread do this soon, with the GIL.
  void post(std::function<void()> call);

  // Does this now, with the GIL. What it returns must hold no object of Python's.
  template <class Work>
  auto in_python(const Work& work) {
    const nb::gil_scoped_acquire gil;
    try {
      return work();
    } catch (const nb::python_error&) {
      if (!raised_) raised_ = std::current_exception();
      is_ended_ = true;
    }
    throw Interrupted();
  }

 private:
  void print();
  void attend();

  nb::handle console_;
  std::optional<int> columns_;
  std::thread::id caller_ = std::this_thread::get_id();
  Deadline attend_at_;
  std::atomic<bool> is_ended_ = false;
  std::exception_ptr raised_;  // Under the GIL.

  std::mutex mutex_;
  std::string text_;
  std::vector<std::function<void()>> calls_;
};

template <class Work>
auto on_errand(nb::handle console, const Work& work) {
  std::optional<std::invoke_result_t<Work>> result;
  Errand::run(console, [&] { result.emplace(work()); });
  return std::move(*result);
}

}  // namespace burnish::python
