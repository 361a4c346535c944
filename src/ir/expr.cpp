#include "ir/expr.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "ir/rewrite.h"
#include "support/error.h"

namespace burnish {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

// Integers beyond this stay plain constants, so that index arithmetic on them cannot overflow.
constexpr int64_t largest_index = int64_t{1} << 40;

Expr fold_or_apply(DType type, Fn fn, Exprs arguments) {
  std::vector<const Scalar*> values;
  for (const Expr& argument : arguments)
    if (const auto* known = argument.as<Constant>()) values.push_back(&known->value);
  if (values.size() < arguments.size()) return Expr({type, Apply{fn, std::move(arguments)}});
  Scalar result{};
  compute(fn, type, arguments.back().dtype(), values, {&result, 1});
  return constant(type, result);
}

std::optional<Expr> compare_indices(Fn fn, const Index& a, const Index& b) {
  const bool below = always_at_most(a + 1, b), above = always_at_most(b + 1, a);
  if (below || above) return boolean(below && fn != Fn::equal);
  if (fn == Fn::less && always_at_most(b, a)) return boolean(false);
  if (fn == Fn::less_equal && always_at_most(a, b)) return boolean(true);
  if (fn == Fn::equal && a == b) return boolean(true);
  return std::nullopt;
}

// Keeps arithmetic on indices in their normal form, which is how shape tensors evaluate
// symbolically.
std::optional<Expr> fold_indices(Fn fn, const Index& a, const Index& b) {
  const bool divides_down = always_at_most(0, a) && always_at_most(1, b);
  switch (fn) {
    case Fn::neg: return index_value(-a);
    case Fn::add: return index_value(a + b);
    case Fn::sub: return index_value(a - b);
    case Fn::mul: return index_value(a * b);
    case Fn::min: return index_value(min(a, b));
    case Fn::max: return index_value(max(a, b));
    case Fn::div:
      if (divides_down) return index_value(floor_div(a, b));
      if (!always_at_most(1, b)) return std::nullopt;
      return index_value(floor_div(max(a, 0), b) - floor_div(max(-a, 0), b));
    case Fn::rem: return divides_down ? std::optional(index_value(mod(a, b))) : std::nullopt;
    case Fn::less:
    case Fn::less_equal:
    case Fn::equal: return compare_indices(fn, a, b);
    default: return std::nullopt;
  }
}

std::optional<Expr> fold_conditions(Fn fn, const Exprs& arguments) {
  if (fn == Fn::select || fn == Fn::guard) {
    if (const std::optional<bool> known = as_boolean(arguments[0]))
      return arguments[*known ? 1 : 2];
  } else if (fn == Fn::bit_and || fn == Fn::bit_or) {
    for (const int side : {0, 1})
      if (const std::optional<bool> known = as_boolean(arguments[side]))
        return arguments[*known == (fn == Fn::bit_and) ? 1 - side : side];
  }
  return std::nullopt;
}

Exprs keep_first_extreme(bool largest, const Exprs& total, const Exprs& next) {
  const Expr better = call(Fn::less, largest ? Exprs{total[0], next[0]} : Exprs{next[0], total[0]});
  const Expr earlier = call(Fn::equal, {total[0], next[0]}) && call(Fn::less, {next[1], total[1]});
  const Expr wins = better || earlier;
  return {select(wins, next[0], total[0]), select(wins, next[1], total[1])};
}

}  // namespace

Expr::Expr(ExprNode node) : node_(std::make_shared<const ExprNode>(std::move(node))) {}

Expr constant(DType type, Scalar value) { return Expr({type, Constant{value}}); }
Expr constant(DType type, double value) { return constant(type, to_scalar(type, value)); }
Expr boolean(bool value) { return constant(DType::boolean, value ? 1.0 : 0.0); }

Expr index_value(const Index& index) {
  if (index.is_constant()) return constant(DType::i64, Scalar{.integer = index.constant()});
  return Expr({DType::i64, IndexValue{index}});
}

Expr load(const Buffer& buffer, Indices indices) {
  ensure(indices.size() == buffer.shape().size(), "a load has one index for each axis");
  return Expr({buffer.dtype(), Load{buffer, std::move(indices)}});
}

Expr call(Fn fn, Exprs arguments) {
  std::vector<DType> types;
  for (const Expr& argument : arguments) types.push_back(argument.dtype());
  const DType type = result_type(fn, types);
  if (const std::optional<Expr> folded = fold_conditions(fn, arguments)) return *folded;
  if (std::ranges::any_of(arguments, [](const Expr& x) { return x.as<IndexValue>() != nullptr; })) {
    const std::optional<Index> a = as_index(arguments.front()), b = as_index(arguments.back());
    if (a && b)
      if (const std::optional<Expr> folded = fold_indices(fn, *a, *b)) return *folded;
  }
  return fold_or_apply(type, fn, std::move(arguments));
}

Expr cast(DType type, const Expr& x) {
  if (x.dtype() == type) return x;
  // Exporters pass sizes through int32 and back.
  if (const auto* inner = x.as<Apply>();
      inner && inner->fn == Fn::cast && type == DType::i64 && x.dtype() == DType::i32) {
    const std::optional<Index> index = as_index(inner->arguments[0]);
    if (index && always_at_most(std::numeric_limits<int32_t>::min(), *index) &&
        always_at_most(*index, std::numeric_limits<int32_t>::max()))
      return inner->arguments[0];
  }
  return fold_or_apply(type, Fn::cast, {x});
}

