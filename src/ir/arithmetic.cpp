#include "ir/arithmetic.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "support/error.h"
#include "support/half.h"

namespace burnish {
namespace {

enum Accepts : uint8_t { booleans = 1, integers = 2, floats = 4, numbers = 6, bits = 3, any = 7 };

struct Signature {
  std::string_view name;
  int arity;
  Accepts accepts;
};

// clang-format off
constexpr std::array<Signature, 36> signatures{{
    {"neg", 1, numbers}, {"abs", 1, numbers}, {"sqrt", 1, floats}, {"floor", 1, floats},
    {"ceil", 1, floats}, {"round", 1, floats}, {"exp", 1, floats}, {"log", 1, floats},
    {"tanh", 1, floats}, {"sigmoid", 1, floats}, {"erf", 1, floats}, {"sin", 1, floats},
    {"cos", 1, floats}, {"atan", 1, floats}, {"not", 1, bits},
    {"cast", 1, any}, {"bitcast", 1, numbers}, {"add", 2, numbers}, {"sub", 2, numbers},
    {"mul", 2, numbers}, {"div", 2, numbers}, {"rem", 2, integers}, {"pow", 2, numbers},
    {"min", 2, any}, {"max", 2, any}, {"less", 2, numbers}, {"less_equal", 2, numbers},
    {"equal", 2, any}, {"and", 2, bits}, {"or", 2, bits}, {"xor", 2, bits},
    {"shift_left", 2, integers}, {"shift_right", 2, integers}, {"mul_fraction", 2, integers},
    {"fma", 3, numbers}, {"select", 3, any}}};
// clang-format on

Signature signature(Fn fn) {
  return fn == Fn::guard ? Signature{"guard", 3, any} : signatures.at(static_cast<size_t>(fn));
}

bool is_comparison(Fn fn) { return fn == Fn::less || fn == Fn::less_equal || fn == Fn::equal; }

int64_t wrap(DType type, uint64_t value) {
  if (type == DType::boolean) return static_cast<int64_t>(value & 1);
  const int unused = 64 - 8 * size_bytes(type);
  return is_signed_integer(type) ? static_cast<int64_t>(value << unused) >> unused
                                 : static_cast<int64_t>(value << unused >> unused);
}

int64_t saturate(DType type, double value) {
  if (type == DType::boolean) return value != 0 ? 1 : 0;
  if (std::isnan(value)) return 0;
  const bool is_signed = is_signed_integer(type);
  const int width = 8 * size_bytes(type) - (is_signed ? 1 : 0);
  const uint64_t most = ~uint64_t{0} >> (64 - width);
  const double limit = std::ldexp(1.0, width);
  if (value >= limit) return static_cast<int64_t>(most);
  if (!is_signed) return value <= 0 ? 0 : static_cast<int64_t>(static_cast<uint64_t>(value));
  return value <= -limit ? static_cast<int64_t>(~most) : static_cast<int64_t>(value);
}

double narrow(DType type, double value) {
  if (type == DType::f32) return static_cast<float>(value);
  if (type == DType::f16) return static_cast<double>(Float16(value));
  return type == DType::bf16 ? static_cast<double>(BFloat16(value)) : value;
}

Scalar convert(DType to, DType from, Scalar x) {
  if (is_float(from)) return to_scalar(to, x.real);
  if (to == DType::boolean) return {.integer = x.integer != 0 ? 1 : 0};
  if (!is_float(to)) return {.integer = wrap(to, x.integer)};
  const auto rounded = [&](auto value) -> double {
    return to == DType::f32 ? static_cast<float>(value) : narrow(to, static_cast<double>(value));
  };
  return {.real =
              from == DType::u64 ? rounded(static_cast<uint64_t>(x.integer)) : rounded(x.integer)};
}

Scalar reinterpret(DType to, DType from, Scalar x) {
  if (from == DType::f16) x.integer = std::bit_cast<uint16_t>(Float16(x.real));
  if (from == DType::bf16) x.integer = std::bit_cast<uint16_t>(BFloat16(x.real));
  if (from == DType::f32) x.integer = std::bit_cast<uint32_t>(static_cast<float>(x.real));
  if (from == DType::f64) x.integer = std::bit_cast<int64_t>(x.real);
  const auto low_bits = static_cast<uint16_t>(x.integer);
  if (to == DType::f16) return {.real = static_cast<double>(std::bit_cast<Float16>(low_bits))};
  if (to == DType::bf16) return {.real = static_cast<double>(std::bit_cast<BFloat16>(low_bits))};
  if (to == DType::f32) return {.real = std::bit_cast<float>(static_cast<uint32_t>(x.integer))};
  if (to == DType::f64) return {.real = std::bit_cast<double>(x.integer)};
  return {.integer = wrap(to, x.integer)};
}

template <class T>
bool holds(Fn comparison, T a, T b) {
  return comparison == Fn::less ? a < b : (comparison == Fn::equal ? a == b : a <= b);
}

double larger(double a, double b) { return a < b || std::isnan(b) ? b : a; }

double on_reals(Fn fn, double a, double b, double c) {
  switch (fn) {
    case Fn::neg: return -a;
    case Fn::abs: return std::abs(a);
    case Fn::sqrt: return std::sqrt(a);
    case Fn::floor: return std::floor(a);
    case Fn::ceil: return std::ceil(a);
    case Fn::round: return std::nearbyint(a);
    case Fn::exp: return std::exp(a);
    case Fn::log: return std::log(a);
    case Fn::tanh: return std::tanh(a);
    case Fn::sigmoid: return 1 / (1 + std::exp(-a));
    case Fn::erf: return std::erf(a);
    case Fn::sin: return std::sin(a);
    case Fn::cos: return std::cos(a);
    case Fn::atan: return std::atan(a);
    case Fn::add: return a + b;
    case Fn::sub: return a - b;
    case Fn::mul: return a * b;
    case Fn::div: return a / b;
    case Fn::pow: return std::pow(a, b);
    case Fn::min: return b < a || std::isnan(b) ? b : a;
    case Fn::max: return larger(a, b);
    case Fn::fma: return a * b + c;
    default: throw InternalError("not a function of floats");
  }
}

uint64_t power(uint64_t base, uint64_t exponent) {
  uint64_t result = 1;
  for (; exponent != 0; exponent >>= 1, base *= base)
    if ((exponent & 1) != 0) result *= base;
  return result;
}

uint64_t on_integers(Fn fn, DType type, uint64_t a, uint64_t b, uint64_t c) {
  const bool is_signed = is_signed_integer(type);
  const auto sa = static_cast<int64_t>(a), sb = static_cast<int64_t>(b);
  const bool less = is_signed ? sa < sb : a < b;
  const bool overshifts = b >= uint64_t{8} * size_bytes(type);
  switch (fn) {
    case Fn::neg: return -a;
    case Fn::abs: return is_signed && sa < 0 ? -a : a;
    case Fn::bit_not: return ~a;
    case Fn::add: return a + b;
    case Fn::sub: return a - b;
    case Fn::mul: return a * b;
    case Fn::div: return b == 0 ? 0 : (!is_signed ? a / b : (sb == -1 ? -a : sa / sb));
    case Fn::rem: return b == 0 ? 0 : (!is_signed ? a % b : (sb == -1 ? 0 : sa % sb));
    case Fn::pow: return power(is_signed && sb < 0 ? on_integers(Fn::div, type, 1, a, 0) : a, b);
    case Fn::min: return less ? a : b;
    case Fn::max: return less ? b : a;
    case Fn::bit_and: return a & b;
    case Fn::bit_or: return a | b;
    case Fn::bit_xor: return a ^ b;
    case Fn::shift_left: return overshifts ? 0 : a << b;
    case Fn::shift_right: return overshifts ? 0 : (is_signed ? sa >> b : a >> b);
    case Fn::mul_fraction: return static_cast<int64_t>(a * b + (uint64_t{1} << 30)) >> 31;
    case Fn::fma: return a * b + c;
    default: throw InternalError("not a function of integers");
  }
}

}  // namespace

std::string_view to_string(Fn fn) { return signature(fn).name; }
int arity(Fn fn) { return signature(fn).arity; }
bool is_transcendental(Fn fn) { return (fn >= Fn::exp && fn <= Fn::atan) || fn == Fn::pow; }

DType result_type(Fn fn, std::span<const DType> arguments) {
  ensure(std::ssize(arguments) == arity(fn), "a function gets all its arguments");
  const auto refuse = [&](const std::string& cause) {
    return UserError({.cause = cause, .cure = "add a Cast to the model"});
  };
  if (fn == Fn::select || fn == Fn::guard) {
    if (arguments[0] != DType::boolean)
      throw refuse(fmt::format("a condition must be bool, not {}", to_string(arguments[0])));
    arguments = arguments.subspan(1);
  }
  const DType type = arguments[0];
  for (const DType other : arguments)
    if (other != type)
      throw refuse(fmt::format("{} needs one element type, and got {} and {}", to_string(fn),
                               to_string(type), to_string(other)));
  const Accepts kind = is_float(type) ? floats : (is_integer(type) ? integers : booleans);
  if ((signature(fn).accepts & kind) == 0)
    throw refuse(fmt::format("{} is not defined for {}", to_string(fn), to_string(type)));
  return is_comparison(fn) ? DType::boolean : type;
}

Scalar to_scalar(DType type, double value) {
  return is_float(type) ? Scalar{.real = narrow(type, value)}
                        : Scalar{.integer = saturate(type, value)};
}

void compute(Fn fn, DType type, DType argument_type, std::span<const Scalar* const> arguments,
             std::span<Scalar> results) {
  const Scalar *a = arguments[0], *b = arguments[arguments.size() / 2], *c = arguments.back();
  const auto each = [&](auto result_at) {
    for (size_t i = 0; i < results.size(); ++i) results[i] = result_at(i);
  };
  const auto each_real = [&](auto real_at) {
    if (type == DType::f32)
      each([&](size_t i) { return Scalar{.real = static_cast<float>(real_at(i))}; });
    else
      each([&](size_t i) { return Scalar{.real = narrow(type, real_at(i))}; });
  };
  if (fn == Fn::select || fn == Fn::guard) {
    each([&](size_t i) { return (a[i].integer != 0 ? b : c)[i]; });
  } else if (fn == Fn::cast) {
    each([&](size_t i) { return convert(type, argument_type, a[i]); });
  } else if (fn == Fn::bitcast) {
    each([&](size_t i) { return reinterpret(type, argument_type, a[i]); });
  } else if (fn == Fn::less && is_float(argument_type)) {
    each([&](size_t i) { return Scalar{.integer = a[i].real < b[i].real ? 1 : 0}; });
  } else if (is_comparison(fn)) {
    each([&](size_t i) {
      const bool result = is_float(argument_type) ? holds(fn, a[i].real, b[i].real)
                          : argument_type == DType::u64
                              ? holds<uint64_t>(fn, a[i].integer, b[i].integer)
                              : holds(fn, a[i].integer, b[i].integer);
      return Scalar{.integer = result ? 1 : 0};
    });
  } else if (!is_float(type)) {
    each([&](size_t i) {
      return Scalar{
          .integer = wrap(type, on_integers(fn, type, a[i].integer, b[i].integer, c[i].integer))};
    });
  } else if (fn == Fn::mul) {  // Folding and transforming weights is nearly all these.
    each_real([&](size_t i) { return a[i].real * b[i].real; });
  } else if (fn == Fn::add) {
    each_real([&](size_t i) { return a[i].real + b[i].real; });
  } else if (fn == Fn::sub) {
    each_real([&](size_t i) { return a[i].real - b[i].real; });
  } else if (fn == Fn::abs) {
    each([&](size_t i) { return Scalar{.real = std::abs(a[i].real)}; });
  } else if (fn == Fn::max) {
    each([&](size_t i) { return Scalar{.real = larger(a[i].real, b[i].real)}; });
  } else if (fn == Fn::fma) {
    each_real([&](size_t i) { return a[i].real * b[i].real + c[i].real; });
  } else {
    each_real([&](size_t i) { return on_reals(fn, a[i].real, b[i].real, c[i].real); });
  }
}

}  // namespace burnish
