// The functions of floats that are not core ones. Each keeps its relative accuracy near zero.
#pragma once

#include "graph/graph.h"

namespace burnish::spell {

Value log1p(Value x);
Value expm1(Value x);
Value tan(Value x);
Value asin(Value x);
Value acos(Value x);
Value atan2(Value y, Value x);
Value sinh(Value x);
Value cosh(Value x);
Value asinh(Value x);
Value acosh(Value x);
Value atanh(Value x);

Value log_add_exp(Value a, Value b);

// C's fmod: exact however large the quotient is, and with the sign of `a`.
Value float_remainder(Value a, Value b);
// Python's: with the sign of `b`.
Value float_modulo(Value a, Value b);

}  // namespace burnish::spell
