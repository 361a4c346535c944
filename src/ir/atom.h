// What the index rules share. Only src/ir includes this.
#pragma once

#include "ir/index.h"

namespace burnish {

// Of one end of an interval.
inline bool is_known(int64_t end) {
  return end > -Interval::unbounded && end < Interval::unbounded;
}

constexpr int64_t floor_quotient(int64_t a, int64_t divisor) {
  return a / divisor - (a % divisor < 0 ? 1 : 0);
}

constexpr int64_t floor_remainder(int64_t a, int64_t divisor) {
  return a - floor_quotient(a, divisor) * divisor;
}

// An operation on constants. A divisor below 1, which only dead code has, acts as 1.
int64_t fold_atom(AtomKind kind, int64_t a, int64_t b);

// The atom as it stands, with its bounds worked out and no rule applied.
Index make_atom(AtomKind kind, Indices operands);

int compare(const Atom& a, const Atom& b);

// The atoms whose product is `atom`.
Indices factors_of(const Atom& atom);

}  // namespace burnish