Expr bitcast(DType type, const Expr& x) {
  ensure(size_bytes(type) == size_bytes(x.dtype()), "a bitcast keeps the width");
  return fold_or_apply(type, Fn::bitcast, {x});
}

Expr lookup(const Var& var, const Expr& position, const Expr& body) {
  ensure(position.dtype() == DType::i64, "a position is an i64");
  if (const std::optional<Index> known = as_index(position))
    return substitute(body, {{var, max(0, min(*known, var.extent() - 1))}});
  return Expr({body.dtype(), Lookup{var, position, body}});
}

Expr lookup(const Expr& position, const Index& extent,
            const std::function<Expr(const Index&)>& body) {
  if (const std::optional<Index> known = as_index(position))
    return body(max(0, min(*known, extent - 1)));
  const Var var = Var::axis("at", extent);
  return lookup(var, position, body(var));
}

Expr reduced(std::shared_ptr<const Reduction> reduction, int component) {
  const DType type = reduction->sources.at(component).dtype();
  return Expr({type, Reduced{std::move(reduction), component}});
}

Expr reduce(Reducer reducer, const Shape& extents,
            const std::function<Expr(const Indices&)>& source) {
  std::vector<Var> axes;
  for (const Index& extent : extents)
    axes.push_back(Var::axis("k" + std::to_string(axes.size()), extent));
  Expr term = source(to_indices(axes));
  std::erase_if(axes, [](const Var& axis) { return axis.extent() == 1; });
  if (axes.empty()) return term;
  return reduced(std::make_shared<const Reduction>(Reduction{reducer, std::move(axes), {term}}), 0);
}

Expr operator+(const Expr& a, const Expr& b) { return call(Fn::add, {a, b}); }
Expr operator-(const Expr& a, const Expr& b) { return call(Fn::sub, {a, b}); }
Expr operator*(const Expr& a, const Expr& b) { return call(Fn::mul, {a, b}); }
Expr operator/(const Expr& a, const Expr& b) { return call(Fn::div, {a, b}); }
Expr operator&&(const Expr& a, const Expr& b) { return call(Fn::bit_and, {a, b}); }
Expr operator||(const Expr& a, const Expr& b) { return call(Fn::bit_or, {a, b}); }

Expr select(const Expr& condition, const Expr& a, const Expr& b) {
  return call(Fn::select, {condition, a, b});
}

Expr guard(const Expr& condition, const Expr& a, const Expr& b) {
  return call(Fn::guard, {condition, a, b});
}

Expr is_less(const Index& a, const Index& b) {
  return call(Fn::less, {index_value(a), index_value(b)});
}

Expr is_equal(const Index& a, const Index& b) {
  return call(Fn::equal, {index_value(a), index_value(b)});
}

Expr choose(const Index& position, const Exprs& choices) {
  Expr result = choices.back();
  for (int64_t i = std::ssize(choices) - 1; i-- > 0;)
    result = select(is_equal(position, i), choices[i], result);
  return result;
}

std::optional<Index> as_index(const Expr& x) {
  if (const auto* value = x.as<IndexValue>()) return value->index;
  const auto* known = x.as<Constant>();
  if (!known || x.dtype() != DType::i64) return std::nullopt;
  if (known->value.integer < -largest_index || known->value.integer > largest_index)
    return std::nullopt;
  return known->value.integer;
}

std::optional<bool> as_boolean(const Expr& x) {
  const auto* known = x.as<Constant>();
  if (!known || x.dtype() != DType::boolean) return std::nullopt;
  return known->value.integer != 0;
}

const Load* as_widened_load(const Expr& x) {
  const auto* apply = x.as<Apply>();
  if (!apply || apply->fn != Fn::cast) return nullptr;
  const DType from = apply->arguments[0].dtype();
  const bool widens = size_bytes(from) < 4 && from != DType::boolean &&
                      x.dtype() == (is_float(from) ? DType::f32 : DType::i32);
  return widens ? apply->arguments[0].as<Load>() : nullptr;
}

Exprs identity_of(const Reduction& reduction) {
  const DType type = reduction.sources[0].dtype();
  const Expr last_position = index_value(product(extents_of(reduction.axes)) - 1);
  switch (reduction.reducer) {
    case Reducer::sum: return {constant(type, 0.0)};
    case Reducer::product: return {constant(type, 1.0)};
    case Reducer::min: return {constant(type, infinity)};
    case Reducer::max: return {type == DType::boolean ? boolean(false) : constant(type, -infinity)};
    case Reducer::first_min: return {constant(type, infinity), last_position};
    case Reducer::first_max: return {constant(type, -infinity), last_position};
  }
  throw InternalError("unknown reducer");
}

Exprs combine(Reducer reducer, const Exprs& total, const Exprs& next) {
  switch (reducer) {
    case Reducer::sum:
      if (const auto* term = next[0].as<Apply>(); term && term->fn == Fn::mul)
        return {call(Fn::fma, {term->arguments[0], term->arguments[1], total[0]})};
      return {total[0] + next[0]};
    case Reducer::product: return {total[0] * next[0]};
    case Reducer::min: return {call(Fn::min, {total[0], next[0]})};
    case Reducer::max: return {call(Fn::max, {total[0], next[0]})};
    case Reducer::first_min: return keep_first_extreme(false, total, next);
    case Reducer::first_max: return keep_first_extreme(true, total, next);
  }
  throw InternalError("unknown reducer");
}

}  // namespace burnish
