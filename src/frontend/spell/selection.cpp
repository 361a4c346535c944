#include "frontend/spell/selection.h"

#include <cmath>

#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/indexing.h"
#include "frontend/spell/nested.h"
#include "frontend/spell/statistics.h"
#include "ops/broadcast.h"
#include "ops/concat.h"
#include "ops/cumulate.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/iota.h"
#include "ops/measure.h"
#include "ops/reshape.h"
#include "ops/scatter.h"
#include "ops/sizes.h"
#include "ops/slice.h"
#include "ops/sort.h"

namespace burnish::spell {
namespace {

constexpr int64_t most_selected = int64_t{1} << 36;
constexpr int64_t shortest_run = 4;

// The vector of `size` that has values[i] at places[i].
Value place(Value values, Value places, const Index& size) {
  const Value zeros = ops::broadcast(number(values, 0), {size, 1});
  return squeeze(ops::scatter(zeros, places, unsqueeze(values, {1})), {1});
}

// For each true element of a vector, how many come before it.
Value ranks_of(Value mask) {
  return ops::cumulate(ops::cast(mask, DType::i64), Reducer::sum, 0) - 1;
}

// A stable sort by each column, from the last to the first.
Value lexicographic_order(Value matrix, Known& known) {
  if (matrix.dim(1) == 1) return ops::sorted_order(squeeze(matrix, {1}));
  const auto by_column = [&](Nested& inside, const Index& i, const Values& order) {
    const Value column = element_at(inside.bring(matrix), 1, matrix.dim(1) - 1 - i);
    const Value moves = ops::sorted_order(ops::gather(column, order[0], 0));
    return Iteration{{ops::gather(order[0], moves, 0)}};
  };
  Graph& graph = *matrix.graph;
  return repeat(graph, known, {.count = matrix.dim(1), .states = {ops::iota(graph, matrix.dim(0))}},
                by_column)[0];
}

// The volume between two corners, which lie along the last axis.
Value volume(Value low, Value high) {
  const Value sides = ops::relu(high - low), first = element_at(sides, 1, 0);
  return first * element_at(sides, 1, 1);
}

// The boxes are in the order of their scores.
Value suppress_overlaps(Value boxes, Value overlap, const Index& most, Known& known) {
  Graph& graph = *boxes.graph;
  const Index count = boxes.dim(0);
  // The states say which boxes are still in the running, and which are kept.
  const auto keep_next = [&](Nested& inside, const Index& /*number*/, const Values& states) {
    const Value all = inside.bring(boxes);
    const Value low = ops::slice(all, 1, 0, 2), high = ops::slice(all, 1, 2, 2);
    const Value next = reduce(ops::cast(states[0], DType::i32), Reducer::first_max, {0});
    const Value its_low = ops::gather(low, next, 0), its_high = ops::gather(high, next, 0);
    const Value inner_low = max(low, its_low), shared = volume(inner_low, min(high, its_high));
    const Value areas = volume(low, high), united = areas + volume(its_low, its_high) - shared;
    const Value limit = inside.bring(overlap), is_covered = less(limit, shared / united);
    const Value is_next = equal(ops::iota(inside.graph(), count), next);
    const Value running = both(states[0], logical_not(either(is_covered, is_next)));
    return Iteration{.states = {running, either(states[1], is_next)},
                     .goes_on = reduce(running, Reducer::max, {0})};
  };
  const Values firsts{ops::broadcast(truth(graph, true), {count}),
                      ops::broadcast(truth(graph, false), {count})};
  const Value kept =
      repeat(graph, known, {.count = burnish::min(most, count), .states = firsts}, keep_next)[1];
  return positions_where(kept, known);
}

}  // namespace

Value positions_where(Value mask, Known& known) {
  Graph& graph = *mask.graph;
  const Index size = mask.type().size();
  if (const std::optional<Tensor> fixed = known.tensor(mask)) {
    std::vector<int64_t> positions;
    for (int64_t i = 0; i < fixed->size(); ++i)
      if (fixed->elements<uint8_t>()[i] != 0) positions.push_back(i);
    return graph.add_constant(Tensor::of(DType::i64, {std::ssize(positions)}, positions));
  }
  mask = ops::reshape(mask, {size});
  const Value ranks = ranks_of(mask), places = select(mask, ranks, number(ranks, -1));
  const Index count = ops::measure(sum(ops::cast(mask, DType::i64), {0}),
                                   {0, std::clamp<int64_t>(size.bounds().high, 1, most_selected)},
                                   (size.typical() + 1) / 2, "the number of elements found");
  return place(ops::iota(graph, size), places, count);
}

Value coordinates_where(Value mask, Known& known) {
  Value rest = positions_where(mask, known);
  if (mask.rank() == 0) return ops::broadcast(number(rest, 0), {0, rest.dim(0)});
  rest = unsqueeze(rest, {0});
  Values rows(mask.rank(), rest);
  for (int axis = mask.rank() - 1; axis > 0; --axis) {
    const Value size = count(rest, mask.dim(axis));
    rows[axis] = ops::elementwise(Fn::rem, {rest, size});
    rest = rest / size;
  }
  rows[0] = rest;
  return join(rows, 0);
}

Value top_positions(Value x, const Index& k, bool largest) {
  const int last = x.rank() - 1;
  const auto first = [&](Value values, const Index& count) {
    return ops::slice(ops::sorted_order(values, largest), last, 0, count);
  };
  const auto width = static_cast<int64_t>(
      std::sqrt(std::max<int64_t>(x.dim(last).typical(), 0) / std::max<int64_t>(k.typical(), 1)));
  // A minimum is NaN if any element is, which would hide a run's smallest.
  if (!largest || width < shortest_run) return first(x, k);

  // The k largest lie in the k runs that have the largest maxima, so only those are sorted.
  const Index runs = ceil_div(x.dim(last), width), chosen = burnish::min(k, runs);
  const auto ending_in = [&](const Shape& tail) {
    Shape shape = dims_between(x, 0, last);
    shape.insert(shape.end(), tail.begin(), tail.end());
    return shape;
  };
  Indices after(x.rank());
  after[last] = runs * width - x.dim(last);
  const Value padded = ops::pad(x, Indices(x.rank()), after, ops::PadMode::constant, -INFINITY);
  const Value maxima =
      reduce(ops::reshape(padded, ending_in({runs, width})), Reducer::max, {last + 1});
  const Value best = first(squeeze(maxima, {last + 1}), chosen);
  const Value starts =
      gather_elements(best, ops::sorted_order(best), last) * static_cast<double>(width);
  const Value candidates = ops::reshape(unsqueeze(starts, {last + 1}) + ops::iota(*x.graph, width),
                                        ending_in({chosen * width}));
  return gather_elements(candidates, first(gather_elements(padded, candidates, last), k), last);
}

DistinctRows distinct_rows(Value matrix, bool sorted, Known& known) {
  Graph& graph = *matrix.graph;
  const Index& rows = matrix.dim(0);
  const Value order = lexicographic_order(matrix, known), numbers = ops::iota(graph, rows);
  const Value ordered = ops::gather(matrix, order, 0),
              before = ops::gather(ordered, numbers - 1, 0);
  const Value is_number = equal(ordered, ordered), was_number = equal(before, before);
  const Value same = either(equal(ordered, before), logical_not(either(is_number, was_number)));
  const Value repeats = squeeze(reduce(same, Reducer::min, {1}), {1});
  const Value is_top = less(numbers, 1), is_new = either(is_top, logical_not(repeats));
  const Value starts = positions_where(is_new, known);
  const Value ends =
      ops::slice(ops::concat({starts, ops::sizes(graph, {rows})}, 0), 0, 1, starts.dim(0));
  const DistinctRows found{ops::gather(order, starts, 0), ends - starts,
                           place(ranks_of(is_new), order, rows)};
  if (sorted) return found;
  const Value moves = ops::sorted_order(found.first);
  const Value new_places = place(ops::iota(graph, moves.dim(0)), moves, moves.dim(0));
  return {ops::gather(found.first, moves, 0), ops::gather(found.counts, moves, 0),
          ops::gather(new_places, found.inverse, 0)};
}

Value order_corners(Value boxes) {
  const int last = boxes.rank() - 1;
  const Value a = ops::slice(boxes, last, 0, 2), b = ops::slice(boxes, last, 2, 2);
  return ops::concat({min(a, b), max(a, b)}, last);
}

Suppression Suppression::brought(Nested& inside) const {
  return {most, inside.bring(overlap),
          least_score ? std::optional(inside.bring(*least_score)) : std::nullopt};
}

Value best_boxes(Value boxes, Value scores, const Suppression& how, Known& known) {
  const Value passing = how.least_score ? positions_where(less(*how.least_score, scores), known)
                                        : ops::iota(*scores.graph, scores.dim(0));
  const Value ranked =
      ops::gather(passing, ops::sorted_order(ops::gather(scores, passing, 0), true), 0);
  const Value kept = suppress_overlaps(ops::gather(boxes, ranked, 0), how.overlap, how.most, known);
  return ops::gather(ranked, kept, 0);
}

}  // namespace burnish::spell
