// burnish_compiler.hpp, against the standard library's arithmetic. What it shares with Python is
// tested from there.
#include <gmock/gmock.h>

#include <burnish.hpp>
#include <burnish_compiler.hpp>
#include <cmath>

#include "support/file.h"

namespace {

namespace bc = burnish::compiler;
using bc::Expr;
using testing::HasSubstr;
using testing::ThrowsMessage;

const std::vector<float> xs{0.25F, 1.5F, 2.5F, 3, 7.75F};

// The outputs of a model of `xs`, whose length it learns only when it runs.
std::vector<std::vector<float>> run(const bc::Tensor& x, const std::vector<bc::Tensor>& outputs) {
  const burnish::TempDir folder;
  const std::string file = burnish::to_text(folder.path() / "model.tar");
  bc::compile(bc::Model({x}, outputs), file);
  burnish::runtime::Session session{burnish::runtime::Model(file)};
  const std::vector<int64_t> shape{std::ssize(xs)};
  session.set_input("x", burnish::runtime::view(xs.data(), shape));
  session.run();
  std::vector<std::vector<float>> results;
  for (int i = 0; i < std::ssize(outputs); ++i) {
    const DLTensor output = session.output(i);
    const auto* first = static_cast<const float*>(output.data);
    results.emplace_back(first, first + (output.ndim == 0 ? 1 : output.shape[0]));
  }
  return results;
}

TEST(Compiler, EachFunctionIsTheOneOfItsName) {
  const bc::Tensor x = bc::input("x", {bc::dimension("n", 16)});
  std::vector<bc::Tensor> outputs;
  std::vector<std::vector<float>> expected;
  const auto pair = [&](const std::function<Expr(Expr)>& ours,
                        const std::function<double(double)>& theirs) {
    outputs.push_back(bc::compute(
        "y", x.shape(), [&](const Expr& i) { return cast(ours(x(i)), bc::Type::float32); }));
    expected.emplace_back();
    for (const float one : xs) expected.back().push_back(static_cast<float>(theirs(one)));
  };
  const auto both = [&](const auto& function) { pair(function, function); };
  using std::abs, std::atan, std::ceil, std::cos, std::erf, std::exp, std::floor, std::log,
      std::pow, std::sin, std::sqrt, std::tanh;
  both([](const auto& v) { return -v * 3 + 1 / v - 2; });
  both([](const auto& v) { return abs(2 - v) + 10 * floor(v) + 100 * ceil(v); });
  both([](const auto& v) { return sqrt(v) + 2 * log(v) + 3 * exp(-v) + pow(v, 1.5); });
  both([](const auto& v) { return sin(v) + 2 * cos(v) + 3 * atan(v) + 4 * tanh(v) + 5 * erf(v); });
  both([](const auto& v) {
    return (v < 3) * 1 + (v <= 3) * 2 + (v > 3) * 4 + (v >= 3) * 8 + (v == 3) * 16 + (v != 3) * 32;
  });
  pair([](const Expr& v) { return round(v) + sigmoid(v); },
       [](double v) { return std::nearbyint(v) + 1 / (1 + std::exp(-v)); });
  pair([](const Expr& v) { return where(v > 2, minimum(v, 3), maximum(v, 1)); },
       [](double v) { return std::clamp(v, 1.0, 3.0); });
  const auto bits = [](const auto& n) { return (n & 5) + 10 * (n | 2) + 100 * (n ^ 3) + ~n; };
  pair([&](const Expr& v) { return bits(cast(v, bc::Type::int32)); },
       [&](double v) { return bits(static_cast<int>(v)); });
  pair([](const Expr& v) { return -cast(v, bc::Type::int32) / 2 + 10 * (-v % 2); },
       [](double v) { return std::floor(-std::trunc(v) / 2) + 10 * (2 - std::fmod(v, 2)); });

  const std::vector<std::vector<float>> actual = run(x, outputs);
  for (size_t i = 0; i < expected.size(); ++i)
    EXPECT_THAT(actual[i], testing::Pointwise(testing::FloatNear(1e-4), expected[i]))
        << "case " << i;
}

TEST(Compiler, EachReductionIsTheOneOfItsName) {
  const std::vector<float> signs{1, -1, 1, 1, -1};
  const bc::Tensor x = bc::input("x", {5}), sign = bc::constant(signs.data(), {5});
  const auto term = [&](const std::vector<Expr>& at) { return x(at) * sign(at); };
  std::vector<bc::Tensor> outputs;
  for (const auto reduce : {bc::sum, bc::prod, bc::min, bc::max, bc::argmin, bc::argmax})
    outputs.push_back(
        bc::compute("y", {}, [&] { return cast(reduce(x.shape(), term), bc::Type::float32); }));
  const std::vector<std::vector<float>> expected{
      {-3.5F}, {0.25F * 1.5F * 2.5F * 3 * 7.75F}, {-7.75F}, {3}, {4}, {3}};
  EXPECT_EQ(run(x, outputs), expected);
  EXPECT_EQ(x.shape()[0].as_integer(), 5);
}

TEST(Compiler, MistakesAreNamed) {
  const bc::Tensor x = bc::input("x", {5});
  EXPECT_THAT(
      [&] { bc::compute("y", {5, 5}, [&](const Expr& i) { return x(i); }); },
      ThrowsMessage<std::runtime_error>(HasSubstr("tensor 'y': a function of 1 parameter")));
  const auto schedule = [](bc::Schedule& s) { s.split(s.fuse(s.axes()), s.knob("size", {2, 0})); };
  EXPECT_THAT(
      [&] { bc::compute("y", {5}, [&](const Expr& i) { return x(i); }, schedule); },
      ThrowsMessage<std::runtime_error>(HasSubstr("schedule size=0: a loop is split by 0")));
  EXPECT_THAT([&] { bc::tune(bc::Model({x}, {x}), "records.json", {.trials = 0}); },
              ThrowsMessage<std::runtime_error>(HasSubstr("trials: 0 is out of range")));
}

}  // namespace
