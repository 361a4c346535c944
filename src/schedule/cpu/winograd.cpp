// A convolution in Winograd's way. The image is cut into tiles of `results` places along each
// sliding axis: the m of F(m, r). The other knobs are in transformed.cpp.
//
// F(2, r) also serves int16 operands, which hold centred bytes, and is then exact: its inputs and
// results only add and subtract, and the halves in its weights are scaled away.
#include <algorithm>
#include <cmath>

#include "schedule/cpu/access.h"
#include "schedule/cpu/families.h"
#include "schedule/cpu/transformed.h"
#include "schedule/minimal_filter.h"
#include "target/dot.h"

namespace burnish::cpu {
namespace {

// A contraction whose scalars are read at `stride * place + tap` along one or two axes.
struct Sliding {
  struct Axis {
    Var place;
    Var tap;
    int64_t stride;
  };

  Contraction form;
  Var channel;  // The one reduction axis that does not slide.
  std::vector<Axis> axes;
};

std::optional<Sliding::Axis> find_axis(const Contraction& form, const Var& tap) {
  for (const Var& place : form.rows)
    for (const int64_t stride : {1, 2})
      if (std::ranges::count(form.scalars.indices, stride * place + tap) == 1)
        return Sliding::Axis{place, tap, stride};
  return std::nullopt;
}

bool is_integral(const Contraction& form) { return form.vectors.buffer.dtype() == DType::i16; }

bool has_suitable_types(const Contraction& form, const Target& target) {
  if (!is_integral(form)) return form.vectors.buffer.dtype() == DType::f32;
  constexpr int64_t most_terms = (int64_t{1} << 31) / (int64_t{4} * 255 * 255);
  return find_dot(target, form.scalars.buffer.dtype(), DType::i16) &&
         mod(form.depth[0].extent(), target.lanes(DType::f32)) == 0 &&
         always_at_most(product(extents_of(form.depth)), most_terms);
}

std::optional<Sliding> find_sliding(const Kernel& kernel, const Target& target) {
  const int64_t lanes = target.lanes(DType::f32);
  const std::optional<Contraction> form = find_contraction(kernel, lanes);
  if (!form || !is_transformable(*form, lanes) || !has_suitable_types(*form, target))
    return std::nullopt;
  const Indices& indices = form->scalars.indices;
  Sliding sliding{*form, form->depth[0]};
  if (std::ranges::count(indices, Index(sliding.channel)) != 1) return std::nullopt;
  for (const Var& tap : std::span(form->depth).subspan(1)) {
    const std::optional<Sliding::Axis> axis = find_axis(*form, tap);
    if (!axis) return std::nullopt;
    sliding.axes.push_back(*axis);
  }
  if (sliding.axes.empty() || sliding.axes.size() > 2) return std::nullopt;
  return sliding;
}

// Only those that save something, and whose errors stay small in float32. Two axes multiply theirs.
std::optional<Filters> make_filters(const Sliding& sliding, int64_t results) {
  Filters filters;
  for (const auto& [place, tap, stride] : sliding.axes) {
    const MinimalFilter& filter = filters.emplace_back(results, tap.extent().constant(), stride);
    const bool is_accurate = filter.most_points() <= 6 ||
                             (filter.most_points() == 8 && sliding.axes.size() == 1 && stride == 1);
    const bool is_whole = results == 2 && filter.most_points() <= 4;
    if (!(is_integral(sliding.form) ? is_whole : is_accurate) || filter.taps() <= stride)
      return std::nullopt;
  }
  return filters;
}

// How many tiles there are along each of the contraction's row axes.
Shape count_tiles(const Sliding& sliding, const Filters& filters) {
  Shape counts;
  for (const Var& row : sliding.form.rows) {
    const auto axis = std::ranges::find(sliding.axes, row, &Sliding::Axis::place);
    counts.push_back(ceil_div(row.extent(), axis == sliding.axes.end()
                                                ? 1
                                                : filters[axis - sliding.axes.begin()].results()));
  }
  return counts;
}

// The row axes at `offset` from the corner of a tile.
Substitution place_in_tile(const Sliding& sliding, const Filters& filters, const Var& tile,
                           const Indices& offset) {
  const Indices corner = unflatten(tile, count_tiles(sliding, filters));
  Substitution places;
  for (size_t i = 0; i < corner.size(); ++i) places.emplace(sliding.form.rows[i], corner[i]);
  for (size_t i = 0; i < filters.size(); ++i) {
    Index& place = places.at(sliding.axes[i].place);
    place = place * filters[i].results() + offset[i];
  }
  return places;
}

TransformedStages rewrite_as_winograd(const Stage& stage, const Sliding& sliding,
                                      const Filters& filters) {
  const Contraction& form = sliding.form;
  const Shape points = sizes_of(filters, &MinimalFilter::points),
              results = sizes_of(filters, &MinimalFilter::results);
  const Var tile = Var::axis("tile", product(count_tiles(sliding, filters)));
  const Buffer products("products", is_integral(form) ? DType::i32 : DType::f32,
                        {product(points), tile.extent(), form.column.extent()});
  Exprs weights = along_each_axis(
      filters, &MinimalFilter::taps, &MinimalFilter::weights_at_points, [&](const Indices& at) {
        Substitution tap;
        for (size_t i = 0; i < at.size(); ++i) tap.emplace(sliding.axes[i].tap, at[i]);
        return cast(DType::f64, load(form.vectors.buffer, substitute(form.vectors.indices, tap)));
      });

  // A tile that hangs over the edge repeats the last element. Only results that are thrown away
  // depend on it, but it must be a number of the usual size, since it cancels in the others.
  const Exprs inputs = along_each_axis(
      filters, &MinimalFilter::inputs, &MinimalFilter::inputs_at_points, [&](const Indices& at) {
        Substitution places = place_in_tile(sliding, filters, tile, Indices(at.size()));
        for (size_t i = 0; i < at.size(); ++i) {
          const auto& [place, tap, stride] = sliding.axes[i];
          places.emplace(tap, min(stride * places.at(place) + at[i],
                                  stride * (place.extent() - 1) + tap.extent() - 1));
          places.at(place) = 0;
        }
        return load(form.scalars.buffer, substitute(form.scalars.indices, places));
      });

  Exprs totals = along_each_axis(
      filters, &MinimalFilter::points, &MinimalFilter::from_points,
      [&](const Indices& at) { return load(products, {flatten(at, points), tile, form.column}); });
  if (is_integral(form)) {
    const auto doublings = static_cast<double>(filters.size());
    for (Expr& weight : weights)
      weight = cast(DType::i16, weight * constant(DType::f64, std::exp2(doublings)));
    for (Expr& total : totals)
      total = call(Fn::shift_right, {total, constant(DType::i32, doublings)});
  }
  Stage outputs{{tile, form.column}};
  for (int64_t i = 0; i < std::ssize(totals); ++i)
    std::ranges::move(
        writes_at(stage, place_in_tile(sliding, filters, tile, unflatten(i, results)), totals[i]),
        std::back_inserter(outputs.writes));

  return {.weights = write_weights(form.column, sliding.channel, weights),
          .inputs = write_points("inputs", tile, sliding.channel, inputs),
          .results = std::move(outputs),
          .products = products};
}

}  // namespace

std::vector<Choice> list_winograds(const Kernel& kernel, const Target& target) {
  const int64_t lanes = target.lanes(DType::f32);
  const std::optional<Sliding> sliding = find_sliding(kernel, target);
  if (!sliding) return {};
  const int64_t steps = dot_terms(sliding->form.vectors.buffer.dtype());
  const Nest nest(kernel.stages[0]);
  const double epilogue = epilogue_cost(nest, sliding->form.column, lanes);

  std::vector<Choice> choices;
  for (const int64_t results : {2, 3, 4, 6}) {
    const std::optional<Filters> filters = make_filters(*sliding, results);
    if (!filters) continue;
    const auto all = [&](FilterSize size) { return product(sizes_of(*filters, size)).constant(); };
    const auto points = static_cast<double>(all(&MinimalFilter::points)),
               totals = static_cast<double>(all(&MinimalFilter::results));
    // A transform takes about five instructions for each point, loads and stores included.
    const double transform = 5 * points / std::min(target.fmas_per_cycle, 1.5);
    list_transformed(
        {.tiles = product(count_tiles(*sliding, *filters)),
         .points = all(&MinimalFilter::points),
         .channels = typical_extent(nest, sliding->channel) / steps,
         .vectors = divide_up(typical_extent(nest, sliding->form.column), lanes),
         .input_cycles = transform * static_cast<double>(steps),
         .result_cycles = transform + totals * epilogue,
         .work_share = points / totals / static_cast<double>(all(&MinimalFilter::taps))},
        {{"results", results}}, seen_by(sliding->form, target), choices);
  }
  return choices;
}

ScheduledLoops apply_winograd(const Kernel& kernel, const Knobs& knobs, const Target& target) {
  const Sliding sliding = find_sliding(kernel, target).value();
  const Filters filters = make_filters(sliding, knobs.at("results")).value();
  return apply_transformed(rewrite_as_winograd(kernel.stages[0], sliding, filters), knobs, target);
}

}  // namespace burnish::cpu
