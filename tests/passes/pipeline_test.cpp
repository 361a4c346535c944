// What the passes make of a graph. That the results are right is tested by running them, in
// tests/codegen and tests/python.
#include "passes/pipeline.h"

#include <gmock/gmock.h>

#include "ops/concat.h"
#include "ops/conv.h"
#include "ops/elementwise.h"
#include "ops/pad.h"
#include "ops/transpose.h"

namespace burnish {
namespace {

using testing::ElementsAre;
using testing::StartsWith;

class Pipeline : public testing::Test {
 protected:
  Value constant(std::vector<int64_t> shape) {
    const Tensor tensor(DType::f32, std::move(shape));
    std::ranges::fill(tensor.elements<float>(), 0.3F);
    return graph.add_constant(tensor);
  }

  Value conv(Value x, int64_t channels, int64_t size = 1) {
    const Indices padding{0, 0, size / 2, size / 2};
    return ops::conv(ops::pad(x, padding, padding),
                     constant({channels, x.dim(1).constant(), size, size}), {{1, 1}, {1, 1}});
  }

  Value batch_norm(Value x) {
    const std::vector<int64_t> shape{1, x.dim(1).constant(), 1, 1};
    return ops::add(ops::mul(x, constant(shape)), constant(shape));
  }

  Plan plan(Value output) {
    graph.add_output("y", output);
    const Target target = Target::parse("llvm -mcpu=skylake-avx512");
    return plan_model(place_model(graph, target), target);
  }

  // The operators of each kernel.
  std::vector<std::string> kernels(Value output) {
    std::vector<std::string> found;
    for (const PlannedKernel& kernel : plan(output).kernels)
      found.push_back(kernel.description.substr(0, kernel.description.find(' ')));
    return found;
  }

  Graph graph;
  const Value input = graph.add_input("x", {DType::f32, {1, 16, 8, 8}});
};

TEST_F(Pipeline, ANormAfterAConvolutionLeavesOnlyABias) {
  EXPECT_THAT(kernels(ops::relu(batch_norm(conv(input, 32)))), ElementsAre("conv+add+max+cast"));
}

TEST_F(Pipeline, ANormBeforeAConvolutionLeavesOnlyABias) {
  EXPECT_THAT(kernels(conv(batch_norm(input), 32)), ElementsAre("conv+add+cast"));
}

TEST_F(Pipeline, AShiftStaysInFrontOfPadding) {
  EXPECT_THAT(kernels(conv(batch_norm(input), 32, 3)), ElementsAre("mul+add", "conv+cast"));
}

TEST_F(Pipeline, APreActivationIsASecondOutputOfTheSumBeforeIt) {
  const Value sum = ops::add(conv(input, 16), input);
  const Plan result = plan(ops::add(conv(ops::relu(batch_norm(sum)), 16, 3), sum));
  ASSERT_EQ(result.kernels.size(), 2);
  EXPECT_EQ(result.kernels[0].outputs.size(), 2);
}

TEST_F(Pipeline, ConcatAndPadNeedNoKernel) {
  EXPECT_THAT(kernels(conv(ops::concat({conv(input, 32), conv(input, 5)}, 1), 16, 3)),
              ElementsAre("conv", "conv", "conv+cast"));
}

TEST_F(Pipeline, AConcatThatWouldSplitABlockIsAKernel) {
  EXPECT_THAT(kernels(conv(ops::concat({conv(input, 5), conv(input, 32)}, 1), 16)),
              ElementsAre("conv", "conv", "concat", "conv+cast"));
}

TEST_F(Pipeline, CommonAndDeadNodesGo) {
  conv(input, 64);
  const Value w = constant({16, 16, 1, 1});
  const auto again = [&] { return ops::relu(ops::conv(input, w, {{1, 1}, {1, 1}})); };
  EXPECT_THAT(kernels(ops::add(again(), again())), ElementsAre(StartsWith("conv+max+add")));
}

TEST_F(Pipeline, TransposesThatUndoEachOtherGo) {
  EXPECT_THAT(kernels(ops::relu(ops::transpose(ops::transpose(input, {0, 2, 3, 1}), {0, 3, 1, 2}))),
              ElementsAre("max"));
}

TEST_F(Pipeline, AChainNeedsRoomForTwoValues) {
  Value x = input;
  for (int i = 0; i < 9; ++i) x = conv(x, 32);
  EXPECT_EQ(plan(x).host.arena_bytes.constant(), 2 * 32 * 8 * 8 * 4);
}

}  // namespace
}  // namespace burnish
