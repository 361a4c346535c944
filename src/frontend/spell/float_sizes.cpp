#include "frontend/spell/float_sizes.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "ops/concat.h"
#include "ops/elementwise.h"
#include "ops/reshape.h"
#include "ops/sizes.h"
#include "support/elements.h"

namespace burnish::spell {
namespace {

constexpr int64_t most_traced_elements = 16;
constexpr int deepest = 64;
// With these, one more operation cannot overflow.
constexpr int64_t largest_numerator = int64_t{1} << 40;
constexpr int64_t largest_factor = int64_t{1} << 20;
constexpr int64_t largest_denominator = 256;

using Fractions = std::vector<Fraction>;

bool is_within(const Index& x, int64_t limit) {
  return always_at_most(-limit, x) && always_at_most(x, limit);
}

std::optional<Fraction> from_real(double value) {
  for (int64_t denominator = 1; denominator <= largest_denominator; denominator *= 2) {
    const double numerator = value * static_cast<double>(denominator);
    if (numerator == std::floor(numerator) && std::abs(numerator) <= largest_numerator)
      return Fraction{static_cast<int64_t>(numerator), denominator};
  }
  return std::nullopt;
}

std::optional<Fraction> times(const Fraction& a, const Fraction& b) {
  if (!is_within(a.numerator, largest_factor) && !is_within(b.numerator, largest_factor))
    return std::nullopt;
  return Fraction{a.numerator * b.numerator, a.denominator * b.denominator};
}

std::optional<Fraction> apply(Fn fn, const Fraction& a, const Fraction& b) {
  const int64_t common = std::max(a.denominator, b.denominator);
  const Index x = a.numerator * (common / a.denominator),
              y = b.numerator * (common / b.denominator);
  switch (fn) {
    case Fn::neg: return Fraction{-x, common};
    case Fn::floor: return Fraction{a.floor()};
    case Fn::ceil: return Fraction{a.ceil()};
    case Fn::add: return Fraction{x + y, common};
    case Fn::sub: return Fraction{x - y, common};
    case Fn::min: return Fraction{min(x, y), common};
    case Fn::max: return Fraction{max(x, y), common};
    case Fn::mul: return times(a, b);
    case Fn::div: {
      const int64_t divisor = b.numerator.is_constant() ? b.numerator.constant() : 0;
      if (divisor <= 0 || !std::has_single_bit(static_cast<uint64_t>(divisor))) return std::nullopt;
      return times(a, {b.denominator, divisor});
    }
    default: return std::nullopt;
  }
}

class Finder {
 public:
  explicit Finder(Known& known) : known_(known) {}

  // An element that is no fraction is left out, which the count then shows.
  std::optional<Fractions> find(Value x, int depth) {
    const Index count = x.type().size();
    if (depth > deepest || x.rank() > 1 || !count.is_constant() ||
        count.constant() > most_traced_elements)
      return std::nullopt;
    if (!found_.contains(x.id)) {
      Fractions elements = is_float(x.dtype()) ? of_floats(x, depth) : of_integers(x);
      std::erase_if(elements, [](const Fraction& each) {
        return each.denominator > largest_denominator ||
               !is_within(each.numerator, largest_numerator);
      });
      found_.emplace(x.id, std::move(elements));
    }
    const Fractions& elements = found_.at(x.id);
    return count == std::ssize(elements) ? std::optional(elements) : std::nullopt;
  }

 private:
  Fractions of_integers(Value x) {
    Fractions result;
    for (const Index& each : known_.integers(x).value_or(Indices()))
      if (is_within(each, largest_numerator - 1))  // Known draws larger constants in to there.
        result.push_back({each});
    return result;
  }

  Fractions of_floats(Value x, int depth) {
    Fractions result;
    const auto keep = [&](const std::optional<Fraction>& each) {
      if (each) result.push_back(*each);
    };
    if (const std::optional<Tensor> tensor = known_.tensor(x)) {
      for (int64_t i = 0; i < tensor->size(); ++i) keep(from_real(load_element(*tensor, i)));
      return result;
    }
    const Node* node = x.graph->producer(x.id);
    if (!node) return {};
    std::vector<Fractions> inputs;
    for (const ValueId input : node->inputs) {
      std::optional<Fractions> elements = find({x.graph, input}, depth + 1);
      if (!elements) return {};
      inputs.push_back(std::move(*elements));
    }
    if (const auto* function = node->as<ops::Elementwise>()) {
      const Fractions &a = inputs.front(), &b = inputs.back();
      for (int64_t i = 0; i < x.type().size().constant(); ++i)
        keep(apply(function->fn, a[i % a.size()], b[i % b.size()]));
    } else if (node->as<ops::Cast>() || node->as<ops::Reshape>() || node->as<ops::Concat>()) {
      for (const Fractions& part : inputs) result.insert(result.end(), part.begin(), part.end());
    }
    return result;
  }

  Known& known_;
  std::map<ValueId, Fractions> found_;
};

}  // namespace

Index Fraction::truncated() const {
  if (denominator == 1) return numerator;
  return floor_div(max(numerator, 0), denominator) - floor_div(max(-numerator, 0), denominator);
}

std::optional<std::vector<Fraction>> as_fractions(Value x, Known& known) {
  return Finder(known).find(x, 0);
}

Value cast_keeping_sizes(Value x, DType dtype, Known& known) {
  const bool may_be_size = is_float(x.dtype()) && (dtype == DType::i64 || dtype == DType::i32);
  const auto fractions = may_be_size ? as_fractions(x, known) : std::nullopt;
  if (!fractions || known.tensor(x)) return ops::cast(x, dtype);
  Indices sizes;
  for (const Fraction& each : *fractions) sizes.push_back(each.truncated());
  return ops::cast(ops::reshape(ops::sizes(*x.graph, sizes), x.shape()), dtype);
}

}  // namespace burnish::spell
