#include <cmath>
#include <numbers>

#include "frontend/onnx/convert.h"
#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/fourier.h"
#include "frontend/spell/indexing.h"
#include "frontend/spell/measured.h"
#include "frontend/spell/nested.h"
#include "ops/branch.h"
#include "ops/concat.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/iota.h"
#include "ops/reshape.h"
#include "ops/slice.h"
#include "ops/transpose.h"

namespace burnish::onnx::convert {
namespace {

constexpr int64_t float_type = 1;  // ONNX's number.

// A scalar input that is at least `least`.
Index size_input(Call& call, Value x, int64_t least, const std::string& what) {
  if (!is_integer(x.dtype())) throw invalid(what + " must be an integer");
  const Index size = spell::integers_of(ops::reshape(x, {}), call.known(),
                                        {least, Graph::largest_dimension}, what)[0];
  call.graph().require(is_less(least - 1, size) && is_less(size, Graph::largest_dimension + 1),
                       what + " is out of range");
  return size;
}

Value real_steps(Call& call, const Index& count) {
  return ops::cast(ops::iota(call.graph(), count), DType::f64);
}

Values as_output_type(Call& call, Value x) {
  return {ops::cast(x, to_dtype(call.integer("output_datatype", float_type)))};
}

// The sum of coefficients[k] * cos(k * phase).
Values cosine_window(Call& call, const std::vector<double>& coefficients) {
  const Index size = size_input(call, call.input(0), 0, "its size");
  const Value steps = real_steps(call, size);
  const Value turns = steps / spell::count(steps, call.flag("periodic", true) ? size : size - 1);
  Value total = spell::number(steps, coefficients[0]);
  for (int k = 1; k < std::ssize(coefficients); ++k)
    total = total + spell::unary(Fn::cos, turns * (2 * std::numbers::pi * k)) * coefficients[k];
  return as_output_type(call, total);
}

struct Transform {
  std::optional<Index> length;
  bool inverse = false;
  bool one_sided = false;
};

// Its last axis holds a real part, and perhaps an imaginary one.
Value as_signal(Value x) {
  const int64_t parts = spell::need_constant(x.dim(-1), "the last dimension of a signal");
  if (!is_float(x.dtype()) || (parts != 1 && parts != 2))
    throw invalid("its signal must be floats, with a last dimension of 1 or 2");
  return x;
}

Value transform(Value x, int axis, const Transform& how) {
  const int last = x.rank() - 1;
  const bool gives_real = how.inverse && how.one_sided;
  const Index length = how.length.value_or(gives_real ? 2 * (x.dim(axis) - 1) : x.dim(axis));
  const Index half = floor_div(length, 2) + 1;
  x.graph->require(is_less(0, length), "the length of its transform is 0");

  std::vector<int> swap = spell::axes_between(0, x.rank());
  std::swap(swap[axis], swap[last - 1]);
  const Value moved = ops::transpose(x, swap);
  const auto part = [&](int number) {
    Value rows =
        ops::cast(spell::flatten(spell::element_at(moved, last, number), last - 1), DType::f64);
    rows = ops::slice(rows, 1, 0, min(rows.dim(1), gives_real ? half : length));
    rows = spell::pad_or_crop(rows, {0, 0}, {0, length - rows.dim(1)});
    if (!gives_real) return rows;
    // A frequency also stands for its mirror image, unless it is its own.
    const Value doubled = ops::iota(*x.graph, length) * 2, above = spell::less(0, doubled);
    const Value twice = spell::both(above, spell::less(doubled, spell::count(doubled, length)));
    return spell::select(twice, rows * 2, rows);
  };
  const Index count = how.one_sided && !how.inverse ? half : length;
  const spell::Complex result = spell::fourier_transform(
      {part(0), x.dim(last) == 2 ? std::optional(part(1)) : std::nullopt}, count, how.inverse);

  Shape shape = spell::dims_between(moved, 0, last - 1);
  shape.insert(shape.end(), {count, 1});
  Value y = ops::reshape(result.real, shape);
  if (!gives_real) y = ops::concat({y, ops::reshape(result.imaginary.value(), shape)}, last);
  if (how.inverse) y = y / spell::count(y, length);
  return ops::transpose(ops::cast(y, x.dtype()), swap);
}

// In a branch, an axis that the shapes rule out matters only to the runs that choose it.
Value transform_or_refuse(Value x, int axis, const Transform& how) {
  try {
    return transform(x, axis, how);
  } catch (const UserError& error) {
    x.graph->refuse(error.diagnosis().cause);
    return x;
  }
}

// An axis that is data is one of few, from `first` on, and each gets a branch.
Value transform_along(Value x, Value axis, int first, const Transform& how, Known& known) {
  if (first == x.rank() - 2)
    return first == 0 ? transform(x, first, how) : transform_or_refuse(x, first, how);
  const Value is_first = spell::equal(axis, spell::number(axis, first));
  spell::Nested here(*x.graph, known), later(*x.graph, known);
  const Value own = transform_or_refuse(here.bring(x), first, how), signal = later.bring(x);
  const Value others = transform_along(signal, later.bring(axis), first + 1, how, later.known());
  return ops::branch(is_first, std::move(here).finish({own}), std::move(later).finish({others}))[0];
}

}  // namespace

Values blackman_window(Call& call) { return cosine_window(call, {0.42, -0.5, 0.08}); }
Values hann_window(Call& call) { return cosine_window(call, {0.5, -0.5}); }

Values hamming_window(Call& call) {
  if (call.opset() < 29) return cosine_window(call, {25.0 / 46, -21.0 / 46});
  return cosine_window(call, {call.real("alpha", 0.54F), -call.real("beta", 0.46F)});
}

Values dft(Call& call) {
  const Value x = call.input(0);
  spell::need_rank(x, 2, x.rank(), "a signal and its parts");
  Transform how{.inverse = call.flag("inverse"), .one_sided = call.flag("onesided")};
  if (const auto length = call.optional_input(1))
    how.length = size_input(call, *length, 1, "its dft_length");
  int64_t axis = call.opset() < 20 ? call.integer("axis", 1) : -2;
  const std::string problem = "its axis must be one of those before the last";
  if (const auto given = call.opset() < 20 ? std::nullopt : call.optional_input(2)) {
    const Value named = spell::from_start(ops::reshape(*given, {}), x.rank());
    const std::optional<double> known = call.scalar(named);
    if (!known) {
      spell::require_all(spell::equal(named, spell::clip(named, 0, x.rank() - 2)), problem);
      return {transform_along(as_signal(x), named, 0, how, call.known())};
    }
    if (*known < 0 || *known >= x.rank()) throw invalid(problem);
    axis = static_cast<int64_t>(*known);
  }
  if (to_axis(axis, x.rank()) == x.rank() - 1) throw invalid(problem);
  return {transform(as_signal(x), to_axis(axis, x.rank()), how)};
}

Values stft(Call& call) {
  Value signal = call.input(0);
  spell::need_rank(signal, 2, 3, "a batch of signals");
  if (signal.rank() == 2) signal = spell::unsqueeze(signal, {2});
  const Index step = size_input(call, call.input(1), 1, "its frame_step");
  const std::optional<Value> window = call.optional_input(2), given = call.optional_input(3);
  Index length = window ? window->type().size() : signal.dim(1);
  if (given) {
    const Index stated = size_input(call, *given, 1, "its frame_length");
    if (!window) length = stated;
    call.graph().require(is_equal(stated, length), "its frame_length is not that of its window");
  }
  call.graph().require(is_less(length - 1, signal.dim(1)), "its signal is shorter than a frame");
  const Index frames = floor_div(max(signal.dim(1) - length, 0), max(step, 1)) + 1;
  const Value numbers = spell::unsqueeze(ops::iota(call.graph(), frames), {1});
  const Value starts = numbers * spell::count(numbers, step);
  Value framed = ops::gather(signal, starts + ops::iota(call.graph(), length), 1);
  if (window) framed = framed * ops::reshape(*window, {length, 1});
  return {transform(as_signal(framed), 2, {.one_sided = call.flag("onesided", true)})};
}

Values mel_weight_matrix(Call& call) {
  const Index bands = size_input(call, call.input(0), 0, "its num_mel_bins");
  const Index length = size_input(call, call.input(1), 0, "its dft_length");
  const auto real = [&](size_t i) {
    return ops::cast(ops::reshape(call.input(i), {}), DType::f64);
  };
  // Mels, but for a factor that cancels.
  const auto pitch = [](Value hertz) { return spell::unary(Fn::log, hertz * (1.0 / 700) + 1); };
  const Value low = pitch(real(3)), range = pitch(real(4)) - low;
  const Value spacing = range / spell::count(range, bands + 2);
  const Value hertz =
      (spell::unary(Fn::exp, real_steps(call, bands + 2) * spacing + low) - 1) * 700;
  const Value scaled = hertz * spell::count(hertz, length + 1);
  const Value edges = spell::unary(Fn::floor, scaled / real(2));

  const Value left = ops::slice(edges, 0, 0, bands), centre = ops::slice(edges, 0, 1, bands),
              right = ops::slice(edges, 0, 2, bands);
  const Value bins = spell::unsqueeze(real_steps(call, floor_div(length, 2) + 1), {1});
  const Value is_rising = spell::less(bins, centre), foot = spell::select(is_rising, left, right);
  const Value width = spell::unary(Fn::abs, centre - foot), one = spell::number(width, 1);
  const Value distance = spell::unary(Fn::abs, bins - centre);
  return as_output_type(call, ops::relu(one - distance / spell::max(width, one)));
}

}  // namespace burnish::onnx::convert
