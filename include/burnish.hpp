// burnish.h for C++17: handles that free themselves, and exceptions in place of statuses. That
// header says what each call does, and how long its pointers last.
#ifndef BURNISH_HPP
#define BURNISH_HPP

#include <climits>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include "burnish.h"

namespace burnish::runtime {

class Error : public std::runtime_error {
 public:
  explicit Error(BurnishStatus status)
      : std::runtime_error(burnish_last_error()), status_(status) {}

  BurnishStatus status() const { return status_; }

 private:
  BurnishStatus status_;
};

namespace detail {

inline void check(BurnishStatus status) {
  if (status != BURNISH_OK) throw Error(status);
}

template <class Result, class Call, class... Arguments>
Result get(Call call, Arguments... arguments) {
  Result result;
  check(call(arguments..., &result));
  return result;
}

}  // namespace detail

// Describes the caller's row-major array. It points at `data` and at `shape`.
template <class T>
DLTensor view(const T* data, const std::vector<int64_t>& shape) {
  static_assert(std::is_arithmetic_v<T>);
  constexpr uint8_t boolean = 6;
  constexpr uint8_t code = std::is_same_v<T, bool>       ? boolean
                           : std::is_floating_point_v<T> ? uint8_t{kDLFloat}
                           : std::is_signed_v<T>         ? uint8_t{kDLInt}
                                                         : uint8_t{kDLUInt};
  return {const_cast<T*>(data),
          {kDLCPU, 0},
          static_cast<int>(shape.size()),
          {code, sizeof(T) * CHAR_BIT, 1},
          const_cast<int64_t*>(shape.data()),
          nullptr,
          0};
}

// Copies share one model.
class Model {
 public:
  explicit Model(const std::string& path)
      : handle_(detail::get<BurnishModel*>(burnish_model_load, path.c_str()), burnish_model_free) {}
  explicit Model(const BurnishModule& module)
      : handle_(detail::get<BurnishModel*>(burnish_model_from_module, &module),
                burnish_model_free) {}

  std::vector<BurnishPort> inputs() const {
    return ports(burnish_model_input, burnish_model_input_count(get()));
  }
  std::vector<BurnishPort> outputs() const {
    return ports(burnish_model_output, burnish_model_output_count(get()));
  }

  const BurnishModel* get() const { return handle_.get(); }

 private:
  std::vector<BurnishPort> ports(decltype(burnish_model_input)* describe, int count) const {
    std::vector<BurnishPort> all;
    for (int i = 0; i < count; ++i) all.push_back(detail::get<BurnishPort>(describe, get(), i));
    return all;
  }

  std::shared_ptr<BurnishModel> handle_;
};

class Session {
 public:
  explicit Session(const Model& model)
      : handle_(detail::get<BurnishSession*>(burnish_session_create, model.get()),
                burnish_session_free) {}

  void set_threads(int threads) { detail::check(burnish_session_set_threads(get(), threads)); }

  void set_device(int device_id) { detail::check(burnish_session_set_device(get(), device_id)); }

  void set_input(int index, const DLTensor& tensor) {
    detail::check(burnish_session_set_input(get(), index, &tensor));
  }
  void set_input(const std::string& name, const DLTensor& tensor) {
    detail::check(burnish_session_set_input_by_name(get(), name.c_str(), &tensor));
  }

  void set_output(int index, const DLTensor& tensor) {
    detail::check(burnish_session_set_output(get(), index, &tensor));
  }
  void set_output(const std::string& name, const DLTensor& tensor) {
    detail::check(burnish_session_set_output_by_name(get(), name.c_str(), &tensor));
  }

  void run() { detail::check(burnish_session_run(get())); }

  DLTensor output(int index) const {
    return detail::get<DLTensor>(burnish_session_get_output, get(), index);
  }
  DLTensor output(const std::string& name) const {
    return detail::get<DLTensor>(burnish_session_get_output_by_name, get(), name.c_str());
  }

  BurnishTiming time(int number = 1, int repeat = 10) {
    return detail::get<BurnishTiming>(burnish_session_time, get(), number, repeat);
  }

  BurnishSession* get() const { return handle_.get(); }

 private:
  std::unique_ptr<BurnishSession, void (*)(BurnishSession*)> handle_;
};

}  // namespace burnish::runtime

#endif
