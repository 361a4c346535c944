// Which nodes share a kernel, and which moves cost nothing. The values are tested in
// tests/python/test_fusion.py.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include "ops/conv.h"
#include "ops/elementwise.h"
#include "ops/matmul.h"
#include "ops/pad.h"
#include "ops/reduce.h"
#include "ops/reshape.h"
#include "ops/slice.h"
#include "ops/transpose.h"
#include "passes/fuse.h"
#include "passes/pipeline.h"

namespace burnish {
namespace {

using testing::Contains;
using testing::ElementsAre;

class Fusion : public testing::Test {
 protected:
  Value input(Shape shape) {
    return graph.add_input(fmt::format("x{}", graph.inputs().size()),
                           {DType::f32, std::move(shape)});
  }

  Value constant(std::vector<int64_t> shape) {
    const Tensor tensor(DType::f32, std::move(shape));
    std::ranges::fill(tensor.elements<float>(), 0.3F);
    return graph.add_constant(tensor);
  }

  Value linear(Value x, int64_t width) {
    return ops::add(ops::matmul(x, constant({x.dim(-1).constant(), width})), constant({width}));
  }

  Value conv(Value x, int64_t channels, int64_t size = 1, int64_t groups = 1) {
    const Indices padding{0, 0, size / 2, size / 2};
    return ops::conv(size == 1 ? x : ops::pad(x, padding, padding),
                     constant({channels, x.dim(1).constant() / groups, size, size}),
                     {{1, 1}, {1, 1}}, groups);
  }

  Value heads(Value x) {
    return ops::transpose(ops::reshape(x, {batch, tokens, 4, 16}), {0, 2, 1, 3});
  }

  Value join_heads(Value x) {
    return ops::reshape(ops::transpose(x, {0, 2, 1, 3}), {batch, tokens, 64});
  }

  static Value scores(Value q, Value k) { return ops::matmul(q, ops::transpose(k, {0, 1, 3, 2})); }

  static Value softmax(Value x) {
    const std::vector last{x.rank() - 1};
    const Value p = ops::elementwise(Fn::exp, {ops::sub(x, ops::reduce(x, Reducer::max, last))});
    return ops::div(p, ops::reduce(p, Reducer::sum, last));
  }

  static Value shuffle(Value x) {
    const Value grouped = ops::reshape(x, {1, 2, floor_div(x.dim(1), 2), x.dim(2), x.dim(3)});
    return ops::reshape(ops::transpose(grouped, {0, 2, 1, 3, 4}), x.shape());
  }

  // The operators of each group.
  std::vector<std::string> groups(Value output) {
    graph.add_output("y", output);
    const PlacedGraph placed = place_model(graph, Target::parse("llvm -mcpu=skylake-avx512"));
    std::vector<std::string> found;
    for (const Group& group : fuse(placed)) {
      std::vector<std::string> names;
      for (const Node* node : group.nodes) names.push_back(node->op->name());
      found.push_back(fmt::format("{}", fmt::join(names, "+")));
    }
    return found;
  }

