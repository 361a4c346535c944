// Random shapes under random layouts and schedules of every family, against the unscheduled
// kernels; and those against the interpreter, which has seen no pass. A failure prints its seed.
#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "codegen/library.h"
#include "codegen/subjects.h"
#include "graph/known.h"
#include "ops/concat.h"
#include "ops/conv.h"
#include "ops/elementwise.h"
#include "ops/matmul.h"
#include "ops/pad.h"
#include "ops/pool.h"
#include "ops/reduce.h"
#include "ops/slice.h"
#include "ops/transpose.h"
#include "passes/arrange.h"
#include "passes/pipeline.h"
#include "runtime/library.h"
#include "runtime/thread_pool.h"

namespace burnish {
namespace {

constexpr int seeds = 6;
constexpr int samples = 3;

const std::array subjects{
    Subject{"Convolution", "contraction",
            [](Builder& b) {
              return b.conv(b.channels(), b.channels(), 1, {b.pick({1, 2, 3}), b.pick({1, 3, 5})},
                            b.window());
            }},
    Subject{
        "DeepConvolution", "contraction",
        [](Builder& b) { return b.conv(b.pick({131, 160}), b.channels(), 1, {1, 3}, b.window()); }},
    Subject{"Winograd", "winograd",
            [](Builder& b) {
              return b.conv(b.channels() + 1, b.channels() + 3, 1,
                            {b.pick({1, 3, 3, 3}), b.pick({3, 3, 5})}, {{1, 1}, {1, 1}});
            }},
    Subject{"StridedWinograd", "winograd",
            [](Builder& b) {
              return b.conv(b.channels() + 1, b.channels() + 3, 1, {b.pick({3, 5}), 3},
                            {{b.pick({1, 2, 2}), 2}, {1, 1}});
            }},
    Subject{"StrassenProduct", "strassen",
            [](Builder& b) {
              const int64_t k = b.pick({8, 16}) * b.lanes(),
                            n = b.pick({8, 16}) * b.lanes() + b.pick({0, 3});
              const Value x = b.input({b.pick({3, 7}), b.length(5), k});
              return ops::relu(ops::add(ops::matmul(x, b.constant({k, n})), b.constant({n})));
            }},
    Subject{"StrassenConvolution", "strassen",
            [](Builder& b) {
              const Value x = b.image(b.pick({8, 10}) * b.lanes(), 7);
              const Value weights = b.constant({8 * b.lanes(), x.dim(1).constant(), 1, 1});
              const Value y = ops::conv(ops::relu(x), weights, {{b.pick({1, 2}), 1}, {1, 1}});
              return ops::conv(ops::relu(y), b.constant({2, 8 * b.lanes(), 1, 1}),
                               {{1, 1}, {1, 1}});
            }},
    Subject{"CompactConvolution", "compact",
            [](Builder& b) {
              return b.conv(b.pick({4, 5}) * b.lanes(), b.pick({4, 7}) * b.lanes(), 1,
                            {b.pick({1, 3}), b.pick({1, 2})},
                            {{1, b.pick({1, 2})}, {b.pick({1, 2}), 1}});
            }},
    Subject{"InvertedResidual", "chain",
            [](Builder& b) {
              const int64_t wide = b.pick({3, 6}) * b.lanes() + b.pick({0, 0, 2}),
                            taps = b.pick({3, 5});
              const Indices padding{0, 0, taps / 2, taps / 2};
              const Value x = ops::pad(ops::relu(b.image(wide, 24)), padding, padding);
              const Value y = ops::conv(x, b.constant({wide, 1, taps, taps}),
                                        {{b.pick({1, 2}), b.pick({1, 2})}, {1, 1}}, wide);
              return ops::conv(ops::relu(y), b.constant({b.pick({3, b.lanes()}), wide, 1, 1}),
                               {{1, 1}, {1, 1}});
            }},
    Subject{"ConvolutionAndPool", "chain",
            [](Builder& b) {
              const Value x =
                  ops::pad(ops::relu(b.image(b.pick({32, 80}), b.pick({30, 45}))), {0, 0, 1, 1},
                           {0, 0, 1, 1}, ops::PadMode::constant, -INFINITY);
              return ops::pool(x, Reducer::max, {b.pick({2, 3}), 3}, {{2, 2}, {1, 1}});
            }},
    Subject{"Softmax", "chain",
            [](Builder& b) {
              return softmax(b.input({b.pick({1, 12}), b.length(), b.channels() * 9}));
            }},
    Subject{"Attention", "attention",
            [](Builder& b) {
              const int64_t heads = b.pick({1, 2}), depth = b.pick({3, 8});
              const Value q =
                  b.input({heads, b.pick({0, 1}) == 0 ? b.length(2) : Index(131), depth});
              const Value k =
                  b.input({heads, b.pick({0, 1}) == 0 ? b.length(2) : Index(261), depth});
              // Whole blocks of keys may be hidden before the first that is not.
              const int64_t hidden = k.dim(1) == 261 ? b.pick({0, 200}) : 0;
              const Value bias = ops::pad(b.input({k.dim(1) - hidden}), {hidden}, {0},
                                          ops::PadMode::constant, -INFINITY);
              const Value scores = ops::add(ops::matmul(q, ops::transpose(k, {0, 2, 1})), bias);
              return ops::matmul(softmax(scores), b.input({heads, k.dim(1), b.channels() + 1}));
            }},
    Subject{"Groups", "contraction",
            [](Builder& b) {
              return b.conv(b.pick({2, 3, b.lanes()}), b.pick({2, 3, b.lanes(), 2 * b.lanes()}),
                            b.pick({2, 3, 8}), {3, 3}, b.window());
            }},
    Subject{"Depthwise", "stencil",
            [](Builder& b) {
              return b.conv(1, b.pick({1, 1, 2}), b.channels() + 1, {b.pick({3, 5}), 3},
                            b.window());
            }},
    Subject{"MatrixProduct", "contraction",
            [](Builder& b) {
              const int64_t k = b.pick({1, 2, 17, 64, 521}), n = b.channels();
              const Value a = b.input({b.pick({1, 3}), b.length(), k});
              return ops::matmul(
                  a, b.pick({0, 1}) == 0 ? b.constant({k, n}) : b.input({a.dim(0), k, n}));
            }},
    Subject{"TransposedProduct", "contraction",
            [](Builder& b) {
              const Value x = b.input({b.pick({1, 3}), b.length(), b.channels()});
              return ops::matmul(ops::matmul(x, ops::transpose(x, {0, 2, 1})), x);
            }},
    Subject{"Distances", "pairwise",
            [](Builder& b) {
              const int64_t k = b.pick({2, 17, 64, 521}), n = b.channels();
              const Value rows = b.input({b.pick({1, 3}), b.length(7), 1, k});
              const Value columns =
                  b.pick({0, 1}) == 0 ? b.constant({n, k}) : b.input({rows.dim(0), 1, n, k});
              return ops::reduce(ops::elementwise(Fn::abs, {ops::sub(rows, columns)}),
                                 b.pick({0, 1}) == 0 ? Reducer::sum : Reducer::max, {3});
            }},
    Subject{"Pool", "stencil",
            [](Builder& b) {
              const Value x = ops::pad(b.image(b.channels()), {0, 0, 2, 1}, {0, 0, 2, 3},
                                       ops::PadMode::constant, -INFINITY);
              return ops::relu(ops::pool(x, Reducer::max, {3, b.pick({2, 3})}, b.window()));
            }},
    Subject{
        "Reduction", "reduction",
        [](Builder& b) {
          const Value x = b.pick({0, 1}) == 0
                              ? b.image(b.channels())
                              : b.input({b.length(), 3, b.length(), b.channels() * b.pick({1, 9})});
          const std::array<std::vector<int>, 5> axes{{{3}, {1}, {2, 3}, {0, 2}, {0, 1, 2, 3}}};
          const std::array reducers{Reducer::sum, Reducer::max, Reducer::min, Reducer::first_max};
          const Reducer reducer = reducers.at(b.pick({0, 0, 1, 2, 3}));
          const Value terms = reducer == Reducer::sum ? ops::mul(x, x) : x;
          return ops::cast(ops::reduce(terms, reducer, axes.at(b.pick({0, 0, 1, 2, 3, 4}))),
                           DType::f32);
        }},
    Subject{"Movement", "elementwise", [](Builder& b) {
              const Value x = b.image(b.channels());
              const Value joined = ops::concat({x, ops::slice(x, 1, x.dim(1) - 1, x.dim(1), -1)},
                                               static_cast<int>(b.pick({1, 1, 2, 3})));
              const Value padded = ops::pad(joined, {0, b.pick({0, 1}), 1, 2}, {0, 0, 0, 1},
                                            static_cast<ops::PadMode>(b.pick({0, 1, 2, 3})));
              return ops::elementwise(
                  Fn::tanh, {b.pick({0, 1}) == 0 ? padded : ops::transpose(padded, {0, 2, 3, 1})});
            }}};

// Memory full of NaN, with a margin that must stay so.
class Poisoned {
 public:
  explicit Poisoned(int64_t bytes) : tensor_(DType::f32, {bytes / 4 + 2 * margin}) {
    std::ranges::fill(tensor_.elements<float>(), NAN);
  }

