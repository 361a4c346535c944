#include "driver/samples.h"

#include <fmt/format.h>

#include <algorithm>

#include "device/inputs.h"
#include "support/npz.h"
#include "support/text.h"

namespace burnish {
namespace {

const Tensor& array_for(const Port& input, std::span<const NamedTensor> arrays, size_t inputs) {
  if (inputs == 1 && arrays.size() == 1) return arrays[0].tensor;
  for (const NamedTensor& array : arrays)
    if (array.name == input.name) return array.tensor;
  for (const NamedTensor& array : arrays)
    if (is_alias(array.name, input.name)) return array.tensor;
  throw UserError({.cause = fmt::format("it has no array for the input {}", quote(input.name)),
                   .cure = "name each array after its input, as 'burnish inspect' lists them"});
}

std::vector<Tensor> cut_into_samples(const Tensor& array, const Port& input,
                                     const TensorType& type) {
  std::vector<int64_t> shape = array.shape();
  const int64_t rows = shape.empty() ? 0 : shape[0];
  int64_t batch = 1;
  if (std::ssize(shape) == type.rank() + 1)
    shape.erase(shape.begin());
  else if (!shape.empty() && type.rank() > 0)
    shape[0] = batch = type.dim(0).is_constant() ? type.dim(0).constant() : 1;
  const auto fits = [](int64_t size, const Index& dim) {
    return !dim.is_constant() || dim == size;
  };
  if (array.dtype() != type.dtype || batch == 0 || rows < batch || rows % batch != 0 ||
      !std::ranges::equal(shape, type.shape, fits))
    throw UserError(
        {.cause = fmt::format("its array of {}{} holds no samples of the input {}, which is {}",
                              to_string(array.dtype()), format_shape(array.shape()),
                              quote(input.name), to_string(type)),
         .cure = type.rank() == 0
                     ? "give a vector of the input's type, with a value for each sample"
                     : "stack the samples along the first axis, in the input's type"});

  std::vector<Tensor> samples;
  for (int64_t row = 0; row < rows; row += batch) {
    const std::span<std::byte> bytes = samples.emplace_back(array.dtype(), shape).bytes();
    std::ranges::copy(array.bytes().subspan(row / batch * bytes.size(), bytes.size()),
                      bytes.begin());
  }
  return samples;
}

}  // namespace

std::vector<Sample> read_samples(const Path& path, const Graph& graph) {
  const std::vector<NamedTensor> arrays = read_npz(path);
  try {
    std::vector<Sample> samples(1);
    for (const Port& input : graph.inputs()) {
      const std::vector<Tensor> parts = cut_into_samples(
          array_for(input, arrays, graph.inputs().size()), input, graph.type(input.value));
      if (samples[0].empty()) samples.resize(parts.size());
      if (parts.size() != samples.size())
        throw UserError({.cause = fmt::format("it has {} of the input {}, and {} of the first",
                                              count_of(std::ssize(parts), "sample"),
                                              quote(input.name), samples.size()),
                         .cure = "give every input as many"});
      for (size_t i = 0; i < parts.size(); ++i) samples[i].push_back(parts[i]);
    }
    return samples;
  } catch (const UserError& error) {
    throw error.within(name_of(path));
  }
}

}  // namespace burnish
