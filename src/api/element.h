// The expressions that users write, in C++ or in Python: ours, with NumPy's habits about types.
//
// Whatever a user can get wrong is a UserError here, at the call that did it.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "ir/expr.h"

namespace burnish::api {

struct Array;
using Arrays = std::vector<std::shared_ptr<const Array>>;

struct Element {
  Expr value;
  Arrays reads;             // Each once, in the order of first appearance.
  int depth = 0;            // Bounded, since every walk over an expression is recursive.
  bool is_literal = false;  // It takes the type of the operand beside it.
  // If it is float32 only because halves are computed so: their type, in which a tensor stores it.
  std::optional<DType> half;
  std::optional<Expr> in_float32;  // Of a choice of literals, so that it needs no float64.
};

using Elements = std::vector<Element>;

// An element, for each point of some axes.
using Formula = std::function<Element(const Elements& indices)>;

Element integer_literal(int64_t value);
Element real_literal(double value);

// `value`, which was made of `parts`.
Element made_of(Expr value, const Elements& parts);

// As a tensor stores it. A literal that met no other type becomes float32 or int64.
Expr settled(const Element& x);

std::optional<int64_t> as_integer(const Element& x);  // If it is a fixed one.

Element convert(const Element& x, DType type);

// Any Fn but a cast, a select or a guard. The arguments are promoted to one type, which is a float
// for Fn::div and the functions of floats.
Element apply(Fn fn, const Elements& arguments);

// Both round down, for integers and floats alike.
Element floor_divide(const Element& a, const Element& b);
Element remainder(const Element& a, const Element& b);

// If the condition compares indices, the side that is not chosen is not read.
Element where(const Element& condition, const Element& a, const Element& b);

// With first_min and first_max it is the position, in row-major order.
Element reduce_over(Reducer reducer, const Elements& extents, const Formula& term);

// A size that is given at run time.
Element dimension(const std::string& name, int64_t typical);

// Each is a positive integer, or arithmetic on dimensions.
Shape shape_of(const Elements& extents);
Elements elements_of(const Indices& indices);

// Names reach generated code and records.
void require_identifier(const std::string& name);

}  // namespace burnish::api
