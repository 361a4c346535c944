#include "api/element.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "graph/graph.h"
#include "ir/print.h"
#include "support/text.h"

namespace burnish::api {
namespace {

constexpr int most_depth = 500;
constexpr size_t most_axes = 12;
constexpr double most_points = 0x1p36;

// Halves are only stored.
DType arithmetic_type(DType type) { return is_half(type) ? DType::f32 : type; }

DType join_types(DType a, DType b) {
  if (a == DType::boolean || b == DType::boolean || is_float(a) || is_float(b) ||
      is_signed_integer(a) == is_signed_integer(b))
    return std::max(a, b);
  const DType with_sign = std::min(a, b), without = std::max(a, b);
  if (size_bytes(with_sign) > size_bytes(without)) return with_sign;
  throw UserError(
      {.cause = fmt::format("{} and {} have no common type", to_string(a), to_string(b)),
       .cure = "cast one of them"});
}

DType common_type(const Elements& operands) {
  std::optional<DType> type;
  for (const Element& x : operands)
    if (!x.is_literal) type = join_types(type.value_or(x.value.dtype()), x.value.dtype());
  for (const Element& x : operands) {
    if (!x.is_literal) continue;
    const DType own = settled(x).dtype();
    if (!type || *type == DType::boolean || (is_float(own) && !is_float(*type))) type = own;
  }
  return arithmetic_type(type.value());
}

bool are_literals(const Elements& all) { return std::ranges::all_of(all, &Element::is_literal); }

// The type of all the floats among `parts` but literals, if that is a half.
std::optional<DType> common_half(const Elements& parts) {
  std::optional<DType> half;
  for (const Element& part : parts) {
    const DType own = part.half.value_or(part.value.dtype());
    if (part.is_literal || !is_float(own)) continue;
    if (!is_half(own) || half.value_or(own) != own) return std::nullopt;
    half = own;
  }
  return half;
}

Expr promoted(const Element& x, DType type) {
  if (x.in_float32 && type == DType::f32) return *x.in_float32;
  if (is_half(x.value.dtype())) return cast(type, cast(DType::f32, x.value));
  Expr result = cast(type, x.value);
  if (x.is_literal && is_integer(type)) {
    const int64_t number = x.value.as<Constant>()->value.integer;
    if (result.as<Constant>()->value.integer != number || (number < 0 && !is_signed_integer(type)))
      throw UserError({.cause = fmt::format("{} does not fit in {}", number, to_string(type)),
                       .cure = "cast the other operand to a wider type"});
  }
  return result;
}

Exprs promoted(const Elements& operands, DType type) {
  Exprs values;
  for (const Element& x : operands) values.push_back(promoted(x, type));
  return values;
}

bool needs_floats(Fn fn) {
  return fn == Fn::div || fn == Fn::sqrt || (is_transcendental(fn) && fn != Fn::pow);
}

void require_defined(Fn fn, DType type) {
  try {
    result_type(fn, std::vector(arity(fn), type));
  } catch (const UserError& error) {
    throw UserError(
        {.cause = error.diagnosis().cause, .cure = "cast its operands to another type"});
  }
}

bool is_two(const Expr& x) {
  const Expr wide = cast(DType::f64, x);
  const auto* known = wide.as<Constant>();
  return known && known->value.real == 2;
}

// Index arithmetic counts on coefficients that are far from overflowing.
void require_modest(Fn fn, const Exprs& arguments) {
  const auto magnitude = [](const Index& index) {
    double sum = std::abs(static_cast<double>(index.offset()));
    for (const Term& term : index.terms()) sum += std::abs(static_cast<double>(term.coefficient));
    return sum;
  };
  const std::optional<Index> a = as_index(arguments.front()), b = as_index(arguments.back());
  if (!a || !b || (a->is_constant() && b->is_constant())) return;
  const double left = magnitude(*a), right = magnitude(*b);
  if ((fn == Fn::mul ? left * right : left + right) > most_points)
    throw UserError({.cause = "this arithmetic on indices has too large numbers in it",
                     .cure = "cast the index to uint64 or to a float first"});
}

// As `a` and `b` are, where the quotient of indices stays an index.
std::optional<Indices> as_division_of_indices(const Exprs& operands) {
  const std::optional<Index> a = as_index(operands[0]), b = as_index(operands[1]);
  return a && b && always_at_most(1, *b) ? std::optional(Indices{*a, *b}) : std::nullopt;
}

// Whether the division that left `rest` rounded up.
Expr has_rounded_up(const Expr& rest, const Expr& divisor) {
  const Expr zero = constant(rest.dtype(), 0.0);
  return call(Fn::bit_not, {call(Fn::equal, {rest, zero})}) &&
         call(Fn::bit_xor, {call(Fn::less, {rest, zero}), call(Fn::less, {divisor, zero})});
}

struct Division {
  Expr quotient;
  Expr rest;
};

// Floats are divided in float64, where a float32's rest is exact while the quotient is below 2^29.
Division divide_down(const Exprs& x) {
  if (const std::optional<Indices> indices = as_division_of_indices(x))
    return {index_value(floor_div((*indices)[0], (*indices)[1])),
            index_value(mod((*indices)[0], (*indices)[1]))};
  const DType type = x[0].dtype(), wide = is_float(type) ? DType::f64 : type;
  require_defined(Fn::div, type);
  const Expr a = cast(wide, x[0]), b = cast(wide, x[1]);
  const Expr quotient = is_float(type) ? call(Fn::floor, {a / b}) : a / b;
  const Expr rest =
      is_float(type) ? call(Fn::fma, {call(Fn::neg, {quotient}), b, a}) : call(Fn::rem, {a, b});
  const Expr is_over = has_rounded_up(rest, b);
  return {cast(type, quotient - cast(wide, is_over)), cast(type, select(is_over, rest + b, rest))};
}

}  // namespace

Element integer_literal(int64_t value) {
  return {.value = constant(DType::i64, Scalar{.integer = value}), .is_literal = true};
}

Element real_literal(double value) {
  return {.value = constant(DType::f64, value), .is_literal = true};
}

Element made_of(Expr value, const Elements& parts) {
  Element result{std::move(value)};
  for (const Element& part : parts) {
    result.depth = std::max(result.depth, part.depth + 1);
    for (const std::shared_ptr<const Array>& array : part.reads)
      if (std::ranges::count(result.reads, array) == 0) result.reads.push_back(array);
  }
  if (result.value.dtype() == DType::f32) result.half = common_half(parts);
  if (result.depth > most_depth)
    throw UserError(
        {.cause = fmt::format("the expression is nested over {} deep", most_depth),
         .cure = "write a long sum as a reduction, or give a part a tensor of its own"});
  return result;
}

Expr settled(const Element& x) {
  if (x.half) return cast(*x.half, x.value);
  return x.is_literal && is_float(x.value.dtype()) ? promoted(x, DType::f32) : x.value;
}

std::optional<int64_t> as_integer(const Element& x) {
  const auto* known = x.value.as<Constant>();
  return known && is_integer(x.value.dtype()) ? std::optional(known->value.integer) : std::nullopt;
}

Element convert(const Element& x, DType type) {
  const DType from = x.value.dtype();
  const bool passes_float32 = from != type && (is_half(from) || is_half(type));
  Element result = made_of(cast(type, passes_float32 ? cast(DType::f32, x.value) : x.value), {x});
  result.half.reset();
  return result;
}

Element apply(Fn fn, const Elements& arguments) {
  DType type = common_type(arguments);
  if (needs_floats(fn) && !is_float(type)) type = DType::f32;
  require_defined(fn, type);
  // A function of numbers is a number, with all its digits.
  if (is_float(type) && are_literals(arguments)) {
    const Expr number = call(fn, promoted(arguments, DType::f64));
    if (const auto* known = number.as<Constant>(); known && is_float(number.dtype()))
      return real_literal(known->value.real);
  }
  const Exprs values = promoted(arguments, type);
  require_modest(fn, values);
  // A square is a product, which a sum takes in with one instruction.
  if (fn == Fn::pow && arguments[1].is_literal && is_two(values[1])) {
    const Element base = made_of(values[0], arguments);
    return apply(Fn::mul, {base, base});
  }
  return made_of(call(fn, values), arguments);
}

Element floor_divide(const Element& a, const Element& b) {
  return made_of(divide_down(promoted({a, b}, common_type({a, b}))).quotient, {a, b});
}

Element remainder(const Element& a, const Element& b) {
  return made_of(divide_down(promoted({a, b}, common_type({a, b}))).rest, {a, b});
}

Element where(const Element& condition, const Element& a, const Element& b) {
  if (condition.value.dtype() != DType::boolean)
    throw UserError(
        {.where = "where",
         .cause = fmt::format("its condition is {}", to_string(settled(condition).dtype())),
         .cure = "give it a comparison"});
  bool compares_indices = false;
  for_each_node({condition.value}, [&](const Expr& x) {
    const auto* test = x.as<Apply>();
    compares_indices =
        compares_indices || (test && x.dtype() == DType::boolean &&
                             as_index(test->arguments.front()) && as_index(test->arguments.back()));
  });
  const auto choice_in = [&](DType type) {
    return (compares_indices ? guard : select)(condition.value, promoted(a, type),
                                               promoted(b, type));
  };
  const DType type = common_type({a, b});
  if (!is_float(type) || !are_literals({a, b})) return made_of(choice_in(type), {condition, a, b});
  Element literal = made_of(choice_in(DType::f64), {condition, a, b});
  literal.is_literal = true;
  literal.in_float32 = choice_in(DType::f32);
  return literal;
}

Element reduce_over(Reducer reducer, const Elements& extents, const Formula& term) {
  const Shape shape = shape_of(extents);
  if (shape.empty())
    throw UserError({.cause = "a reduction has no axes", .cure = "give it an extent"});
  Reduction reduction{reducer};
  for (const Index& extent : shape)
    reduction.axes.push_back(Var::axis(fmt::format("k{}", reduction.axes.size()), extent));
  const Indices at = to_indices(reduction.axes);
  const Element source = term(elements_of(at));
  DType type = common_type({source});
  if (type == DType::boolean && reducer != Reducer::min && reducer != Reducer::max)
    type = DType::i64;
  reduction.sources = {promoted(source, type)};
  if (reducer >= Reducer::first_max) reduction.sources.push_back(index_value(flatten(at, shape)));
  const auto component = static_cast<int>(reduction.sources.size()) - 1;
  return made_of(reduced(std::make_shared<const Reduction>(std::move(reduction)), component),
                 {source});
}

Element dimension(const std::string& name, int64_t typical) {
  require_identifier(name);
  if (typical < 1 || typical > Graph::largest_dimension)
    throw UserError({.where = "dimension " + quote(name),
                     .cause = fmt::format("its typical size is {}", typical),
                     .cure = fmt::format("give one from 1 to {}", Graph::largest_dimension)});
  return {index_value(Var::unknown(name, {1, Graph::largest_dimension}, typical))};
}

Shape shape_of(const Elements& extents) {
  Shape shape;
  double points = 1;
  for (const Element& extent : extents) {
    const std::optional<Index> size = as_index(extent.value);
    bool is_size = size && size->bounds().high >= 1;
    if (size)
      for_each_var(*size, [&](const Var& var) { is_size = is_size && !var.atom()->extent; });
    if (!is_size)
      throw UserError(
          {.cause = fmt::format("{} is not a size", quote(to_string(settled(extent)))),
           .cure = "give a positive integer, or arithmetic on the dimensions of tensors"});
    shape.push_back(*size);
    points *= static_cast<double>(std::max<int64_t>(size->typical(), 1));
  }
  if (shape.size() > most_axes || points > most_points)
    throw UserError({.cause = fmt::format("the shape {} is too large", to_string(shape)),
                     .cure = fmt::format("keep to {} axes and 2^36 elements", most_axes)});
  return shape;
}

Elements elements_of(const Indices& indices) {
  Elements elements;
  for (const Index& index : indices) elements.push_back({index_value(index)});
  return elements;
}

void require_identifier(const std::string& name) {
  constexpr size_t longest = 64;
  constexpr std::string_view allowed =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
  if (name.empty() || name.size() > longest ||
      name.find_first_not_of(allowed) != std::string::npos || name[0] <= '9')
    throw UserError(
        {.cause = fmt::format("{} cannot be a name", quote(name)),
         .cure = fmt::format("use up to {} letters, digits and '_', and no digit first", longest)});
}

}  // namespace burnish::api
