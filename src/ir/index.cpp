// The normal form itself: variables, bounds, sums and products. Division is in division.cpp.
#include "ir/index.h"

#include <algorithm>
#include <atomic>

#include "ir/atom.h"
#include "support/error.h"

namespace burnish {
namespace {

constexpr int64_t unbounded = Interval::unbounded;

int64_t saturating_multiply(int64_t a, int64_t b) {
  int64_t result = 0;
  if (__builtin_mul_overflow(a, b, &result)) return (a < 0) == (b < 0) ? unbounded : -unbounded;
  return std::clamp(result, -unbounded, unbounded);
}

Interval operator+(Interval a, Interval b) {
  const auto end = [](int64_t x, int64_t y, int64_t unknown) {
    return is_known(x) && is_known(y) && is_known(x + y) ? x + y : unknown;
  };
  return {end(a.low, b.low, -unbounded), end(a.high, b.high, unbounded)};
}

Interval operator*(Interval a, Interval b) {
  const auto [low, high] =
      std::minmax({saturating_multiply(a.low, b.low), saturating_multiply(a.low, b.high),
                   saturating_multiply(a.high, b.low), saturating_multiply(a.high, b.high)});
  return {low, high};
}

Interval bounds_of(AtomKind kind, Interval a, Interval b) {
  const auto quotient = [](int64_t x, int64_t divisor) {
    return is_known(x) ? fold_atom(AtomKind::floor_div, x, divisor) : x;
  };
  switch (kind) {
    case AtomKind::floor_div:
      return {std::min(quotient(a.low, b.low), quotient(a.low, b.high)),
              std::max(quotient(a.high, b.low), quotient(a.high, b.high))};
    case AtomKind::mod: {
      const int64_t high = is_known(b.high) ? std::max<int64_t>(b.high - 1, 0) : unbounded;
      return {0, a.low >= 0 ? std::min(a.high, high) : high};
    }
    case AtomKind::min: return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case AtomKind::max: return {std::max(a.low, b.low), std::max(a.high, b.high)};
    default: return a * b;
  }
}

Var make_var(AtomNode node) {
  static std::atomic<uint64_t> count = 0;
  node.identity = ++count;
  return Var(std::make_shared<const AtomNode>(std::move(node)));
}

template <class T>
int order(const T& a, const T& b) {
  return a < b ? -1 : (b < a ? 1 : 0);
}

int compare(const Index& a, const Index& b) {
  if (const int c = order(a.offset(), b.offset())) return c;
  if (const int c = order(a.terms().size(), b.terms().size())) return c;
  for (size_t i = 0; i < a.terms().size(); ++i) {
    if (const int c = order(a.terms()[i].coefficient, b.terms()[i].coefficient)) return c;
    if (const int c = compare(a.terms()[i].atom, b.terms()[i].atom)) return c;
  }
  return 0;
}

void merge_like_terms(std::vector<Term>& terms) {
  std::ranges::sort(terms,
                    [](const Term& a, const Term& b) { return compare(a.atom, b.atom) < 0; });
  std::vector<Term> merged;
  for (Term& term : terms) {
    if (!merged.empty() && compare(merged.back().atom, term.atom) == 0)
      merged.back().coefficient += term.coefficient;
    else
      merged.push_back(std::move(term));
  }
  std::erase_if(merged, [](const Term& term) { return term.coefficient == 0; });
  terms = std::move(merged);
}

bool contains(const std::vector<Term>& terms, const Term& wanted) {
  return std::ranges::any_of(terms, [&](const Term& term) {
    return term.coefficient == wanted.coefficient && compare(term.atom, wanted.atom) == 0;
  });
}

// a * (y % m) + a * m * (y / m)  ->  a * y
// This is what undoes a reshape, or a fusion of loops, where memory is contiguous.
bool rejoin_remainder(std::vector<Term>& terms, int64_t& offset) {
  if (terms.size() < 2) return false;
  for (const Term& term : terms) {
    if (term.atom->kind != AtomKind::mod) continue;
    const Index &y = term.atom->operands[0], &m = term.atom->operands[1];
    const Index whole = term.coefficient * m * floor_div(y, m);
    const auto present = [&](const Term& part) { return contains(terms, part); };
    if (whole.is_constant() || !std::ranges::all_of(whole.terms(), present)) continue;
    // The remainder is taken away by itself: in one sum with the quotient it would come back here.
    const Index change = term.coefficient * y - whole;
    terms.push_back({-term.coefficient, term.atom});
    terms.insert(terms.end(), change.terms().begin(), change.terms().end());
    offset += change.offset();
    return true;
  }
  return false;
}

Index multiply(const Atom& a, const Atom& b) {
  Indices factors = factors_of(a);
  for (const Index& factor : factors_of(b)) factors.push_back(factor);
  std::ranges::sort(factors, IndexOrder{});
  return make_atom(AtomKind::product, std::move(factors));
}

Index rebuild(AtomKind kind, const Indices& operands) {
  switch (kind) {
    case AtomKind::floor_div: return floor_div(operands[0], operands[1]);
    case AtomKind::mod: return mod(operands[0], operands[1]);
    case AtomKind::min: return min(operands[0], operands[1]);
    case AtomKind::max: return max(operands[0], operands[1]);
    default: return product(operands);
  }
}

// The last value of an axis whose extent is not a constant, which its interval cannot express.
std::optional<Index> symbolic_top(const AtomNode& atom) {
  if (atom.kind == AtomKind::mod && !atom.operands[1].is_constant()) return atom.operands[1] - 1;
  if (atom.extent && !atom.extent->is_constant()) return *atom.extent - 1;
  return std::nullopt;
}

bool never_negative(const Index& index) {
  if (index.bounds().low >= 0) return true;
  // Newest first, since an extent mentions only older variables.
  for (size_t i = index.terms().size(); i-- > 0;) {
    const Term& term = index.terms()[i];
    if (term.coefficient > 0) continue;
    if (const std::optional<Index> top = symbolic_top(*term.atom))
      return never_negative(index - Index(term) + term.coefficient * *top);
  }
  // y - d < d * (y / d) <= y relates a quotient to the other terms, as in round_up(y, d) - y.
  if (index.terms().size() < 2 || index.typical() < 0) return false;
  for (const Term& term : index.terms()) {
    if (term.atom->kind != AtomKind::floor_div || !term.atom->operands[1].is_constant()) continue;
    const Index& y = term.atom->operands[0];
    const int64_t d = term.atom->operands[1].constant();
    if (!is_known(saturating_multiply(std::max(-index.bounds().low, index.bounds().high), 4 * d)))
      continue;
    const Index least = term.coefficient * (term.coefficient > 0 ? y - d + 1 : y);
    return never_negative((index - Index(term)) * d + least + d - 1);
  }
  return false;
}

}  // namespace

int64_t fold_atom(AtomKind kind, int64_t a, int64_t b) {
  switch (kind) {
    case AtomKind::floor_div: return floor_quotient(a, std::max<int64_t>(b, 1));
    case AtomKind::mod: return floor_remainder(a, std::max<int64_t>(b, 1));
    case AtomKind::min: return std::min(a, b);
    case AtomKind::max: return std::max(a, b);
    default: return saturating_multiply(a, b);
  }
}

Index make_atom(AtomKind kind, Indices operands) {
  AtomNode node{.kind = kind, .bounds = operands[0].bounds(), .typical = operands[0].typical()};
  for (size_t i = 1; i < operands.size(); ++i) {
    node.bounds = bounds_of(kind, node.bounds, operands[i].bounds());
    node.typical = fold_atom(kind, node.typical, operands[i].typical());
  }
  if (node.bounds.low == node.bounds.high && is_known(node.bounds.low)) return node.bounds.low;
  for (const Index& operand : operands)
    if (!operand.is_constant())
      node.identity = std::max(node.identity, operand.terms().back().atom->identity);
  node.operands = std::move(operands);
  return Index(Term{1, std::make_shared<const AtomNode>(std::move(node))});
}

int compare(const Atom& a, const Atom& b) {
  if (a == b) return 0;
  if (const int c = order(a->identity, b->identity)) return c;
  if (const int c = order(a->kind, b->kind)) return c;
  if (const int c = order(a->operands.size(), b->operands.size())) return c;
  for (size_t i = 0; i < a->operands.size(); ++i)
    if (const int c = compare(a->operands[i], b->operands[i])) return c;
  return 0;
}

Indices factors_of(const Atom& atom) {
  return atom->kind == AtomKind::product ? atom->operands : Indices{Index(Term{1, atom})};
}

Var Var::axis(std::string name, const Index& extent) {
  const int64_t most = extent.bounds().high;
  return make_var({.kind = AtomKind::var,
                   .bounds = {0, is_known(most) ? std::max<int64_t>(most - 1, 0) : unbounded},
                   .name = std::move(name),
                   .extent = extent});
}

Var Var::unknown(std::string name, Interval bounds, int64_t typical) {
  return make_var(
      {.kind = AtomKind::var, .bounds = bounds, .typical = typical, .name = std::move(name)});
}

const std::string& Var::name() const { return atom_->name; }
Interval Var::bounds() const { return atom_->bounds; }
bool Var::operator<(const Var& other) const { return atom_->identity < other.atom_->identity; }

const Index& Var::extent() const {
  ensure(atom_->extent.has_value(), "only an axis has an extent");
  return *atom_->extent;
}

Index::Index(const Var& var) {
  const Interval bounds = var.bounds();
  *this = bounds.low == bounds.high ? Index(bounds.low) : Index(Term{1, var.atom()});
}

Index::Index(const Term& term) {
  if (term.coefficient != 0) terms_ = std::make_shared<const std::vector<Term>>(1, term);
}

Index Index::sum(std::vector<Term> terms, int64_t offset) {
  do merge_like_terms(terms);
  while (rejoin_remainder(terms, offset));
  Index result(offset);
  if (!terms.empty()) result.terms_ = std::make_shared<const std::vector<Term>>(std::move(terms));
  return result;
}

std::span<const Term> Index::terms() const {
  return terms_ ? std::span<const Term>(*terms_) : std::span<const Term>();
}

int64_t Index::constant() const {
  ensure(is_constant(), "the index is a constant");
  return offset_;
}

std::optional<Var> Index::as_var() const {
  if (offset_ != 0 || terms().size() != 1) return std::nullopt;
  const Term& term = terms().front();
  if (term.coefficient != 1 || term.atom->kind != AtomKind::var) return std::nullopt;
  return Var(term.atom);
}

Interval Index::bounds() const {
  Interval result{offset_, offset_};
  for (const Term& term : terms())
    result = result + Interval{term.coefficient, term.coefficient} * term.atom->bounds;
  return result;
}

int64_t Index::typical() const {
  int64_t result = offset_;
  for (const Term& term : terms()) result += term.coefficient * term.atom->typical;
  return result;
}

bool operator==(const Index& a, const Index& b) { return compare(a, b) == 0; }
bool IndexOrder::operator()(const Index& a, const Index& b) const { return compare(a, b) < 0; }

Index operator+(const Index& a, const Index& b) {
  if (a.is_constant() && b.is_constant()) return a.offset() + b.offset();
  if (b == 0) return a;
  if (a == 0) return b;
  std::vector<Term> terms(a.terms().begin(), a.terms().end());
  terms.insert(terms.end(), b.terms().begin(), b.terms().end());
  return Index::sum(std::move(terms), a.offset() + b.offset());
}

Index operator-(const Index& a) { return a * -1; }
Index operator-(const Index& a, const Index& b) { return a + -b; }

Index operator*(const Index& a, const Index& b) {
  if (a.is_constant() && b.is_constant()) return saturating_multiply(a.offset(), b.offset());
  if (b == 1) return a;
  if (a == 1) return b;
  std::vector<Term> terms;
  int64_t offset = saturating_multiply(a.offset(), b.offset());
  for (const Term& x : a.terms())
    terms.push_back({saturating_multiply(x.coefficient, b.offset()), x.atom});
  for (const Term& y : b.terms()) {
    terms.push_back({saturating_multiply(y.coefficient, a.offset()), y.atom});
    for (const Term& x : a.terms()) {
      const Index both = multiply(x.atom, y.atom);
      const int64_t coefficient = saturating_multiply(x.coefficient, y.coefficient);
      offset += coefficient * both.offset();
      for (const Term& z : both.terms()) terms.push_back({coefficient, z.atom});
    }
  }
  return Index::sum(std::move(terms), offset);
}

Index min(const Index& a, const Index& b) {
  if (always_at_most(a, b)) return a;
  if (always_at_most(b, a)) return b;
  return make_atom(AtomKind::min, compare(a, b) < 0 ? Indices{a, b} : Indices{b, a});
}

Index max(const Index& a, const Index& b) {
  if (always_at_most(b, a)) return a;
  if (always_at_most(a, b)) return b;
  return make_atom(AtomKind::max, compare(a, b) < 0 ? Indices{a, b} : Indices{b, a});
}

Index product(std::span<const Index> factors) {
  Index result = 1;
  for (const Index& factor : factors) result = result * factor;
  return result;
}

bool always_at_most(const Index& a, const Index& b) {
  if (a.bounds().high <= b.bounds().low && is_known(b.bounds().low)) return true;
  if (a.is_constant() && b.is_constant()) return a.offset() <= b.offset();
  return never_negative(b - a);
}

Index substitute(const Index& index, const Substitution& values) {
  std::vector<Term> terms;
  int64_t offset = index.offset();
  bool changed = false;
  for (const Term& term : index.terms()) {
    std::optional<Index> value;
    if (term.atom->kind == AtomKind::var) {
      if (const auto found = values.find(Var(term.atom)); found != values.end())
        value = found->second;
    } else if (const Indices operands = substitute(term.atom->operands, values);
               operands != term.atom->operands) {
      value = rebuild(term.atom->kind, operands);
    }
    if (!value) {
      terms.push_back(term);
      continue;
    }
    changed = true;
    offset += term.coefficient * value->offset();
    for (const Term& part : value->terms())
      terms.push_back({term.coefficient * part.coefficient, part.atom});
  }
  return changed ? Index::sum(std::move(terms), offset) : index;
}

Indices substitute(const Indices& indices, const Substitution& values) {
  Indices result;
  result.reserve(indices.size());
  for (const Index& index : indices) result.push_back(substitute(index, values));
  return result;
}

void for_each_var(const Index& index, const std::function<void(const Var&)>& visit) {
  for (const Term& term : index.terms()) {
    if (term.atom->kind == AtomKind::var) visit(Var(term.atom));
    for (const Index& operand : term.atom->operands) for_each_var(operand, visit);
  }
}

bool depends_on(const Index& index, const Var& var) {
  return std::ranges::any_of(index.terms(), [&](const Term& term) {
    return term.atom == var.atom() ||
           std::ranges::any_of(term.atom->operands,
                               [&](const Index& operand) { return depends_on(operand, var); });
  });
}

bool any_depends_on(const Indices& indices, const Var& var) {
  return std::ranges::any_of(indices, [&](const Index& index) { return depends_on(index, var); });
}

std::optional<Index> stride_of(const Index& index, const Var& var) {
  Index stride = 0;
  for (const Term& term : index.terms()) {
    if (!depends_on(Index(term), var)) continue;
    Indices others = factors_of(term.atom);
    if (std::erase(others, Index(var)) != 1) return std::nullopt;
    const Index factor = product(others);
    if (depends_on(factor, var)) return std::nullopt;
    stride = stride + term.coefficient * factor;
  }
  return stride;
}

Index flatten(const Indices& indices, const Shape& shape) {
  Index position = 0;
  for (size_t i = 0; i < shape.size(); ++i) position = position * shape[i] + indices[i];
  return position;
}

Indices unflatten(const Index& position, const Shape& shape) {
  Indices indices(shape.size());
  Index rest = position;
  for (size_t i = shape.size(); i-- > 0;) {
    // The outermost axis that is longer than 1 takes all that is left, and needs no modulus.
    const bool outermost = product(std::span(shape).first(i)) == 1;
    indices[i] = shape[i] == 1 ? Index(0) : (outermost ? rest : mod(rest, shape[i]));
    rest = floor_div(rest, shape[i]);
  }
  return indices;
}

Shape to_shape(std::span<const int64_t> sizes) { return {sizes.begin(), sizes.end()}; }

std::optional<std::vector<int64_t>> to_sizes(const Shape& shape) {
  std::vector<int64_t> sizes;
  for (const Index& dim : shape) {
    if (!dim.is_constant()) return std::nullopt;
    sizes.push_back(dim.constant());
  }
  return sizes;
}

Indices to_indices(std::span<const Var> vars) { return {vars.begin(), vars.end()}; }

std::vector<Var> make_axes(const Shape& shape) {
  std::vector<Var> axes;
  for (const Index& dim : shape) axes.push_back(Var::axis("i" + std::to_string(axes.size()), dim));
  return axes;
}

Shape extents_of(std::span<const Var> axes) {
  Shape extents;
  for (const Var& axis : axes) extents.push_back(axis.extent());
  return extents;
}

}  // namespace burnish
