// A merge sort from the bottom up: pass p merges neighbouring runs of 2^p positions.
#include "ops/sort.h"

#include <bit>

#include "ops/reshape.h"

namespace burnish::ops {
namespace {

Expr is_smaller(const Expr& a, const Expr& b) {
  Expr less = call(Fn::less, {a, b});
  if (!is_float(a.dtype())) return less;
  return less || (call(Fn::equal, {a, a}) && call(Fn::bit_not, {call(Fn::equal, {b, b})}));
}

}  // namespace

std::string Sort::attributes() const { return descending ? "descending" : "ascending"; }

std::vector<TensorType> Sort::infer(std::span<const TensorType> in, Requirements& /*needs*/) const {
  result_type(Fn::less, std::vector{in[0].dtype, in[0].dtype});
  const TensorType positions{DType::i64, in[0].shape};
  return {positions, positions};
}

Stmt Sort::loops(std::span<const Buffer> in, std::span<const Buffer> out) const {
  const Buffer &x = in[0], &order = out[0], &merged = out[1];
  const Index length = x.shape()[1];
  const Var row = Var::axis("row", x.shape()[0]), k = Var::axis("k", length);
  const Var pass = Var::axis("pass", std::bit_width(static_cast<uint64_t>(length.bounds().high)));
  const Var run_less_one = Var::axis("run", length);
  const Index run = run_less_one + 1, start = k - mod(k, 2 * run);
  const Expr middle = index_value(min(start + run, length)),
             end = index_value(min(start + 2 * run, length));

  // The next position in each of the two runs.
  const Buffer heads("heads", DType::i64, {2});
  const Expr left = load(heads, {0}), right = load(heads, {1});
  const auto element = [&](const Buffer& buffer, const Expr& position) {
    return lookup(position, length, [&](const Index& at) { return load(buffer, {row, at}); });
  };
  const Expr first = element(order, left), second = element(order, right);
  const Expr a = element(x, first), b = element(x, second);
  const Expr overtakes = descending ? is_smaller(a, b) : is_smaller(b, a);
  const Expr takes_right =
      call(Fn::less_equal, {middle, left}) || (call(Fn::less, {right, end}) && overtakes);
  const Expr one_if_right = cast(DType::i64, takes_right);
  const Stmt merge =
      make_block({make_if(is_equal(k, start),
                          make_store({{heads, {0}, index_value(start)}, {heads, {1}, middle}})),
                  make_store({{merged, {row, k}, select(takes_right, second, first)},
                              {heads, {0}, left + index_value(1) - one_if_right},
                              {heads, {1}, right + one_if_right}})});

  const auto set_order = [&](const Expr& value) {
    return make_for(k, LoopKind::serial, make_store({{order, {row, k}, value}}));
  };
  const Expr width = call(Fn::shift_left, {index_value(1), index_value(pass)});
  const Stmt one_pass = make_let(
      run_less_one, width - index_value(1),
      make_block({make_for(k, LoopKind::serial, merge), set_order(load(merged, {row, k}))}));
  const Stmt passes = make_for(pass, LoopKind::serial,
                               make_if(call(Fn::less, {width, index_value(length)}), one_pass));
  return make_for(
      row, LoopKind::parallel,
      make_block({set_order(index_value(k)), make_allocate(heads, Storage::stack, passes)}));
}

Value sorted_order(Value x, bool descending) {
  const Value rows = reshape(x, {product(std::span(x.shape()).first(x.rank() - 1)), x.dim(-1)});
  return reshape(add_op(Sort(descending), {rows}), x.shape());
}

}  // namespace burnish::ops
