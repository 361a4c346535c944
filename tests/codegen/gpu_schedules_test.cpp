// Random shapes under random schedules of every GPU family, on OpenCL, against the interpreter.
// ctest runs them on the system's driver, and again under Oclgrind, which finds races and accesses
// that are out of bounds or misaligned. With -emulate they are the very loops that CUDA gets.
#include <gmock/gmock.h>

#include <array>

#include "codegen/library.h"
#include "codegen/subjects.h"
#include "graph/known.h"
#include "ops/concat.h"
#include "ops/matmul.h"
#include "ops/reshape.h"
#include "ops/transpose.h"
#include "passes/pipeline.h"
#include "runtime/library.h"
#include "runtime/session.h"
#include "runtime/thread_pool.h"

namespace burnish {
namespace {

// Often whole vectors, and often not.
int64_t side(Builder& b) { return b.pick({4, 7, 8, 16, 21, 24, 40}); }

Value convolve(Builder& b, Value x, Value weights, const ops::Window& window, int64_t groups = 1) {
  const Indices padding{0, 0, weights.dim(2).constant() * window.dilations[0] / 2,
                        weights.dim(3).constant() * window.dilations[1] / 2};
  const Value y = ops::conv(ops::pad(x, padding, padding), weights, window, groups);
  // The pool has the convolution write its channels last.
  return ops::pool(ops::relu(ops::add(y, b.constant({1, y.dim(1).constant(), 1, 1}))), Reducer::sum,
                   {1, 1}, {{1, 1}, {1, 1}});
}

Value picture(Builder& b, int64_t channels) {
  return b.input({b.pick({1, 1, 2}), channels, b.length(), b.pick({3, 6, 9})});
}

// Rounded here, so that the interpreter has the same operands.
Value in_halves(Builder& b, Value x) {
  return ops::cast(ops::cast(x, b.graph.precision()), DType::f32);
}

Value attend(Builder& b) {
  const int64_t heads = b.pick({1, 2}), depth = b.pick({3, 8, 20});
  const Value q = b.input({heads, b.length(2), depth}),
              k = b.input({heads, b.pick({5, 37, 70}), depth});
  // Whole blocks of keys may be hidden before the first that is not.
  const int64_t hidden = k.dim(1) == 70 ? 64 : 0;
  const Value bias =
      ops::pad(b.input({k.dim(1) - hidden}), {hidden}, {0}, ops::PadMode::constant, -INFINITY);
  const Value scores = ops::add(ops::matmul(q, ops::transpose(k, {0, 2, 1})), bias);
  return ops::matmul(softmax(scores), b.input({heads, k.dim(1), side(b)}));
}

void pick_halves(Builder& b) {
  b.graph.set_precision(b.pick({0, 1}) == 0 ? DType::f16 : DType::bf16);
}

// Either way round in memory.
Value matrices_of_halves(Builder& b, int64_t count, const Index& rows, const Index& columns) {
  if (b.pick({0, 1}) == 0) return in_halves(b, b.input({count, rows, columns}));
  return ops::transpose(in_halves(b, b.input({count, columns, rows})), {0, 2, 1});
}

Value attend_in_halves(Builder& b) {
  pick_halves(b);
  const int64_t heads = b.pick({1, 2}), depth = b.pick({8, 20, 32});
  const Index keys = b.length(b.pick({8, 24, 70}));
  const Value q = matrices_of_halves(b, heads, b.pick({16, 21, 40}), depth),
              k = matrices_of_halves(b, heads, depth, keys);
  const Value scores = ops::add(ops::matmul(q, k), b.input({keys}));
  return ops::matmul(softmax(scores), matrices_of_halves(b, heads, keys, side(b)));
}

const std::array gpu_subjects{
    Subject{"Convolution", "gpu-contraction",
            [](Builder& b) {
              const int64_t in = b.pick({3, 8, 16, 20});
              return convolve(b, picture(b, in), b.constant({side(b), in, b.pick({2, 3}), 3}),
                              b.window());
            }},
    Subject{"Groups", "gpu-contraction",
            [](Builder& b) {
              const int64_t groups = b.pick({2, 3}), in = b.pick({4, 6});
              return convolve(b, picture(b, groups * in),
                              b.constant({groups * b.pick({4, 12}), in, 3, 3}), b.window(), groups);
            }},
    Subject{"DeepProduct", "gpu-contraction",
            [](Builder& b) {
              const int64_t k = b.pick({96, 128, 190});
              return ops::relu(ops::matmul(b.input({b.length(5), k}), b.constant({k, side(b)})));
            }},
    Subject{"TransposedProduct", "gpu-contraction",
            [](Builder& b) {
              const Value x = b.input({b.pick({1, 3}), b.length(5), side(b)});
              return ops::matmul(ops::matmul(x, ops::transpose(x, {0, 2, 1})), x);
            }},
    Subject{"HalfProduct", "gpu-tensor-cores",
            [](Builder& b) {
              pick_halves(b);
              const int64_t k = b.pick({19, 40, 64, 96});
              return ops::matmul(in_halves(b, b.input({b.length(5), k})),
                                 in_halves(b, b.constant({k, side(b)})));
            }},
    Subject{"HalvesWithoutWeights", "gpu-tensor-cores",
            [](Builder& b) {
              pick_halves(b);
              const int64_t count = b.pick({1, 2}), k = b.pick({19, 40, 64});
              const Value x = matrices_of_halves(b, count, b.pick({16, 21, 40}), k);
              return ops::matmul(x, matrices_of_halves(b, count, k, side(b)));
            }},
    Subject{"HalfConvolution", "gpu-tensor-cores",
            [](Builder& b) {
              pick_halves(b);
              const int64_t in = b.pick({8, 16, 12});
              const Value x = b.input({1, in, b.length(), 5});
              return convolve(b, in_halves(b, x), in_halves(b, b.constant({side(b), in, 3, 2})),
                              b.window());
            }},
    Subject{"Winograd", "gpu-winograd",
            [](Builder& b) {
              const int64_t in = b.pick({16, 18});
              return convolve(b, b.input({1, in, b.length(5), 9}),
                              b.constant({b.pick({16, 19}), in, 3, 3}), {{1, 1}, {1, 1}});
            }},
    Subject{"Depthwise", "gpu-stencil",
            [](Builder& b) {
              const int64_t channels = side(b);
              return convolve(b, picture(b, channels),
                              b.constant({channels * b.pick({1, 1, 2}), 1, b.pick({3, 5}), 3}),
                              b.window(), channels);
            }},
    Subject{"Reduction", "gpu-reduction",
            [](Builder& b) {
              const Value x = b.input({b.length(), 5, side(b) * b.pick({1, 9})});
              const std::array<std::vector<int>, 3> axes{{{2}, {0, 1}, {0, 1, 2}}};
              const std::array reducers{Reducer::sum, Reducer::max, Reducer::first_max};
              const Reducer reducer = reducers.at(b.pick({0, 1, 2}));
              return ops::cast(ops::reduce(reducer == Reducer::sum ? ops::mul(x, x) : x, reducer,
                                           axes.at(b.pick({0, 1, 2}))),
                               DType::f32);
            }},
    // Long enough to be split among blocks.
    Subject{"VectorByMatrix", "gpu-reduction",
            [](Builder& b) {
              const int64_t k = b.pick({700, 2100});
              return ops::relu(ops::matmul(b.input({1, k}), b.constant({k, b.pick({8, 12, 13})})));
            }},
    Subject{"Softmax", "gpu-rows",
            [](Builder& b) { return softmax(b.input({b.pick({1, 2}), b.length(), side(b) * 5})); }},
    Subject{"Attention", "gpu-attention", attend},
    Subject{"HalfAttention", "gpu-tensor-attention", attend_in_halves},
    Subject{"AttentionInStages", "gpu-stages", attend},
    // The second part starts in the middle of a vector.
    Subject{"Movement", "gpu-elementwise", [](Builder& b) {
              const Value x = b.input({b.length(5), 8});
              const Value odd = ops::relu(b.input({3})), y = ops::matmul(x, b.constant({8, 8}));
              const Value joined = ops::concat({odd, ops::reshape(y, {y.type().size()})}, 0);
              return ops::elementwise(
                  Fn::tanh,
                  {ops::pad(joined, {1}, {2}, static_cast<ops::PadMode>(b.pick({0, 1, 2, 3})))});
            }}};

class GpuSchedules : public testing::TestWithParam<Subject> {};

TEST_P(GpuSchedules, MatchTheInterpreter) {
  const Subject& subject = GetParam();
  const bool needs_tensor_cores = std::string_view(subject.family).starts_with("gpu-tensor");
  ThreadPool pool(1);
  std::set<std::string> families;
  const uint64_t first_seed = uint64_t{100} * GTEST_FLAG_GET(random_seed);
  for (uint64_t seed = first_seed; seed < first_seed + 2; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    const Target target = Target::parse(
        needs_tensor_cores || (seed + seed / 100) % 2 == 0 ? "opencl -emulate=sm_80" : "opencl");
    // The second library has a symbolic dimension.
    using Sizes = std::vector<std::optional<int64_t>>;
    const Sizes sizes = seed % 2 == 1 ? Sizes{1, 18} : Sizes{std::nullopt};
    Builder compiled(seed, 4, false, sizes[0]);
    compiled.graph.add_output("y", subject.make(compiled));
    const Plan plan = plan_model(place_model(compiled.graph, target), target);
    std::mt19937_64 random(seed);
    const Assembly module =
        assemble("sample", plan, sample(plan, target, subject.family, random), target);
    std::string steps;
    for (const Step& step : module.program.steps) {
      steps += "\n" + step.kernel + ": " + step.schedule;
      families.insert(step.schedule.substr(0, step.schedule.find(' ')));
    }
    const TempDir folder;
    build_library({&module, 1}, target, folder.path() / "sample.so");
    const Library library(folder.path() / "sample.so");
    Session session(library.module(), pool);
    for (const std::optional<int64_t> size : sizes) {
      Builder interpreted(seed, 4, true, size);
      const Tensor expected = Known().tensor(subject.make(interpreted)).value();
      for (int64_t i = 0; i < std::ssize(interpreted.inputs); ++i)
        session.set_input(i, interpreted.inputs[i]);
      session.run();
      ASSERT_EQ(session.outputs()[0].shape(), expected.shape());
      ASSERT_TRUE(all_close(session.outputs()[0].elements<float>(), expected.elements<float>()))
          << " at size " << size.value_or(0) << steps;
    }
  }
  EXPECT_THAT(families, testing::Contains(subject.family));
}

INSTANTIATE_TEST_SUITE_P(Random, GpuSchedules, testing::ValuesIn(gpu_subjects),
                         [](const auto& info) { return std::string(info.param.name); });

TEST(Cuda, ACandidateThatSpillsIsDropped) {
  const Target target = Target::parse("cuda -arch=sm_80");
  const auto kernel = [](int totals) {
    return "extern \"C\" __global__ void __launch_bounds__(1024, 1) k(float* x, int n) {"
           "  constexpr int count = " +
           std::to_string(totals) +
           "; float t[count];\n"
           "#pragma unroll\n for (int i = 0; i < count; ++i) t[i] = x[i + threadIdx.x];\n"
           "  for (int j = 0; j < n; ++j)\n"
           "#pragma unroll\n for (int i = 0; i < count; ++i) t[i] = t[i] * x[j] + t[(i + 1) % "
           "count];\n"
           "#pragma unroll\n for (int i = 0; i < count; ++i) x[i + threadIdx.x] = t[i]; }";
  };
  EXPECT_THAT(emit_object(target, kernel(16)), testing::StartsWith("\177ELF"));
  // A block of 1,024 threads leaves each of them 64 registers.
  EXPECT_THAT([&] { emit_object(target, kernel(100)); },
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("spills")));
}

}  // namespace
}  // namespace burnish
