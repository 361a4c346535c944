// The source for one statement's values, loads and stores.
//
// A GPU's arithmetic is scalar, so a vector loop is written out lane by lane. What it gains is that
// neighbours in memory are loaded and stored as one.
#pragma once

#include <optional>

#include "codegen/gpu/writer.h"
#include "ir/stmt.h"

namespace burnish::gpu {

struct Array {
  std::string name;
  std::string_view space;   // "GLOBAL" or "SHARED". Empty for registers.
  bool is_aligned = false;  // To 16 bytes.
};

using Arrays = std::map<Buffer, Array>;

class ExpressionWriter {
 public:
  // With a `lane`, which fits().
  ExpressionWriter(Writer& out, const Arrays& arrays, std::optional<Var> lane = std::nullopt)
      : out_(out), arrays_(arrays), lane_(std::move(lane)) {}

  // Whether all the lanes take the same way through the store.
  static bool fits(const Store& store, const Var& lane);

  std::string scalar(const Expr& x) { return emit(x).front(); }
  void emit(const Store& store);
  void bind_position(const Var& axis, const Expr& position);
  std::string element(const Load& place);

 private:
  // One for each lane, or one for them all.
  using Names = std::vector<std::string>;

  Names emit(const Expr& x);
  Names emit_apply(const Apply& apply, DType type);
  Names emit_guard(const Expr& x);
  Names emit_load(const Load& read);
  void emit_write(const Write& write, const Names& values);

  int64_t lanes_of(const Expr& x) const;
  Index in_lane(const Index& index, int64_t lane) const;
  // The lanes as one or several words, if they can be reached so.
  std::optional<std::string> as_words(const Load& place);

  Writer& out_;
  const Arrays& arrays_;
  std::optional<Var> lane_;
  std::map<Expr, Names> emitted_;
};

}  // namespace burnish::gpu
