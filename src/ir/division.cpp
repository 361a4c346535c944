// The rules for floor division and modulo.
//
// Splitting a loop, blocking a layout and reshaping a tensor all write `outer * size + inner` and
// later ask for its quotient or remainder. Each rule takes multiples of the divisor out of the
// dividend, and then uses bounds to see whether what is left can cross a multiple at all.
#include <algorithm>
#include <numeric>
#include <set>

#include "ir/atom.h"

namespace burnish {
namespace {

// dividend == quotient * divisor + rest
struct Parts {
  Index quotient;
  Index rest;
};

Parts take_multiples(const Index& dividend, int64_t divisor) {
  std::vector<Term> multiples, others;
  for (const Term& term : dividend.terms()) {
    if (term.coefficient % divisor == 0)
      multiples.push_back({term.coefficient / divisor, term.atom});
    else
      others.push_back(term);
  }
  return {Index::sum(std::move(multiples), floor_quotient(dividend.offset(), divisor)),
          Index::sum(std::move(others), floor_remainder(dividend.offset(), divisor))};
}

std::optional<Index> divide_exactly(const Term& term, const Term& divisor) {
  if (term.coefficient % divisor.coefficient != 0) return std::nullopt;
  Indices factors = factors_of(term.atom);
  for (const Index& factor : factors_of(divisor.atom)) {
    const auto found = std::ranges::find(factors, factor);
    if (found == factors.end()) return std::nullopt;
    factors.erase(found);
  }
  return term.coefficient / divisor.coefficient * product(factors);
}

// Long division by the divisor's leading term: the one of the highest degree.
Parts take_multiples(const Index& dividend, const Index& divisor) {
  if (divisor.is_constant()) return take_multiples(dividend, divisor.constant());
  const auto degree = [](const Term& term) { return factors_of(term.atom).size(); };
  const Term& leading = *std::ranges::max_element(divisor.terms(), {}, degree);
  Index quotient = 0;
  for (const Term& term : dividend.terms())
    if (const std::optional<Index> part = divide_exactly(term, leading))
      quotient = quotient + *part;
  const Index rest = dividend - quotient * divisor;
  if (rest.terms().size() > dividend.terms().size()) return {0, dividend};
  return {quotient, rest};
}

// The quotient, if bounds show that it never changes.
std::optional<int64_t> fixed_quotient(const Index& dividend, const Index& divisor) {
  if (!divisor.is_constant()) {
    if (always_at_most(0, dividend) && always_at_most(dividend + 1, divisor)) return 0;
    return std::nullopt;
  }
  const Interval bounds = dividend.bounds();
  const int64_t quotient = floor_quotient(bounds.low, divisor.constant());
  if (quotient != floor_quotient(bounds.high, divisor.constant())) return std::nullopt;
  return quotient;
}

// dividend == coarse * unit + fine, where `unit` divides the divisor and 0 <= fine < unit.
struct Units {
  int64_t unit;
  Index coarse;
  Index fine;
};

std::optional<Units> find_common_unit(const Index& dividend, int64_t divisor) {
  std::set<int64_t, std::greater<>> units;
  for (const Term& term : dividend.terms()) {
    for (const int64_t unit : std::vector(units.begin(), units.end()))
      units.insert(std::gcd(unit, term.coefficient));
    units.insert(std::gcd(divisor, term.coefficient));
  }
  for (const int64_t unit : units) {
    if (unit == 1 || unit == divisor) continue;
    const auto [coarse, fine] = take_multiples(dividend, unit);
    if (const std::optional<int64_t> carry = fixed_quotient(fine, unit))
      return Units{unit, coarse + *carry, fine - *carry * unit};
  }
  return std::nullopt;
}

// The atom, if `index` is one of the given kind with a constant divisor, plus a constant.
const AtomNode* lone_atom(const Index& index, AtomKind kind) {
  if (index.terms().size() != 1 || index.terms()[0].coefficient != 1) return nullptr;
  const AtomNode& atom = *index.terms()[0].atom;
  return atom.kind == kind && atom.operands[1].is_constant() ? &atom : nullptr;
}

bool is_bounded(const Index& index) {
  const Interval bounds = index.bounds();
  return is_known(bounds.low) && is_known(bounds.high);
}

Index divide_rest(const Index& rest, int64_t divisor) {
  // (coarse * u + fine) / d  ->  coarse / (d / u)
  if (const std::optional<Units> units = find_common_unit(rest, divisor))
    return floor_div(units->coarse, divisor / units->unit);
  // (y / e + k) / d  ->  (y + k * e) / (e * d)
  if (const AtomNode* inner = lone_atom(rest, AtomKind::floor_div)) {
    const Index &y = inner->operands[0], &e = inner->operands[1];
    return floor_div(y + rest.offset() * e, e * divisor);
  }
  // (y % m) / d  ->  (y / d) % (m / d), where d divides m
  if (const AtomNode* inner = lone_atom(rest, AtomKind::mod)) {
    const int64_t m = inner->operands[1].constant();
    if (rest.offset() == 0 && m % divisor == 0)
      return mod(floor_div(inner->operands[0], divisor), m / divisor);
  }
  return make_atom(AtomKind::floor_div, {rest, divisor});
}

Index reduce_rest(const Index& rest, int64_t divisor) {
  // (coarse * u + fine) % d  ->  coarse % (d / u) * u + fine
  if (const std::optional<Units> units = find_common_unit(rest, divisor))
    return mod(units->coarse, divisor / units->unit) * units->unit + units->fine;
  // (a * (y % m) + z) % d  ->  (a * y + z) % d, where d divides a * m
  for (const Term& term : rest.terms()) {
    if (term.atom->kind != AtomKind::mod) continue;
    const Index &y = term.atom->operands[0], &m = term.atom->operands[1];
    if (!m.is_constant() || m.constant() % (divisor / std::gcd(divisor, term.coefficient)) != 0)
      continue;
    // The inner remainder may be all that keeps the product from overflowing.
    const Index whole = rest - Index(term) + term.coefficient * y;
    if (is_bounded(whole) || !is_bounded(y)) return mod(whole, divisor);
  }
  return make_atom(AtomKind::mod, {rest, divisor});
}

}  // namespace

Index floor_div(const Index& a, const Index& divisor) {
  if (always_at_most(divisor, 1)) return a;
  const auto [quotient, rest] = take_multiples(a, divisor);
  if (const std::optional<int64_t> carry = fixed_quotient(rest, divisor)) return quotient + *carry;
  if (divisor.is_constant()) return quotient + divide_rest(rest, divisor.constant());
  return quotient + make_atom(AtomKind::floor_div, {rest, divisor});
}

Index mod(const Index& a, const Index& divisor) {
  if (always_at_most(divisor, 1)) return 0;
  const Index rest = take_multiples(a, divisor).rest;
  if (const std::optional<int64_t> carry = fixed_quotient(rest, divisor))
    return rest - *carry * divisor;
  if (divisor.is_constant()) return reduce_rest(rest, divisor.constant());
  return make_atom(AtomKind::mod, {rest, divisor});
}

Index ceil_div(const Index& a, const Index& divisor) { return floor_div(a + divisor - 1, divisor); }

Index round_up(const Index& a, const Index& multiple) { return ceil_div(a, multiple) * multiple; }

}  // namespace burnish
