#include "codegen/gpu/arithmetic.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <bit>
#include <cmath>

#include "codegen/gpu/writer.h"
#include "codegen/math.h"
#include "support/error.h"

namespace burnish::gpu {
namespace {

using Arguments = std::span<const std::string>;

std::string_view unsigned_name(DType type) {
  constexpr std::array names{"u8", "u16", "u32", "u64"};
  return names.at(std::countr_zero(static_cast<unsigned>(size_bytes(type))));
}

std::string spell_cast(DType to, DType from, const std::string& x) {
  if (from == DType::f16) return fmt::format("widen_f16({})", x);
  if (to == DType::f16) return fmt::format("narrow_f16({})", x);
  if (to == DType::boolean) return x + " != 0";
  if (!is_float(from) || is_float(to)) return fmt::format("({}){}", type_name(to), x);
  const double end = std::exp2(8 * size_bytes(to) - (is_signed_integer(to) ? 1 : 0));
  const auto real = [&](double value) { return spell_constant(from, {.real = value}); };
  const auto whole = [&](double value) { return spell_constant(to, to_scalar(to, value)); };
  const double lowest = is_signed_integer(to) ? -end : 0;
  return fmt::format("{0} != {0} ? ({1})0 : {0} <= {2} ? {3} : {0} >= {4} ? {5} : ({1}){0}", x,
                     type_name(to), real(lowest), whole(lowest), real(end), whole(INFINITY));
}

std::string spell_on_reals(const Apply& apply, Arguments arguments) {
  const std::string &x = arguments.front(), &y = arguments.back();
  const auto infix = [&](std::string_view sign) { return fmt::format("{} {} {}", x, sign, y); };
  const auto function = [&](std::string_view name) {
    return fmt::format("{}({})", name, fmt::join(arguments, ", "));
  };
  switch (apply.fn) {
    case Fn::neg: return "-" + x;
    case Fn::abs: return function("fabs");
    case Fn::round: return function("rint");
    case Fn::sigmoid: return fmt::format("1 / (1 + exp(-{}))", x);
    case Fn::add: return infix("+");
    case Fn::sub: return infix("-");
    case Fn::mul: return infix("*");
    case Fn::div: return infix("/");
    case Fn::less: return infix("<");
    case Fn::less_equal: return infix("<=");
    case Fn::equal: return infix("==");
    case Fn::min:
    case Fn::max: {
      // The comparison passes on a NaN in x. One in y needs a test of its own.
      const auto* known = apply.arguments[1].as<Constant>();
      const bool is_number = known && !std::isnan(known->value.real);
      return fmt::format("{}{} ? {} : {}", infix(apply.fn == Fn::max ? "<" : ">"),
                         is_number ? "" : fmt::format(" || {0} != {0}", y), y, x);
    }
    default: return function(to_string(apply.fn));  // The rest have C's names.
  }
}

// Signed integers must not overflow in C, so they wrap as unsigned ones.
std::string spell_on_integers(Fn fn, DType type, Arguments arguments) {
  const std::string &x = arguments[0], &y = arguments[arguments.size() / 2];
  const std::string_view word = size_bytes(type) == 8 ? "u64" : "u32";
  const auto wrapped = [&](const std::string& value) {
    return type == DType::boolean ? fmt::format("(({}) & 1) != 0", value)
                                  : fmt::format("({})({})", type_name(type), value);
  };
  const auto infix = [&](std::string_view sign) {
    return fmt::format("({0}){1} {3} ({0}){2}", word, x, y, sign);
  };
  const auto shift = [&](const std::string& value) {
    return wrapped(
        fmt::format("({}){} < {} ? {} : 0", unsigned_name(type), y, 8 * size_bytes(type), value));
  };
  std::string negated = wrapped(fmt::format("0 - ({}){}", word, x));
  const std::string negates = is_signed_integer(type) ? y + " == -1" : "false";
  switch (fn) {
    case Fn::neg: return negated;
    case Fn::abs: return fmt::format("{0} < 0 ? {1} : {0}", x, negated);
    case Fn::bit_not: return wrapped(fmt::format("~({}){}", word, x));
    case Fn::add: return wrapped(infix("+"));
    case Fn::sub: return wrapped(infix("-"));
    case Fn::mul: return wrapped(infix("*"));
    case Fn::fma: return wrapped(fmt::format("{} + ({}){}", infix("*"), word, arguments[2]));
    case Fn::div:
      return wrapped(fmt::format("{1} == 0 ? 0 : {2} ? {3} : {0} / {1}", x, y, negates, negated));
    case Fn::rem: return wrapped(fmt::format("{1} == 0 || {2} ? 0 : {0} % {1}", x, y, negates));
    case Fn::min: return fmt::format("{0} < {1} ? {0} : {1}", x, y);
    case Fn::max: return fmt::format("{0} < {1} ? {1} : {0}", x, y);
    case Fn::less: return x + " < " + y;
    case Fn::less_equal: return x + " <= " + y;
    case Fn::equal: return x + " == " + y;
    case Fn::bit_and: return x + (type == DType::boolean ? " && " : " & ") + y;
    case Fn::bit_or: return x + (type == DType::boolean ? " || " : " | ") + y;
    case Fn::bit_xor: return x + " ^ " + y;
    case Fn::shift_left: return shift(infix("<<"));
    case Fn::shift_right: return shift(x + " >> " + y);
    default: throw InternalError("not a function of integers");
  }
}

}  // namespace

std::string spell_constant(DType type, Scalar value) {
  if (is_half(type))
    return spell_constant(DType::u16,
                          bitcast(DType::u16, constant(type, value)).as<Constant>()->value);
  if (type == DType::boolean) return value.integer != 0 ? "true" : "false";
  if (!is_float(type))
    return fmt::format("({}){}", type_name(type), integer_literal(value.integer));
  if (std::isfinite(value.real)) {
    const std::string digits = type == DType::f32
                                   ? fmt::format("{:#}f", static_cast<float>(value.real))
                                   : fmt::format("{:#}", value.real);
    return std::signbit(value.real) ? "(" + digits + ")" : digits;
  }
  return type == DType::f32
             ? fmt::format("f32_of({:#x}u)",
                           std::bit_cast<uint32_t>(static_cast<float>(value.real)))
             : fmt::format("f64_of(U64({:#x}))", std::bit_cast<uint64_t>(value.real));
}

std::optional<Expr> expand_for_gpu(const Apply& apply, DType type) {
  const DType from = apply.arguments[0].dtype();
  const bool is_native =
      apply.fn == Fn::cast
          ? std::min(from, type) == DType::f16 && std::max(from, type) == DType::f32
          : is_float(type) && apply.arguments.back().dtype() == type;
  return is_native ? std::nullopt : expand(apply, type);
}

std::string spell_apply(const Apply& apply, DType type, Arguments arguments) {
  const DType from = apply.arguments.back().dtype();
  switch (apply.fn) {
    case Fn::select: return fmt::format("{} ? {} : {}", arguments[0], arguments[1], arguments[2]);
    case Fn::cast: return spell_cast(type, from, arguments[0]);
    case Fn::bitcast: return spell_from_bits(type, spell_bits(from, arguments[0]));
    default:
      ensure(!is_half(from), "half-precision arithmetic has been widened");
      return is_float(from) ? spell_on_reals(apply, arguments)
                            : spell_on_integers(apply.fn, from, arguments);
  }
}

std::string spell_bits(DType type, const std::string& value) {
  if (is_float(type) && !is_half(type))
    return fmt::format("bits_of_{}({})", type_name(type), value);
  return fmt::format("({}){}", unsigned_name(type), value);
}

std::string spell_from_bits(DType type, const std::string& bits) {
  if (is_float(type) && !is_half(type)) return fmt::format("{}_of({})", type_name(type), bits);
  if (type == DType::boolean) return fmt::format("((u8)({}) != 0)", bits);
  return fmt::format("({})({})", type_name(type), bits);
}

}  // namespace burnish::gpu
