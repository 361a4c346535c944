#include "schedule/cpu/winograd_stages.h"

#include <algorithm>

#include "schedule/cpu/access.h"

namespace burnish::cpu {
namespace {

using Step = Exprs (MinimalFilter::*)(const Exprs&) const;
using Size = int64_t (MinimalFilter::*)() const;

Shape sizes_of(const std::vector<MinimalFilter>& filters, Size size) {
  Shape sizes;
  for (const MinimalFilter& filter : filters) sizes.emplace_back((filter.*size)());
  return sizes;
}

// The values of a small row-major grid.
Exprs grid_of(const Shape& shape, const std::function<Expr(const Indices&)>& element) {
  Exprs grid;
  for (int64_t i = 0; i < product(shape).constant(); ++i)
    grid.push_back(element(unflatten(i, shape)));
  return grid;
}

// Applies each filter's step along its axis of a grid. Every round takes the lines of the first
// axis and lays their results along a new last one, so the axes end up in their old order.
Exprs along_each_axis(Exprs grid, const std::vector<MinimalFilter>& filters, Size length,
                      Step step) {
  for (const MinimalFilter& filter : filters) {
    const size_t lines = grid.size() / (filter.*length)();
    Exprs next;
    for (size_t line = 0; line < lines; ++line) {
      Exprs values;
      for (size_t i = line; i < grid.size(); i += lines) values.push_back(grid[i]);
      for (const Expr& value : (filter.*step)(values)) next.push_back(value);
    }
    grid = std::move(next);
  }
  return grid;
}

Stage write_points(const Buffer& buffer, const Var& first, const Var& second, const Exprs& values) {
  Stage stage{{first, second}};
  for (int64_t point = 0; point < std::ssize(values); ++point)
    stage.writes.push_back({buffer, {point, first, second}, cast(DType::f32, values[point])});
  return stage;
}

// The row axes at `offset` from the corner of a tile.
Substitution place_in_tile(const Sliding& sliding, const std::vector<MinimalFilter>& filters,
                           const Var& tile, const Indices& offset) {
  const Indices corner = unflatten(tile, count_tiles(sliding, filters));
  Substitution places;
  for (size_t i = 0; i < corner.size(); ++i) places.emplace(sliding.form.rows[i], corner[i]);
  for (size_t i = 0; i < filters.size(); ++i) {
    Index& place = places.at(sliding.axes[i].place);
    place = place * filters[i].results() + offset[i];
  }
  return places;
}

}  // namespace

std::optional<Sliding> find_sliding(const Kernel& kernel, int64_t lanes) {
  const std::optional<Contraction> form = find_contraction(kernel, lanes);
  if (!form || !form->is_packable || !form->batch.empty() || moves(form->scalars, form->column))
    return std::nullopt;
  const Indices& indices = form->scalars.indices;
  Sliding sliding{*form, form->depth[0]};
  if (std::ranges::count(indices, Index(sliding.channel)) != 1) return std::nullopt;
  for (const Var& tap : std::span(form->depth).subspan(1)) {
    const auto place = std::ranges::find_if(
        form->rows, [&](const Var& row) { return std::ranges::count(indices, row + tap) == 1; });
    if (place == form->rows.end()) return std::nullopt;
    sliding.axes.push_back({*place, tap});
  }
  if (sliding.axes.empty() || sliding.axes.size() > 2) return std::nullopt;
  return sliding;
}

Shape count_tiles(const Sliding& sliding, const std::vector<MinimalFilter>& filters) {
  Shape counts;
  for (const Var& row : sliding.form.rows) {
    const auto axis = std::ranges::find(sliding.axes, row, &Sliding::Axis::place);
    counts.push_back(ceil_div(row.extent(), axis == sliding.axes.end()
                                                ? 1
                                                : filters[axis - sliding.axes.begin()].results()));
  }
  return counts;
}

WinogradStages rewrite_as_winograd(const Stage& stage, const Sliding& sliding,
                                   const std::vector<MinimalFilter>& filters) {
  const Contraction& form = sliding.form;
  const Var &column = form.column, &channel = sliding.channel;
  const Shape points = sizes_of(filters, &MinimalFilter::points),
              results = sizes_of(filters, &MinimalFilter::results);
  const Var point = Var::axis("point", product(points)),
            tile = Var::axis("tile", product(count_tiles(sliding, filters)));
  const Buffer u("weights", DType::f32, {point.extent(), column.extent(), channel.extent()});
  const Buffer v("inputs", DType::f32, {point.extent(), tile.extent(), channel.extent()});
  const Buffer m("products", DType::f32, {point.extent(), tile.extent(), column.extent()});

  const Exprs taps = grid_of(sizes_of(filters, &MinimalFilter::taps), [&](const Indices& at) {
    Substitution tap;
    for (size_t i = 0; i < at.size(); ++i) tap.emplace(sliding.axes[i].tap, at[i]);
    return cast(DType::f64, load(form.vectors.buffer, substitute(form.vectors.indices, tap)));
  });

  // A tile that hangs over the edge repeats the last element. Only results that are thrown away
  // depend on it, but it must be a number of the usual size, since it cancels in the others.
  const Exprs patch = grid_of(points, [&](const Indices& at) {
    Substitution places = place_in_tile(sliding, filters, tile, at);
    for (const auto& [place, tap] : sliding.axes) {
      places.at(place) = min(places.at(place), place.extent() + tap.extent() - 2);
      places.emplace(tap, 0);
    }
    return load(form.scalars.buffer, substitute(form.scalars.indices, places));
  });

  const Expr sum = reduce(Reducer::sum, {channel.extent()}, [&](const Indices& c) {
    const Expr input = load(v, {point, tile, c[0]});
    return input * load(u, {point, column, c[0]});
  });

  const Exprs products = grid_of(
      points, [&](const Indices& at) { return load(m, {flatten(at, points), tile, column}); });
  const Exprs totals =
      along_each_axis(products, filters, &MinimalFilter::points, &MinimalFilter::from_points);
  Stage outputs{{tile, column}};
  for (int64_t i = 0; i < std::ssize(totals); ++i) {
    const Substitution places = place_in_tile(sliding, filters, tile, unflatten(i, results));
    Expr exists = boolean(true);
    Substitution clamped = places;
    for (const auto& [place, tap] : sliding.axes) {
      exists = exists && is_less(places.at(place), place.extent());
      clamped.at(place) = min(places.at(place), place.extent() - 1);
    }
    // All the values are computed before any is written, so what they read must exist.
    Rewriter rewriter(clamped, [&](const Expr& x) {
      return x.as<Reduced>() ? std::optional(totals[i]) : std::nullopt;
    });
    if (!as_boolean(exists).value_or(true)) continue;
    for (Write write : rewrite(stage.writes, rewriter)) {
      write.condition = exists;
      outputs.writes.push_back(std::move(write));
    }
  }

  return {.weights = write_points(u, column, channel,
                                  along_each_axis(taps, filters, &MinimalFilter::taps,
                                                  &MinimalFilter::weights_at_points)),
          .inputs = write_points(v, tile, channel,
                                 along_each_axis(patch, filters, &MinimalFilter::points,
                                                 &MinimalFilter::inputs_at_points)),
          .products = {{point, tile, column}, {{m, {point, tile, column}, sum}}},
          .results = std::move(outputs)};
}

}  // namespace burnish::cpu
