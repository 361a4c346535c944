#include "schedule/cpu/matrices.h"

#include <algorithm>

#include "schedule/cpu/access.h"
#include "schedule/grid.h"

namespace burnish::cpu {

std::optional<Matrices> Matrices::find(const Kernel& kernel, int64_t side, int64_t lanes) {
  constexpr int64_t fewest_tiles = 8, fewest_vectors = 4;
  const std::optional<Contraction> form = find_contraction(kernel, lanes);
  if (!form || form->vectors.buffer.dtype() != DType::f32 || !is_transformable(*form, lanes))
    return std::nullopt;
  const auto is_whole = [&](const Var& axis) { return mod(axis.extent(), side * lanes) == 0; };
  const bool is_blocked = std::ranges::any_of(
      kernel.outputs, [](const Buffer& output) { return output.layout().blocking.has_value(); });
  Matrices blocks(kernel.stages[0], *form, side);
  // A run may have far fewer rows than is typical, and would then wait for whole panels of weights.
  if (!blocks.tiles().is_constant() || !is_whole(form->depth[0]) ||
      (is_blocked && !is_whole(form->column)) || blocks.tiles().constant() < fewest_tiles ||
      divide_up(blocks.columns().constant(), lanes) < fewest_vectors ||
      blocks.channels().constant() / lanes < fewest_vectors)
    return std::nullopt;
  return blocks;
}

Expr Matrices::input(const Index& tile, const Index& within, const Index& term) const {
  Substitution places = term_at(term);
  for (const auto& [row, place] : row_at(tile, within))
    places.emplace(row, min(place, row.extent() - 1));
  return load(form_.scalars.buffer, substitute(form_.scalars.indices, places));
}

Expr Matrices::weight(const Index& term, const Index& column) const {
  Substitution places = term_at(term);
  places.emplace(form_.column, min(column, form_.column.extent() - 1));
  return load(form_.vectors.buffer, substitute(form_.vectors.indices, places));
}

Writes Matrices::writes(const Index& tile, const Index& within, const Index& column,
                        const Expr& total) const {
  Substitution places = row_at(tile, within);
  places.emplace(form_.column, column);
  return writes_at(stage_, places, total);
}

TransformedSizes Matrices::sizes(int64_t points, double input_cycles, double result_cycles,
                                 const Target& target) const {
  const int64_t lanes = target.lanes(DType::f32);
  const double epilogue = epilogue_cost(Nest(stage_), form_.column, lanes) / target.fmas_per_cycle;
  return {.tiles = tiles(),
          .points = points,
          .channels = channels().constant(),
          .vectors = divide_up(columns().constant(), lanes),
          .input_cycles = input_cycles,
          .result_cycles = result_cycles + static_cast<double>(side_ * side_) * epilogue,
          .work_share = static_cast<double>(points) / static_cast<double>(side_ * side_ * side_)};
}

Substitution Matrices::row_at(const Index& tile, const Index& within) const {
  return point_of(form_.rows, tile * side_ + within);
}

Substitution Matrices::term_at(const Index& term) const {
  Shape extents = extents_of(form_.depth);
  extents.push_back(floor_div(extents[0], side_));
  extents[0] = side_;
  const Indices indices = unflatten(term, extents);
  Substitution places{{form_.depth[0], indices[0] * extents.back() + indices.back()}};
  for (size_t i = 1; i < form_.depth.size(); ++i) places.emplace(form_.depth[i], indices[i]);
  return places;
}

}  // namespace burnish::cpu
