// Three launches: the image's tiles at Winograd's points, a product for each point, and the results
// from those. A tile has `results` places along each sliding axis. The other knobs are the
// product's.
#include <algorithm>
#include <cmath>
#include <utility>

#include "ir/lanes.h"
#include "schedule/gpu/families.h"
#include "schedule/gpu/points.h"
#include "schedule/gpu/tiled_product.h"
#include "schedule/minimal_filter.h"

namespace burnish::gpu {
namespace {

// With fewer, the transforms cost more than they save.
constexpr int64_t least_channels = 16;
// Rounding errors grow quickly with them.
constexpr int64_t most_points = 6;

// A product whose rows are read at `place + tap` along two axes.
struct Sliding {
  Product form;
  Var channel;
  std::vector<Var> places;
  std::vector<Var> taps;
};

std::optional<Sliding> find_sliding(const Kernel& kernel) {
  const std::optional<Product> form = find_product(kernel);
  if (!form || !form->batch.empty() || !form->columns.is_constant || form->depth.size() != 3 ||
      form->columns.value.dtype() != DType::f32 || !form->columns.value.as<Load>())
    return std::nullopt;
  std::vector<Var> places, taps, channels;
  for (const Var& tap : form->depth) {
    const auto place = std::ranges::find_if(form->rows.axes, [&](const Var& axis) {
      return depends_on(form->rows.value, axis) &&
             !depends_on(substitute(form->rows.value, {{tap, tap - axis}}), axis);
    });
    if (place != form->rows.axes.end()) places.push_back(*place);
    (place != form->rows.axes.end() ? taps : channels).push_back(tap);
  }
  if (taps.size() != 2 || count_points(channels) < least_channels ||
      count_points(form->columns.axes) < least_channels)
    return std::nullopt;
  return Sliding{*form, channels[0], places, taps};
}

struct Transformed {
  Packing weights;
  Stage inputs;
  Product products;
  Stage results;
};

Transformed as_winograd(const Sliding& sliding, int64_t results) {
  const auto& [form, channel, places, taps] = sliding;
  Filters filters;
  for (const Var& tap : taps) filters.emplace_back(results, tap.extent().constant(), 1);
  const Shape points = sizes_of(filters, &MinimalFilter::points);

  Shape counts = extents_of(form.rows.axes);
  for (size_t i = 0; i < counts.size(); ++i)
    if (std::ranges::count(places, form.rows.axes[i]) > 0) counts[i] = ceil_div(counts[i], results);
  const Var point = Var::axis("point", product(points)), tile = Var::axis("tile", product(counts)),
            column = Var::axis("column", product(extents_of(form.columns.axes)));
  const Substitution in_column = point_of(form.columns.axes, column);
  Substitution corner;
  for (size_t i = 0; i < counts.size(); ++i)
    corner.emplace(form.rows.axes[i], unflatten(tile, counts)[i]);
  for (const Var& place : places) corner.at(place) = corner.at(place) * results;

  const auto write_points = [&](const Buffer& buffer, const Var& a, const Var& b,
                                const Exprs& values) {
    Stage stage{{a, b}};
    for (int64_t i = 0; i < std::ssize(values); ++i)
      stage.writes.push_back({buffer, {i, a, b}, cast(DType::f32, values[i])});
    return stage;
  };
  const auto buffer = [&](const char* name, const Var& a, const Var& b) {
    return Buffer(name, DType::f32, {point.extent(), a.extent(), b.extent()});
  };
  const Buffer weights = buffer("weights", channel, column),
               inputs = buffer("inputs", tile, channel),
               products = buffer("products", tile, column);

  const Exprs weights_at_points = along_each_axis(
      filters, &MinimalFilter::taps, &MinimalFilter::weights_at_points, [&](const Indices& at) {
        Substitution here = in_column;
        for (size_t i = 0; i < at.size(); ++i) here.emplace(taps[i], at[i]);
        return cast(DType::f64, substitute(form.columns.value, here));
      });
  // A tile that hangs over the edge repeats the last element, which only unwanted results depend
  // on.
  const Exprs inputs_at_points = along_each_axis(
      filters, &MinimalFilter::inputs, &MinimalFilter::inputs_at_points, [&](const Indices& at) {
        Substitution here = corner;
        for (size_t i = 0; i < at.size(); ++i)
          here.emplace(taps[i], min(std::exchange(here.at(places[i]), 0) + at[i],
                                    places[i].extent() + taps[i].extent() - 2));
        return substitute(form.rows.value, here);
      });
  const Exprs totals = along_each_axis(
      filters, &MinimalFilter::points, &MinimalFilter::from_points,
      [&](const Indices& at) { return load(products, {flatten(at, points), tile, column}); });

  Stage outputs{{tile, column}};
  for (int64_t i = 0; i < std::ssize(totals); ++i) {
    Substitution here = corner;
    here.insert(in_column.begin(), in_column.end());
    Expr exists = boolean(true);
    for (size_t axis = 0; axis < places.size(); ++axis) {
      Index& place = here.at(places[axis]);
      place = place + (axis == 0 ? i / results : i % results);
      exists = exists && is_less(place, places[axis].extent());
      place = min(place, places[axis].extent() - 1);
    }
    if (!as_boolean(exists).value_or(true)) continue;
    for (Write write : writes_with(form.writes, here, {totals[i]})) {
      write.condition = write.condition && exists;
      outputs.writes.push_back(std::move(write));
    }
  }

  const Expr left = load(inputs, {point, tile, channel}),
             right = load(weights, {point, channel, column});
  const Expr sum = reduced(
      std::make_shared<const Reduction>(Reduction{Reducer::sum, {channel}, {left * right}}), 0);
  return {{weights, {write_points(weights, channel, column, weights_at_points)}},
          write_points(inputs, tile, channel, inputs_at_points),
          {{point},
           {channel},
           {{tile}, left},
           {{column}, right},
           {{products, {point, tile, column}, sum}}},
          std::move(outputs)};
}

}  // namespace

std::vector<Choice> list_winograds(const Kernel& kernel, const Target& target) {
  const Gpu& gpu = *target.gpu;
  const std::optional<Sliding> sliding = find_sliding(kernel);
  std::vector<Choice> choices;
  for (const int64_t results : {2, 4}) {
    if (!sliding || std::ranges::any_of(sliding->taps, [&](const Var& tap) {
          return results + typical(tap.extent()) - 1 > most_points;
        }))
      break;
    const auto [weights, inputs, products, outputs] = as_winograd(*sliding, results);
    const double streaming = static_cast<double>(weights.packed.span_bytes().constant()) /
                             gpu.gigabytes_per_second * 1e-9 * cycles_per_second;
    const double transforming = estimate_points(inputs, gpu) + estimate_points(outputs, gpu);
    for (Choice& choice : list_tiled(products, thread_tiles(), gpu)) {
      if (choice.knobs.at("split") > 1) continue;
      choice.knobs.emplace("results", results);
      choice.cycles = transforming + std::hypot(choice.cycles, streaming);
      choice.work_share = static_cast<double>(count_points(products.batch)) /
                          static_cast<double>(results * results * count_points(sliding->taps));
      choices.push_back(std::move(choice));
    }
  }
  return choices;
}

ScheduledLoops apply_winograd(const Kernel& kernel, const Knobs& knobs, const Target& target) {
  const Gpu& gpu = *target.gpu;
  const auto [weights, inputs, products, outputs] =
      as_winograd(find_sliding(kernel).value(), knobs.at("results"));
  const Stmt body = make_block({launch_points(inputs, gpu),
                                apply_tiled(products, thread_tiles(), knobs, gpu).body,
                                launch_points(outputs, gpu)});
  return {
      with_buffers({inputs.writes[0].buffer, products.writes[0].buffer}, Storage::scratch, body),
      {weights}};
}

}  // namespace burnish::gpu
