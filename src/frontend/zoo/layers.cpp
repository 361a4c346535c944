#include "frontend/zoo/layers.h"

#include <fmt/format.h>

#include <cmath>

#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/statistics.h"
#include "ops/matmul.h"
#include "support/text.h"

namespace burnish::zoo {
namespace {

constexpr int64_t most_weights = int64_t{1} << 30;

}  // namespace

Value Layers::input(const std::vector<int64_t>& sizes, const InputSizes& given) {
  const std::vector<std::string> image{"batch", "channels", "height", "width"}, matrix{"m", "n"};
  std::vector<DeclaredDim> dims;
  for (const int64_t size : sizes)
    dims.push_back({size, (sizes.size() == image.size() ? image : matrix).at(dims.size())});
  return add_inputs(graph_, {{"data", DType::f32, dims}}, given).at(0);
}

Value Layers::conv(Value x, int64_t channels, const spell::Sliding& sliding, Offset offset,
                   int64_t groups, double gain) {
  begin("conv");
  const int64_t depth = spell::need_constant(x.dim(1), "the number of channels");
  graph_.require(boolean(depth % groups == 0),
                 fmt::format("{} channels do not divide into {} groups", depth, groups));
  const int64_t rows = sliding.size[0].constant(), columns = sliding.size[1].constant();
  const Value w = weights({channels, depth / groups, rows, columns},
                          (Index(depth / groups) * rows * columns).constant());
  const auto near = [&](double centre, double spread) {
    return uniform({channels}, centre - spread, centre + spread);
  };
  const Value y = spell::conv(
      x, w, offset == Offset::bias ? std::optional(near(0, 0.1)) : std::nullopt, sliding, groups);
  if (offset != Offset::batch_norm) return y;
  return spell::batch_norm(y, {.gamma = near(gain, gain / 4),
                               .beta = near(0, 0.1),
                               .mean = near(0, 0.1),
                               .variance = near(1, 0.25),
                               .epsilon = 1e-5});
}

Value Layers::product(Value x, int64_t columns) {
  begin("dense");
  const int64_t rows = spell::need_constant(x.dim(-1), "the number of features");
  return ops::matmul(x, weights({rows, columns}, rows));
}

Value Layers::dense(Value x, int64_t features) {
  const Value y = product(x, features);
  return y + uniform({features}, -0.1, 0.1);
}

Value Layers::max_pool(Value x, const spell::Sliding& sliding, spell::Overhang overhang) {
  begin("pool");
  return spell::max_pool(x, sliding, overhang);
}

Value Layers::average_pool(Value x, const spell::Sliding& sliding) {
  begin("pool");
  return spell::average_pool(x, sliding, spell::Overhang::drop, /*count_padding=*/true);
}

Value Layers::global_pool(Value x) {
  begin("pool");
  return spell::flatten(spell::mean(x, {2, 3}), 1);
}

void Layers::begin(std::string_view kind) {
  graph_.set_origin(fmt::format("{}{}", kind, ++counts_[std::string(kind)]));
}

Value Layers::uniform(const std::vector<int64_t>& shape, double low, double high) {
  if (burnish::product(to_shape(shape)).constant() > most_weights)
    throw UserError({.cause = fmt::format("weights of shape {} are too many", format_shape(shape)),
                     .cure = "choose smaller sizes"});
  const Tensor tensor(DType::f32, shape);
  fill_uniform(tensor, random_, low, high);
  return graph_.add_constant(tensor);
}

// He's variance of 2 / fan_in makes up for the half that a ReLU takes.
Value Layers::weights(const std::vector<int64_t>& shape, int64_t fan_in) {
  const double limit = std::sqrt(6.0 / static_cast<double>(fan_in));
  return uniform(shape, -limit, limit);
}

}  // namespace burnish::zoo
