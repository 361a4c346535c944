#include "frontend/onnx/convert.h"
#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/indexing.h"
#include "ops/broadcast.h"
#include "ops/elementwise.h"
#include "ops/iota.h"
#include "ops/reshape.h"
#include "ops/slice.h"

namespace burnish::onnx::convert {
namespace {

using spell::Update;

Update update(Call& call) {
  return call.choice<Update>("reduction", {{"none", Update::replace},
                                           {"add", Update::sum},
                                           {"mul", Update::product},
                                           {"min", Update::min},
                                           {"max", Update::max},
                                           {"mean", Update::mean}});
}

}  // namespace

Values eye_like(Call& call) {
  const Value x = call.input(0);
  spell::need_rank(x, 2, 2, "a matrix");
  const auto* dtype = call.attribute<int64_t>("dtype");
  const Value diagonals = spell::diagonal_numbers(x);
  return {ops::cast(spell::equal(diagonals, spell::count(diagonals, call.integer("k", 0))),
                    dtype ? to_dtype(*dtype) : x.dtype())};
}

Values gather_elements(Call& call) {
  const Value x = call.input(0);
  return {spell::gather_elements(x, call.input(1), to_axis(call.integer("axis", 0), x.rank()))};
}

Values gather_nd(Call& call) {
  const Value x = call.input(0);
  const int64_t batch_axes = call.integer("batch_dims", 0);
  if (batch_axes < 0 || batch_axes >= x.rank()) throw invalid("its batch_dims is out of range");
  return {spell::gather_tuples(x, call.input(1), static_cast<int>(batch_axes))};
}

Values one_hot(Call& call) {
  const Value depth = ops::reshape(ops::cast(call.input(1), DType::i64), {});
  const Index classes = call.indices(depth, "its depth", spell::any_size).at(0);
  const Value given = ops::cast(call.input(0), DType::i64),
              values = ops::reshape(call.input(2), {2});
  const int axis = to_axis(call.integer("axis", -1), given.rank() + 1);
  const Value chosen =
      spell::unsqueeze(call.opset() < 11 ? given : spell::from_start(given, classes), {axis});
  const Value is_hot =
      spell::equal(chosen, spell::along(ops::iota(call.graph(), classes), axis, chosen.rank()));
  return {spell::select(is_hot, ops::slice(values, 0, 1, 1), ops::slice(values, 0, 0, 1))};
}

Values reverse_sequence(Call& call) {
  const Value x = call.input(0);
  const int batch = to_axis(call.integer("batch_axis", 1), x.rank());
  const int time = to_axis(call.integer("time_axis", 0), x.rank());
  return {spell::reverse_prefixes(x, call.input(1), batch, time)};
}

// Also Scatter, its older name.
Values scatter_elements(Call& call) {
  const Value x = call.input(0);
  return {spell::scatter_elements(x, call.input(1), call.input(2),
                                  to_axis(call.integer("axis", 0), x.rank()), update(call))};
}

Values scatter_nd(Call& call) {
  return {spell::scatter_tuples(call.input(0), call.input(1), call.input(2), update(call))};
}

Values tensor_scatter(Call& call) {
  const Value cache = call.input(0), fresh = call.input(1);
  const int axis = to_axis(call.integer("axis", -2), cache.rank());
  if (axis == 0) throw invalid("its axis is the batch");
  spell::need_rank(fresh, cache.rank(), cache.rank(), "an update of the cache's rank");
  Value positions = spell::positions_along(fresh, axis);
  if (const std::optional<Value> starts = call.optional_input(2))
    positions =
        positions + spell::one_for_each(*starts, fresh, 0, "it needs a write index for each item");
  if (call.choice<bool>("mode", {{"linear", false}, {"circular", true}}))
    positions = spell::floor_mod(positions, spell::count(positions, cache.dim(axis)));
  return {spell::scatter_elements(cache, ops::broadcast(positions, fresh.shape()), fresh, axis)};
}

Values trilu(Call& call) {
  const Value x = call.input(0);
  spell::need_rank(x, 2, x.rank(), "matrices");
  const std::optional<Value> k = call.optional_input(1);
  const Value diagonals = spell::diagonal_numbers(x);
  const Value edge = k ? ops::reshape(*k, {}) : spell::number(diagonals, 0);
  const Value is_cut =
      call.flag("upper", true) ? spell::less(diagonals, edge) : spell::less(edge, diagonals);
  return {spell::select(is_cut, spell::number(x, 0), x)};
}

}  // namespace burnish::onnx::convert
