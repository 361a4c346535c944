#include "device/inputs.h"

#include <fmt/format.h>

#include <map>

#include "runtime/library.h"
#include "support/npz.h"
#include "support/random.h"
#include "support/text.h"

namespace burnish {
namespace {

void fill(const Tensor& tensor, FillMode mode, Random& random) {
  const DType type = tensor.dtype();
  if (mode == FillMode::zeros) return;
  if (mode == FillMode::ones)
    fill_uniform(tensor, random, 1, 1);
  else if (is_float(type))
    fill_uniform(tensor, random, -1, 1);
  else if (is_integer(type) && size_bytes(type) == 1)
    fill_uniform(tensor, random, 0, type == DType::u8 ? 256 : 128);  // Pixels, never indices.
  else
    fill_uniform(tensor, random, 0, 2);  // In range for every axis that there is a choice along.
}

std::string input_named(const std::string& name, const abi::Module& module) {
  std::string found = name;
  for (const abi::Tensor& input : inputs_of(module)) {
    if (input.name == name) return name;
    if (is_alias(name, input.name)) found = input.name;
  }
  return found;
}

}  // namespace

bool is_alias(const std::string& name, const std::string& other) {
  return name == other + ":0" || name + ":0" == other;
}

void set_inputs(Session& session, const abi::Module& module, std::span<const NamedTensor> arrays,
                const RunSettings& settings, const Notify& notify) {
  const std::string& file = settings.inputs_name;
  std::map<std::string, std::vector<int64_t>> given;
  for (const NamedTensor& array : arrays) {
    const std::string name = input_named(array.name, module);
    at_place(file, [&] { session.set_input(name, array.tensor); });
    given[name] = array.tensor.shape();
  }

  std::map<int64_t, int64_t> sizes;  // By the number that stands for a symbol in a shape.
  for (const abi::Tensor& input : inputs_of(module))
    for (int64_t axis = 0; axis < input.rank && given.contains(input.name); ++axis)
      if (input.shape[axis] < 0) sizes[input.shape[axis]] = given[input.name][axis];

  Random random(0);
  for (const abi::Tensor& input : inputs_of(module)) {
    if (given.contains(input.name)) continue;
    std::vector<int64_t> shape(input.shape, input.shape + input.rank);
    for (int64_t& dim : shape) {
      if (dim >= 0) continue;
      const abi::Symbol& symbol = module.symbols[-1 - dim];
      if (sizes.emplace(dim, symbol.typical).second)
        notify(fmt::format("no input gives the dimension {}, so it is {}", quote(symbol.name),
                           symbol.typical));
      dim = sizes[dim];
    }
    if (!file.empty())
      notify(fmt::format("{} has no input {}, so --fill-mode fills it", file, quote(input.name)));
    const Tensor tensor(static_cast<DType>(input.dtype), shape);
    fill(tensor, settings.fill_mode, random);
    session.set_input(input.name, tensor);
  }
}

}  // namespace burnish
