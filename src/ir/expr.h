// Expressions: the value of one element.
//
// Nodes are immutable and shared, and are made only by the functions below, which check types and
// fold what is already known.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "ir/arithmetic.h"
#include "ir/buffer.h"
#include "ir/index.h"

namespace burnish {

struct ExprNode;

class Expr {
 public:
  explicit Expr(ExprNode node);

  DType dtype() const;
  const ExprNode& node() const { return *node_; }
  template <class T>
  const T* as() const;

  bool same_as(const Expr& other) const { return node_ == other.node_; }
  // By identity, for look-up only.
  bool operator<(const Expr& other) const { return node_ < other.node_; }

 private:
  std::shared_ptr<const ExprNode> node_;
};

using Exprs = std::vector<Expr>;

// How a reduction folds tuples. The order of folding is the schedule's choice, so each of these is
// associative and commutative, up to rounding.
enum class Reducer : uint8_t {
  sum,
  product,
  min,
  max,
  first_max,  // Of (value, position): the largest value, at its lowest position.
  first_min,
};

struct Reduction {
  Reducer reducer;
  std::vector<Var> axes;
  Exprs sources;
};

struct Constant {
  Scalar value;
};

struct IndexValue {  // An i64.
  Index index;
};

struct Load {
  Buffer buffer;
  Indices indices;
};

struct Apply {
  Fn fn;
  Exprs arguments;
};

// `body`, with the axis `var` bound to a computed `position` that is first clamped to the axis.
// This is the only way from data to an address, so no input can make a kernel leave its buffers.
struct Lookup {
  Var var;
  Expr position;
  Expr body;
};

struct Reduced {
  std::shared_ptr<const Reduction> reduction;
  int component;
};

struct ExprNode {
  DType dtype;
  std::variant<Constant, IndexValue, Load, Apply, Lookup, Reduced> value;
};

inline DType Expr::dtype() const { return node_->dtype; }

template <class T>
const T* Expr::as() const {
  return std::get_if<T>(&node_->value);
}

Expr constant(DType type, Scalar value);
Expr constant(DType type, double value);
inline Expr float32(double value) { return constant(DType::f32, value); }
Expr index_value(const Index& index);
Expr load(const Buffer& buffer, Indices indices);
inline Expr load(const Load& place) { return load(place.buffer, place.indices); }
Expr call(Fn fn, Exprs arguments);
Expr cast(DType type, const Expr& x);
Expr bitcast(DType type, const Expr& x);
Expr lookup(const Var& var, const Expr& position, const Expr& body);
Expr lookup(const Expr& position, const Index& extent,
            const std::function<Expr(const Index&)>& body);
Expr reduced(std::shared_ptr<const Reduction> reduction, int component);
Expr reduce(Reducer reducer, const Shape& extents,
            const std::function<Expr(const Indices&)>& source);

Expr operator+(const Expr& a, const Expr& b);
Expr operator-(const Expr& a, const Expr& b);
Expr operator*(const Expr& a, const Expr& b);
Expr operator/(const Expr& a, const Expr& b);
Expr operator&&(const Expr& a, const Expr& b);
Expr operator||(const Expr& a, const Expr& b);
Expr select(const Expr& condition, const Expr& a, const Expr& b);
Expr guard(const Expr& condition, const Expr& a, const Expr& b);

Expr boolean(bool value);
Expr is_less(const Index& a, const Index& b);
Expr is_equal(const Index& a, const Index& b);

// The one of `choices` that `position` names.
Expr choose(const Index& position, const Exprs& choices);

// What an expression is known to be.
std::optional<Index> as_index(const Expr& x);
std::optional<bool> as_boolean(const Expr& x);
// The load of a narrow number that `x` casts to 32 bits, or null.
const Load* as_widened_load(const Expr& x);

// What a reduction starts from, and how it takes in one more tuple.
Exprs identity_of(const Reduction& reduction);
Exprs combine(Reducer reducer, const Exprs& total, const Exprs& next);

}  // namespace burnish
