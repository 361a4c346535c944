// Integer expressions: tensor dimensions, loop extents and the positions that loops touch.
//
// An Index has one form, `constant + sum of coefficient * atom`, with its terms in a fixed order.
// Every constructor simplifies, using the known bounds of the variables, so there is no separate
// simplifier to run and equal forms can be compared with `==`. Division rounds down, a modulus has
// the sign of its divisor, divisors are positive, and nothing is assumed to overflow.
#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace burnish {

// Both ends are included. An end at `unbounded` is not known.
struct Interval {
  static constexpr int64_t unbounded = int64_t{1} << 62;
  int64_t low = -unbounded;
  int64_t high = unbounded;
};

class Index;
struct AtomNode;
using Atom = std::shared_ptr<const AtomNode>;

// A variable is its identity; the name is only for printing.
class Var {
 public:
  // Runs from 0 to `extent - 1`.
  static Var axis(std::string name, const Index& extent);
  // Takes a value that is known only at run time. Schedules are chosen for the `typical` one.
  static Var unknown(std::string name, Interval bounds, int64_t typical);

  explicit Var(Atom atom) : atom_(std::move(atom)) {}

  const Atom& atom() const { return atom_; }
  const std::string& name() const;
  Interval bounds() const;
  const Index& extent() const;  // Of an axis.

  bool operator==(const Var& other) const { return atom_ == other.atom_; }
  bool operator<(const Var& other) const;  // In order of creation.

 private:
  Atom atom_;
};

struct Term {
  int64_t coefficient;
  Atom atom;
};

class Index {
 public:
  Index(int64_t constant = 0) : offset_(constant) {}  // NOLINT(google-explicit-constructor)
  Index(const Var& var);                              // NOLINT(google-explicit-constructor)
  explicit Index(const Term& term);

  int64_t offset() const { return offset_; }
  std::span<const Term> terms() const;

  bool is_constant() const { return terms_ == nullptr; }
  int64_t constant() const;  // Of a constant index.
  std::optional<Var> as_var() const;

  Interval bounds() const;
  // The value when every unknown is typical and every axis is at 0.
  int64_t typical() const;

  // Compares forms. Two different forms may still agree at run time.
  friend bool operator==(const Index& a, const Index& b);
  friend std::strong_ordering operator<=>(const Index& a, const Index& b) = delete;

  // The sum of any terms, put in order, with like terms and matching quotients and remainders
  // merged.
  static Index sum(std::vector<Term> terms, int64_t offset);

 private:
  int64_t offset_ = 0;
  std::shared_ptr<const std::vector<Term>> terms_;
};

using Indices = std::vector<Index>;
using Shape = std::vector<Index>;

enum class AtomKind : uint8_t { var, product, floor_div, mod, min, max };

// The part of an index that is not linear.
struct AtomNode {
  AtomKind kind;
  Indices operands;  // A product's are single atoms, in order. The other operations have two.
  Interval bounds;
  int64_t typical = 0;
  uint64_t identity = 0;  // Of a variable; otherwise that of the newest variable inside.
  std::string name;
  std::optional<Index> extent;
};

Index operator+(const Index& a, const Index& b);
Index operator-(const Index& a, const Index& b);
Index operator-(const Index& a);
Index operator*(const Index& a, const Index& b);
Index floor_div(const Index& a, const Index& divisor);
Index ceil_div(const Index& a, const Index& divisor);
Index mod(const Index& a, const Index& divisor);
Index min(const Index& a, const Index& b);
Index max(const Index& a, const Index& b);
Index round_up(const Index& a, const Index& multiple);
Index product(std::span<const Index> factors);

// Whether `a <= b` whatever the variables are. False may mean "cannot tell".
bool always_at_most(const Index& a, const Index& b);

// A total order on forms, for containers.
struct IndexOrder {
  bool operator()(const Index& a, const Index& b) const;
};

using Substitution = std::map<Var, Index>;
Index substitute(const Index& index, const Substitution& values);
Indices substitute(const Indices& indices, const Substitution& values);

void for_each_var(const Index& index, const std::function<void(const Var&)>& visit);
bool depends_on(const Index& index, const Var& var);
bool any_depends_on(const Indices& indices, const Var& var);

// How far `index` moves for each step of `var`, if that is the same for every step.
std::optional<Index> stride_of(const Index& index, const Var& var);

// Row-major positions.
Index flatten(const Indices& indices, const Shape& shape);
Indices unflatten(const Index& position, const Shape& shape);

Shape to_shape(std::span<const int64_t> sizes);
std::optional<std::vector<int64_t>> to_sizes(const Shape& shape);
Indices to_indices(std::span<const Var> vars);
std::vector<Var> make_axes(const Shape& shape);
Shape extents_of(std::span<const Var> axes);

}  // namespace burnish
