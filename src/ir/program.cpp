#include "ir/program.h"

#include <algorithm>

namespace burnish {

bool HostProgram::is_known_at_entry(const Index& index) const {
  bool known = true;
  for_each_var(index,
               [&](const Var& var) { known = known && std::ranges::count(symbols, var) > 0; });
  return known;
}

bool HostProgram::is_delivered(const Buffer& output) const {
  return !std::ranges::all_of(output.shape(),
                              [&](const Index& dim) { return is_known_at_entry(dim); });
}

Indices HostProgram::output_dims() const {
  Indices dims;
  for (const Buffer& output : outputs)
    for (const Index& dim : output.shape()) dims.push_back(is_known_at_entry(dim) ? dim : -1);
  return dims;
}

}  // namespace burnish
