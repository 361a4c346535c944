// Elementwise arithmetic on graph values, written as arithmetic.
//
// This folder spells what models ask for in the core operators, for every front end.
#pragma once

#include "graph/known.h"

namespace burnish {

Value operator-(Value x);
Value operator+(Value a, Value b);
Value operator-(Value a, Value b);
Value operator*(Value a, Value b);
Value operator/(Value a, Value b);
Value operator+(Value a, double b);
Value operator-(Value a, double b);
Value operator*(Value a, double b);
Value operator/(double a, Value b);

namespace spell {

// Scalars with the element type of `like`. A fraction of an integer type is a UserError.
Value number(Value like, double value);
Value count(Value like, const Index& value);

Value unary(Fn fn, Value x);
Value fold(Fn fn, const Values& terms);  // From the left. There is at least one.
Value min(Value a, Value b);
Value max(Value a, Value b);
Value less(Value a, Value b);
Value less(Value a, double b);
Value less(double a, Value b);
Value equal(Value a, Value b);
Value either(Value a, Value b);
Value both(Value a, Value b);
Value logical_not(Value x);
Value is_nan(Value x);
Value select(Value condition, Value a, Value b);

Value clip(Value x, double low, double high);
Value sign(Value x);
Value power(Value x, double exponent);
// Of floats. An exponent that is known may spare the general function.
Value power(Value x, Value exponent, Known& known);
// However far a negative number goes, ones follow it.
Value shift_right(Value x, Value places);
// Of integers. The remainder has the sign of the divisor.
Value floor_mod(Value a, Value b);
Value floor_div(Value a, Value b);

}  // namespace spell
}  // namespace burnish
