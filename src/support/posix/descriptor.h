// What the sources for Linux and macOS share.
#pragma once

#include <unistd.h>

#include <array>
#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

namespace burnish::posix {

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor&&) = delete;
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  explicit operator bool() const { return number_ >= 0; }
  int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }

 private:
  int number_;
};

// Repeats a system call that a signal cut short.
template <class Call>
auto retry(Call call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

// Or to the first failure.
inline std::string read_to_end(const Descriptor& source) {
  std::string text;
  std::array<char, 4096> buffer{};
  const auto read_some = [&] { return ::read(source.get(), buffer.data(), buffer.size()); };
  for (ssize_t count = 0; (count = retry(read_some)) > 0;) text.append(buffer.data(), count);
  return text;
}

inline std::string reason(int error = errno) { return std::generic_category().message(error); }

}  // namespace burnish::posix
