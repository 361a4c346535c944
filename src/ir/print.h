// Text for every IR. It never depends on addresses or hash order, so two dumps can be compared.
#pragma once

#include <string>

#include "ir/program.h"

namespace burnish {

std::string to_string(const Index& index);
std::string to_string(const Shape& shape);
std::string to_string(const Layout& layout);
std::string to_string(Reducer reducer);
std::string to_string(const Expr& x);
std::string to_string(const Kernel& kernel);
std::string to_string(const Function& function);
std::string to_string(const HostProgram& host);
std::string to_string(const Program& program);

// The kernel with every name replaced by a number: equal for kernels that differ only in names.
std::string canonical_text(const Kernel& kernel);

}  // namespace burnish
