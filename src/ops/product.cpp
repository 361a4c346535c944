#include "ops/product.h"

namespace burnish::ops {

std::string Product::attributes() const {
  return total_type ? "in " + std::string(to_string(*total_type)) : "";
}

DType Product::type_of_sum(DType a, DType b) const {
  return total_type ? *total_type : result_type(Fn::mul, std::vector{a, b});
}

Expr Product::term(const Expr& a, const Expr& b) const {
  return total_type ? burnish::cast(*total_type, a) * burnish::cast(*total_type, b) : a * b;
}

}  // namespace burnish::ops
