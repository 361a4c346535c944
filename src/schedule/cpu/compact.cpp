// A product that reads its rows from a compact copy, which pays where a convolution is strided or
// its image is narrow. The loops and knobs are those of transformed.cpp, with a single point.
#include "schedule/cpu/families.h"
#include "schedule/cpu/matrices.h"

namespace burnish::cpu {

std::vector<Choice> list_compacts(const Kernel& kernel, const Target& target) {
  constexpr double cycles_to_copy = 6;  // A vector.
  std::vector<Choice> choices;
  if (const auto whole = Matrices::find(kernel, 1, target.lanes(DType::f32)))
    list_transformed(whole->sizes(1, cycles_to_copy, cycles_to_copy, target), {}, target, choices);
  return choices;
}

ScheduledLoops apply_compact(const Kernel& kernel, const Knobs& knobs, const Target& target) {
  const Matrices whole = Matrices::find(kernel, 1, target.lanes(DType::f32)).value();
  const Var tile = Var::axis("tile", whole.tiles()), column = Var::axis("column", whole.columns()),
            channel = Var::axis("channel", whole.channels());
  const Buffer products("products", DType::f32, {1, whole.tiles(), whole.columns()});
  return apply_transformed(
      {.weights = write_weights(column, channel, {whole.weight(channel, column)}),
       .inputs = write_points("inputs", tile, channel, {whole.input(tile, 0, channel)}),
       .results = {{tile, column},
                   whole.writes(tile, 0, column, load(products, {0, tile, column}))},
       .products = products},
      knobs, target);
}

}  // namespace burnish::cpu
