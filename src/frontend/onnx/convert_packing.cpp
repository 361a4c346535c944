// Codes are digits of a group, groups are runs of bits, and bits are the digits of words.
#include <bit>
#include <limits>

#include "frontend/onnx/convert.h"
#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/statistics.h"
#include "ops/elementwise.h"
#include "ops/reshape.h"
#include "ops/slice.h"

namespace burnish::onnx::convert {
namespace {

// A number of `count` digits, the least significant first.
struct Digits {
  int64_t radix;
  int64_t count;

  std::vector<int64_t> powers() const {
    std::vector<int64_t> result{1};
    while (std::ssize(result) < count) result.push_back(result.back() * radix);
    return result;
  }

  Digits in_binary() const {
    return {2, 64 - std::countl_zero(static_cast<uint64_t>(powers().back() * radix - 1))};
  }

  // Along the axis after `axis`, in a tensor of `rank`.
  Value weights(Graph& graph, int axis, int rank) const {
    return spell::along(graph.add_constant(Tensor::of(DType::i64, {count}, powers())), axis + 1,
                        rank);
  }
};

Digits group_digits(Call& call) {
  if (call.attribute<int64_t>("bits")) {
    const int64_t bits = call.positive("bits");
    if (bits > 8 || call.attribute<int64_t>("radix") || call.attribute<int64_t>("group_size"))
      throw invalid("it needs either 1 to 8 bits, or a radix and a group_size");
    return {int64_t{1} << bits, 1};
  }
  const Digits digits{call.positive("radix"), call.positive("group_size")};
  if (digits.radix < 2 || digits.radix > 256) throw invalid("its radix is not from 2 to 256");
  int64_t room = std::numeric_limits<int64_t>::max();
  for (int64_t i = 0; i < digits.count && room > 0; ++i) room /= digits.radix;
  if (room == 0) throw invalid("its groups do not fit in 63 bits");
  return digits;
}

Digits word_digits(DType word) {
  if (word != DType::u8 && word != DType::u32) throw invalid("its words must be uint8 or uint32");
  return {2, int64_t{8} * size_bytes(word)};
}

// The last number is filled up with zeros.
Value join(Value x, int axis, const Digits& digits) {
  Indices after(x.rank());
  after[axis] = round_up(x.dim(axis), digits.count) - x.dim(axis);
  Shape shape = x.shape();
  shape[axis] = ceil_div(x.dim(axis), digits.count);
  shape.insert(shape.begin() + axis + 1, digits.count);
  const Value rows = ops::reshape(spell::pad_or_crop(x, Indices(x.rank()), after), shape);
  return spell::squeeze(spell::sum(rows * digits.weights(*x.graph, axis, rows.rank()), {axis + 1}),
                        {axis + 1});
}

Value split(Value x, int axis, const Digits& digits) {
  const Value shifted =
      spell::unsqueeze(x, {axis + 1}) / digits.weights(*x.graph, axis, x.rank() + 1);
  Shape shape = x.shape();
  shape[axis] = shape[axis] * digits.count;
  return ops::reshape(ops::elementwise(Fn::rem, {shifted, spell::count(x, digits.radix)}), shape);
}

}  // namespace

Values pack(Call& call) {
  constexpr int64_t onnx_uint8 = 2;
  const Value x = ops::cast(call.input(0), DType::i64);
  const int axis = to_axis(call.integer("axis", -1), x.rank());
  const DType word = to_dtype(call.integer("output_type", onnx_uint8));
  const Digits group = group_digits(call);
  const Value bits = split(join(x, axis, group), axis, group.in_binary());
  return {ops::cast(join(bits, axis, word_digits(word)), word)};
}

Values unpack_codes(Call& call) {
  const Value words = call.input(0);
  const int axis = to_axis(call.integer("axis", -1), words.rank());
  const Index count =
      call.indices(ops::reshape(call.input(1), {}), "its count", spell::any_size).at(0);
  const Digits group = group_digits(call), word = word_digits(words.dtype());
  const Index used = ceil_div(count, group.count) * group.in_binary().count;
  call.graph().require(is_equal(ceil_div(used, word.count), words.dim(axis)),
                       "its count does not suit the number of words");
  const Value bits = split(ops::cast(words, DType::i64), axis, word);
  const Value codes = split(join(bits, axis, group.in_binary()), axis, group);
  return {ops::cast(ops::slice(codes, axis, 0, count), DType::u8)};
}

}  // namespace burnish::onnx::convert