  std::span<float> inside() const {
    return tensor_.elements<float>().subspan(margin, tensor_.size() - 2 * margin);
  }

  bool has_whole_margins() const {
    const auto is_nan = [](float x) { return std::isnan(x); };
    return std::ranges::all_of(tensor_.elements<float>().first(margin), is_nan) &&
           std::ranges::all_of(tensor_.elements<float>().last(margin), is_nan);
  }

 private:
  static constexpr int64_t margin = 1024;
  Tensor tensor_;
};

std::vector<float> run(const abi::Module& module, const std::vector<Tensor>& inputs, int64_t symbol,
                       int64_t count, ThreadPool& pool) {
  std::vector<int64_t> sizes(abi::first_dim + module.outputs[0].rank);
  module.resolve(&symbol, sizes.data());
  EXPECT_EQ(sizes[abi::broken_requirement], -1);
  const Poisoned arena(sizes[abi::arena_bytes]),
      scratch(sizes[abi::scratch_bytes] * pool.threads()), output(count * 4);
  std::vector<void*> args(abi::first_tensor_arg);
  args[abi::weights_arg] = const_cast<void*>(module.weights);
  args[abi::arena_arg] = arena.inside().data();
  args[abi::scratch_arg] = scratch.inside().data();
  args[abi::symbols_arg] = &symbol;
  for (const Tensor& input : inputs) args.push_back(input.bytes().data());
  args.push_back(output.inside().data());
  pool.run(module.entry, args.data(), pool.barrier());
  EXPECT_TRUE(arena.has_whole_margins() && scratch.has_whole_margins() &&
              output.has_whole_margins());
  return {output.inside().begin(), output.inside().end()};
}

PlacedGraph rearrange(const PlacedGraph& placed, const Target& target, std::mt19937_64& random) {
  const Sites sites = find_sites(placed, target);
  Layouts layouts;
  for (const Sites::Site& site : sites.sites)
    layouts.sites.push_back(site.options[random() % site.options.size()]);
  while (layouts.reads.size() < sites.contacts.size())
    layouts.reads.push_back(arrangements[random() % arrangements.size()]);
  return arrange(placed, sites, layouts, target);
}

class Schedules : public testing::TestWithParam<std::tuple<Subject, const char*>> {};

TEST_P(Schedules, MatchTheReference) {
  const auto& [subject, cpu] = GetParam();
  Target target = Target::parse(std::string("llvm -mcpu=") + cpu, 2);
  const Target host = Target::host();
  // LLVM cuts vectors that are too wide into pieces, so all above it is tested on any CPU.
  if (!std::ranges::includes(host.features, target.features)) {
    target.arch = host.arch;
    target.system = host.system;
    target.cpu = host.cpu;
    target.features = host.features;
  }
  target.caches = {4096, 32768, 0};  // So that small kernels are blocked for the caches too.
  const int64_t lanes = target.lanes(DType::f32);
  ThreadPool pool(3);
  std::set<std::string> families;

  const uint64_t first_seed = (GTEST_FLAG_GET(random_seed) * 100 + lanes) * 100;
  for (uint64_t seed = first_seed; seed < first_seed + seeds; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    // Every third library has a symbolic dimension, and runs at several sizes.
    using Sizes = std::vector<std::optional<int64_t>>;
    const Sizes sizes = seed % 3 == 0 ? Sizes{1, 6, 13, 19} : Sizes{std::nullopt};
    Builder compiled(seed, lanes, false, sizes[0]);
    compiled.graph.add_output("y", subject.make(compiled));
    const PlacedGraph placed = place_model(compiled.graph, target);
    const Plan plan = plan_model(placed, target);

    std::mt19937_64 random(seed);
    std::vector<Assembly> modules{
        assemble("reference", plan, {plan.kernels.size(), reference_schedule()}, target)};
    for (int i = 0; i < samples; ++i) {
      const Plan arranged = i == 0 ? plan : plan_model(rearrange(placed, target, random), target);
      modules.push_back(assemble("sample" + std::to_string(i), arranged,
                                 sample(arranged, target, subject.family, random), target));
    }
    const TempDir folder;
    build_library(modules, target, folder.path() / "samples.so");
    const Library library(folder.path() / "samples.so");

    for (const std::optional<int64_t> size : sizes) {
      Builder interpreted(seed, lanes, true, size);
      const Tensor expected = Known().tensor(subject.make(interpreted)).value();
      const auto result = [&](const Assembly& module) {
        return run(library.module(module.program.name), interpreted.inputs, size.value_or(0),
                   expected.size(), pool);
      };
      const std::vector<float> reference = result(modules[0]);
      ASSERT_TRUE(all_close(reference, expected.elements<float>())) << to_string(plan);
      for (const Assembly& module : std::span(modules).subspan(1)) {
        std::string steps;
        for (const Step& step : module.program.steps) {
          steps += "\n" + step.kernel + ": " + step.schedule;
          families.insert(step.schedule.substr(0, step.schedule.find(' ')));
        }
        ASSERT_TRUE(all_close(result(module), reference))
            << " at size " << size.value_or(0) << steps;
      }
    }
  }
  EXPECT_THAT(families, testing::Contains(subject.family));
}

// Vectors of 16, 8 and 4 floats.
INSTANTIATE_TEST_SUITE_P(Random, Schedules,
                         testing::Combine(testing::ValuesIn(subjects),
                                          testing::Values("x86-64-v4", "x86-64-v3", "x86-64-v2")),
                         [](const auto& info) {
                           return std::string(std::get<0>(info.param).name) + "_v" +
                                  std::string(std::get<1>(info.param)).back();
                         });

}  // namespace
}  // namespace burnish
