// The text of one kernel's body, with the names in scope and the code for indices over them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "ir/buffer.h"

namespace burnish::gpu {

// In a register. In memory a boolean is a byte.
std::string_view type_name(DType type);
std::string_view element_name(DType type);

class Writer {
 public:
  // Indices have 32 bits, which is what a GPU is quick at, unless the kernel `is_large`.
  explicit Writer(bool is_large) : is_large_(is_large), scopes_(1) {}

  const std::string& text() const { return text_; }
  void line(std::string_view text);

  // Writes `head`, and what `inside` writes between braces.
  template <class Inside>
  void block(std::string_view head, const Inside& inside) {
    line(std::string(head) + (head.empty() ? "{" : " {"));
    scopes_.emplace_back();
    inside();
    scopes_.pop_back();
    line("}");
  }

  // A name that nothing else has. Only plain letters of `hint` are used, as it may be a user's
  // text.
  std::string fresh(std::string_view hint);
  std::string define(std::string_view type, std::string_view value);

  std::string_view index_type() const { return is_large_ ? "i64" : "int"; }
  std::string bind(const Var& var);  // Of the index type.
  std::string bind_symbol(const Var& var);
  // A position in a buffer, or a count of iterations. Those are within a kernel's sizes.
  std::string index(const Index& index) {
    return spell(index, is_large_ || has_large_numbers(index));
  }
  // Any other may be a model's own arithmetic, which has 64 bits.
  std::string any_index(const Index& index) { return spell(index, is_large_ || !is_small(index)); }
  std::string wide_index(const Index& index) { return spell(index, true); }

 private:
  struct Name {
    std::string text;
    bool is_wide;
  };

  static bool is_small(const Index& index);
  static bool has_large_numbers(const Index& index);
  std::string spell(const Index& index, bool is_wide);
  std::string spell(const Atom& atom, bool is_wide);
  std::string divide(const AtomNode& atom, bool is_wide);
  std::string remember(std::string value, bool is_wide);

  bool is_large_;
  std::string text_;
  int names_ = 0;
  std::map<Var, Name> vars_;
  std::vector<std::map<std::string, std::string>> scopes_;  // The names of known indices, by text.
};

std::string integer_literal(int64_t value);

}  // namespace burnish::gpu