  Graph graph;
  const Index batch = graph.add_symbol("batch", 1), tokens = graph.add_symbol("tokens", 128);
};

TEST_F(Fusion, ALayerOfAttentionCopiesNothing) {
  const Value x = input({batch, tokens, 64}), mask = input({batch, 1, 1, tokens});
  const Value q = ops::mul(heads(linear(x, 64)), ops::scalar(x, 0.25));
  const Value weights = softmax(ops::add(scores(q, heads(linear(x, 64))), mask));
  const Value y = join_heads(ops::matmul(weights, heads(linear(x, 64))));
  EXPECT_THAT(groups(ops::add(linear(y, 64), x)),
              ElementsAre("matmul+add", "matmul+mul+add", "reduce", "exp", "reduce",
                          "matmul+div+transpose", "matmul+add+add"));
}

TEST_F(Fusion, HeadsThatAreMergedWithTheBatchComeApart) {
  const Value x = input({batch, tokens, 64}), mask = input({batch, 1, tokens, tokens});
  const auto flat = [&](Value y) { return ops::reshape(y, {4 * batch, tokens, y.dim(-1)}); };
  const auto apart = [&](Value y) { return ops::reshape(y, {batch, 4, tokens, y.dim(-1)}); };
  const Value s = ops::matmul(flat(heads(x)), ops::transpose(flat(heads(x)), {0, 2, 1}));
  const Value y = ops::matmul(softmax(flat(ops::add(apart(s), mask))), flat(heads(x)));
  EXPECT_THAT(
      groups(linear(join_heads(apart(y)), 8)),
      ElementsAre("matmul+add", "reduce", "exp", "reduce", "matmul+div+transpose", "matmul+add"));
}

TEST_F(Fusion, ATestForNaNsMovesAfterTheSecondProduct) {
  const Value x = heads(input({batch, tokens, 64})), p = softmax(scores(x, x));
  const Value is_nan = ops::elementwise(Fn::bit_not, {ops::elementwise(Fn::equal, {p, p})});
  const Value sound = ops::elementwise(Fn::select, {is_nan, ops::scalar(p, 0), p});
  EXPECT_THAT(groups(ops::matmul(sound, x)),
              ElementsAre("matmul", "reduce", "exp", "reduce", "matmul+div+select"));
}

TEST_F(Fusion, WeightsThatAreAnOutputAreStillDivided) {
  const Value x = heads(input({batch, tokens, 64})), p = softmax(scores(x, x));
  graph.add_output("weights", p);
  EXPECT_THAT(groups(ops::matmul(p, x)),
              ElementsAre("matmul", "reduce", "exp", "reduce", "div", "matmul"));
}

TEST_F(Fusion, ProductsWithEpiloguesStayApart) {
  const Value x = input({batch, tokens, 64});
  EXPECT_THAT(groups(linear(ops::mul(ops::relu(linear(x, 32)), linear(x, 32)), 8)),
              testing::SizeIs(3));
}

TEST_F(Fusion, AnEpilogueGoesOnAfterAReshape) {
  const Value x = input({batch, tokens, 64});
  const Value y = ops::reshape(linear(ops::reshape(x, {batch * tokens, 64}), 64), x.shape());
  EXPECT_THAT(groups(ops::add(ops::relu(y), x)), ElementsAre("matmul+add+reshape+max+add"));
}

TEST_F(Fusion, ArithmeticBeforeAReshapeKeepsItsAxes) {
  const Value x = ops::relu(input({batch, tokens, 64}));
  EXPECT_THAT(groups(linear(ops::reshape(x, {batch * tokens, 64}), 8)),
              ElementsAre("max+reshape", "matmul+add"));
}

TEST_F(Fusion, ATransposedLeftOperandIsCopied) {
  EXPECT_THAT(groups(linear(ops::transpose(input({64, tokens}), {1, 0}), 8)),
              ElementsAre("transpose", "matmul+add"));
}

TEST_F(Fusion, ATransposedRightOperandOfAnUnknownDepthIsCopied) {
  const Value x = input({64, tokens});
  EXPECT_THAT(groups(ops::matmul(x, ops::transpose(x, {1, 0}))),
              ElementsAre("transpose", "matmul"));
}

TEST_F(Fusion, ChannelsGoLastAndBackForNothing) {
  const Value x = conv(input({1, 8, 8, 8}), 32);
  const Value last = ops::transpose(conv(x, 32, 3, 32), {0, 2, 3, 1});
  const Value y = ops::add(ops::transpose(linear(last, 32), {0, 3, 1, 2}), x);
  EXPECT_THAT(groups(conv(y, 8)),
              ElementsAre("conv", "conv+transpose", "matmul+add+transpose+add", "conv+cast"));
}

TEST_F(Fusion, WholeBlocksOfChannelsAreSlicedInPlace) {
  const Value x = conv(input({1, 8, 8, 8}), 48);
  EXPECT_THAT(groups(conv(ops::slice(x, 1, 16, 20), 8, 3)), ElementsAre("conv", "conv+cast"));
}

TEST_F(Fusion, ASliceFromInsideABlockIsCopied) {
  const Value x = conv(input({1, 8, 8, 8}), 48);
  EXPECT_THAT(groups(conv(ops::slice(x, 1, 8, 20), 8, 3)), Contains("slice"));
}

TEST_F(Fusion, AShuffleFoldsIntoDenseWeights) {
  EXPECT_THAT(groups(conv(shuffle(conv(input({1, 8, 8, 8}), 48)), 8, 3)),
              ElementsAre("conv", "conv+cast"));
}

TEST_F(Fusion, AShuffleThatIsSplitIsCopiedOnce) {
  const Value x = shuffle(conv(input({1, 8, 8, 8}), 48));
  const Value first = conv(ops::slice(x, 1, 0, 24), 8);
  EXPECT_THAT(groups(ops::add(first, conv(ops::slice(x, 1, 24, 24), 8))),
              ElementsAre("conv", "slice", "conv", "slice", "conv+add+cast"));
}

}  // namespace
}  // namespace burnish
