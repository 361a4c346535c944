// The two kinds of failure: the user's input is at fault, or Burnish is.
#pragma once

#include <source_location>
#include <stdexcept>
#include <string>
#include <string_view>

namespace burnish {

struct Diagnosis {
  std::string where;  // The file, node or flag. May be empty until a caller adds it.
  std::string cause;
  std::string cure;
};

// Something that the user can put right. Reads "where: cause; cure".
class UserError : public std::runtime_error {
 public:
  explicit UserError(Diagnosis diagnosis);

  const Diagnosis& diagnosis() const { return diagnosis_; }

  // The same error, seen from further out: "model.onnx" + "node 'conv1'".
  UserError within(std::string_view place) const;

 private:
  Diagnosis diagnosis_;
};

// Runs `work`, and has its errors name a place.
template <class Work>
decltype(auto) at_place(std::string_view place, Work work) {
  try {
    return work();
  } catch (const UserError& error) {
    throw error.within(place);
  }
}

class OutOfMemory : public UserError {
 public:
  using UserError::UserError;
};

// A bug in Burnish.
class InternalError : public std::logic_error {
 public:
  explicit InternalError(std::string_view what,
                         std::source_location where = std::source_location::current());
};

// States an invariant. It is checked in every build.
inline void ensure(bool holds, std::string_view invariant,
                   std::source_location where = std::source_location::current()) {
  if (!holds) throw InternalError(invariant, where);
}

}  // namespace burnish
