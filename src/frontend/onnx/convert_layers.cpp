#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "frontend/onnx/convert.h"
#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/determinant.h"
#include "frontend/spell/indexing.h"
#include "frontend/spell/products.h"
#include "frontend/spell/statistics.h"
#include "frontend/spell/windows.h"
#include "ir/print.h"
#include "ops/broadcast.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/iota.h"
#include "ops/reshape.h"
#include "ops/slice.h"
#include "ops/transpose.h"

namespace burnish::onnx::convert {
namespace {

using spell::Overhang;
using spell::Sliding;

enum class AutoPad : uint8_t { none, valid, same_upper, same_lower };

AutoPad auto_pad(Call& call) {
  return call.choice<AutoPad>("auto_pad", {{"NOTSET", AutoPad::none},
                                           {"", AutoPad::none},
                                           {"VALID", AutoPad::valid},
                                           {"SAME_UPPER", AutoPad::same_upper},
                                           {"SAME_LOWER", AutoPad::same_lower}});
}

bool pads_same(Call& call) { return auto_pad(call) >= AutoPad::same_upper; }

bool has_list(Call& call, std::string_view name) {
  const auto* list = call.attribute<std::vector<int64_t>>(name);
  return list && !list->empty();
}

// With the padding that `pads` gives, which `auto_pad` overrules.
Sliding read_sliding(Call& call, Shape size) {
  const size_t rank = size.size();
  Indices pads = to_shape(call.sizes("pads", 2 * rank, 0));
  if (auto_pad(call) != AutoPad::none) pads = Indices(2 * rank);
  const auto middle = pads.begin() + std::ssize(size);
  return {std::move(size),
          {call.sizes("strides", rank, 1), call.sizes("dilations", rank, 1)},
          {pads.begin(), middle},
          {middle, pads.end()}};
}

Sliding read_padded_sliding(Call& call, Shape size) {
  Sliding sliding = read_sliding(call, std::move(size));
  const Value x = call.input(0);
  if (pads_same(call))
    sliding.pad_same(spell::dims_between(x, 2, x.rank()), auto_pad(call) == AutoPad::same_upper);
  return sliding;
}

Shape kernel_of_weights(Call& call, Value weights) {
  const Value x = call.input(0);
  spell::need_image(x);
  spell::need_rank(weights, x.rank(), x.rank(), fmt::format("weights of {} dimensions", x.rank()));
  const Shape size = spell::dims_between(weights, 2, x.rank());
  for (const Index& taps : size)
    if (spell::need_constant(taps, "the size of the kernel") == 0)
      throw invalid("its kernel is empty");
  if (has_list(call, "kernel_shape") &&
      to_shape(call.sizes("kernel_shape", size.size(), 1)) != size)
    throw invalid(
        fmt::format("its kernel_shape is not that of its weights {}", to_string(weights.shape())));
  return size;
}

Sliding pool_sliding(Call& call) {
  spell::need_image(call.input(0));
  if (!has_list(call, "kernel_shape")) throw invalid("it lacks the attribute 'kernel_shape'");
  return read_padded_sliding(call,
                             to_shape(call.sizes("kernel_shape", call.input(0).rank() - 2, 1)));
}

// With automatic padding, the specification's sizes are the same in both modes.
Overhang overhang(Call& call) {
  return call.flag("ceil_mode") && auto_pad(call) == AutoPad::none ? Overhang::keep
                                                                   : Overhang::drop;
}

Value transpose_if(bool wanted, Value x) { return wanted ? spell::transpose_matrices(x) : x; }

}  // namespace

Value average_pool_of(Call& call, Value x) {
  const Sliding sliding = pool_sliding(call);
  return spell::average_pool(x, sliding, overhang(call), call.flag("count_include_pad"));
}

Values average_pool(Call& call) { return {average_pool_of(call, call.input(0))}; }

Values col2im(Call& call) {
  spell::need_rank(call.input(0), 3, 3, "a batch, channels and places");
  const Shape image = call.shape(call.input(1), "its image_shape");
  const Shape block = call.indices(call.input(2), "its block_shape", {1, Graph::largest_dimension});
  if (image.empty() || block.size() != image.size())
    throw invalid("its image_shape and block_shape need one size for each spatial axis");
  spell::require_room(call.graph(), block);
  return {spell::add_windows(call.input(0), image, read_sliding(call, block))};
}

Value convolve(Call& call, Value x, Value weights, std::optional<Value> bias) {
  const Sliding sliding = read_padded_sliding(call, kernel_of_weights(call, weights));
  return spell::conv(x, weights, bias, sliding, call.positive("group", 1));
}

Values conv(Call& call) {
  const Value x = call.input(0), weights = call.input(1);
  return {convolve(call, x, weights, call.optional_input(2))};
}

Values conv_transpose(Call& call) {
  Sliding sliding = read_sliding(call, kernel_of_weights(call, call.input(1)));
  const Value x = call.input(0);
  const size_t rank = sliding.size.size();
  const std::vector<int64_t> extra = call.sizes("output_padding", rank, 0);
  std::vector<int64_t> wanted;
  if (has_list(call, "output_shape")) {
    // Some exporters put the batch and the channels in front.
    const bool whole = call.attribute<std::vector<int64_t>>("output_shape")->size() == rank + 2;
    wanted = call.sizes("output_shape", whole ? rank + 2 : rank, 1);
    wanted.erase(wanted.begin(), wanted.end() - std::ssize(extra));
  }
  for (size_t i = 0; i < rank; ++i) {
    if (!wanted.empty() || pads_same(call)) {
      const Index stretched = x.shape()[i + 2] * sliding.window.strides[i];
      const Index full = stretched - sliding.window.strides[i] + sliding.span(i) + extra[i];
      const Index surplus = full - (wanted.empty() ? stretched : wanted[i]);
      sliding.split_padding(i, max(surplus, 0), auto_pad(call) == AutoPad::same_upper);
      sliding.after[i] = sliding.after[i] + min(surplus, 0);
    }
    sliding.after[i] = sliding.after[i] - extra[i];
  }
  return {spell::conv_transpose(x, call.input(1), call.optional_input(2), sliding,
                                call.positive("group", 1))};
}

Values det(Call& call) { return {spell::determinant(call.input(0))}; }

Values dropout(Call& call) {
  call.ignore({"ratio", "seed"});
  const std::optional<Value> ratio = call.optional_input(1), training = call.optional_input(2);
  if (training && call.scalar(*training) != 0 && !(ratio && call.scalar(*ratio) == 0)) {
    if (call.scalar(*training) && (!ratio || call.scalar(*ratio)))
      throw unsupported("training mode");
    Value keeps_all = spell::logical_not(*training);
    if (ratio) keeps_all = spell::either(keeps_all, spell::equal(*ratio, spell::number(*ratio, 0)));
    spell::require_all(keeps_all, "training mode is not supported");
  }
  const Value x = call.input(0);
  if (call.output_count() < 2) return {x};
  const Value kept = ops::cast(spell::number(x, 1), call.opset() < 10 ? x.dtype() : DType::boolean);
  return {x, ops::broadcast(kept, x.shape())};
}

Values gemm(Call& call) {
  if (call.opset() < 29) spell::need_rank(call.input(0), 2, 2, "a matrix");
  spell::need_rank(call.input(1), 2, 2, "a matrix");
  const Value a = transpose_if(call.flag("transA"), call.input(0));
  const Value y = spell::matrix_product(a, transpose_if(call.flag("transB"), call.input(1))) *
                  call.real("alpha", 1);
  const std::optional<Value> addend = call.optional_input(2);
  const double beta = call.real("beta", 1);
  return {addend && beta != 0 ? y + *addend * beta : y};
}

Values lp_pool(Call& call) {
  const auto p = static_cast<double>(call.positive("p", 2));
  const Sliding sliding = pool_sliding(call);
  const Value powers = spell::power(spell::unary(Fn::abs, call.input(0)), p);
  return {spell::power(spell::sum_pool(powers, sliding, overhang(call)), 1 / p)};
}

Values matmul(Call& call) { return {spell::matrix_product(call.input(0), call.input(1))}; }

Values max_pool(Call& call) {
  const bool column_major = call.flag("storage_order");
  const Sliding sliding = pool_sliding(call);
  const Value x = call.input(0), peaks = spell::max_pool(x, sliding, overhang(call));
  if (call.output_count() < 2) return {peaks};
  const Value positions = spell::peak_positions(x, peaks, sliding, overhang(call));
  if (!column_major) return {peaks, positions};
  std::vector<int> order = spell::axes_between(0, x.rank());
  std::reverse(order.begin() + 2, order.end());
  const Index size = x.type().size();
  const Value numbers =
      ops::reshape(ops::iota(call.graph(), size), ops::transpose(x, order).shape());
  return {peaks, ops::gather(ops::reshape(ops::transpose(numbers, order), {size}), positions, 0)};
}

// Along each axis in turn, a bin takes the largest of the pixels that it covers, or 0 if none.
Values max_roi_pool(Call& call) {
  spell::need_rank(call.input(0), 4, 4, "an image of 4 dimensions");
  const Value regions = ops::cast(call.input(1), DType::f32);
  spell::need_rank(regions, 2, 2, "a matrix of regions");
  call.graph().require(is_equal(regions.dim(1), 5), "a region must be 5 numbers");
  if (!has_list(call, "pooled_shape")) throw invalid("it lacks the attribute 'pooled_shape'");
  const std::vector<int64_t> bins = call.sizes("pooled_shape", 2, 1);
  const auto column = [&](int number) { return ops::slice(regions, 1, number, 1); };
  const auto pixel = [&](int number) {
    const Value place = spell::along(column(number), 0, 5) * call.real("spatial_scale", 1);
    return spell::sign(place) * spell::unary(Fn::floor, spell::unary(Fn::abs, place) + 0.5);
  };
  Value y = ops::gather(call.input(0), ops::cast(spell::squeeze(column(0), {1}), DType::i64), 0);
  for (const int axis : {2, 3}) {
    const auto numbers = [&](const Index& count, int where) {
      return spell::along(ops::cast(ops::iota(call.graph(), count), DType::f32), where, 5);
    };
    const Value start = pixel(4 - axis), bin = numbers(bins[axis - 2], axis);
    const Value width =
        (ops::relu(pixel(6 - axis) - start) + 1) / spell::count(bin, bins[axis - 2]);
    const Value at = numbers(y.dim(axis), axis + 1) - start;
    const Value covered = spell::both(spell::less(spell::unary(Fn::floor, bin * width), at + 1),
                                      spell::less(at, spell::unary(Fn::ceil, (bin + 1) * width)));
    const Value lowest = spell::number(y, -std::numeric_limits<double>::infinity());
    const Value peaks = spell::reduce(spell::select(covered, spell::unsqueeze(y, {axis}), lowest),
                                      Reducer::max, {axis + 1});
    const Value any = spell::reduce(covered, Reducer::max, {axis + 1});
    y = spell::squeeze(spell::select(any, peaks, spell::number(y, 0)), {axis + 1});
  }
  return {y};
}

Values max_unpool(Call& call) {
  const Value x = call.input(0), positions = call.input(1);
  const Sliding sliding = pool_sliding(call);
  Shape shape = x.shape();
  for (size_t i = 0; i < sliding.size.size(); ++i)
    shape[i + 2] = (shape[i + 2] - 1) * sliding.window.strides[i] + sliding.span(i) -
                   sliding.before[i] - sliding.after[i];
  if (const std::optional<Value> given = call.optional_input(2))
    shape = call.shape(*given, "its output_shape");
  if (std::ssize(shape) != x.rank())
    throw invalid("its output_shape has another rank than its input");
  const Value zeros = ops::broadcast(spell::number(x, 0), shape);
  constexpr auto flat = spell::as_vector;
  return {ops::reshape(spell::scatter_elements(flat(zeros), flat(positions), flat(x), 0), shape)};
}

}  // namespace burnish::onnx::convert
