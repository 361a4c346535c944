// burnish.h and burnish.hpp, on a real library.
#include <gmock/gmock.h>

#include <burnish.hpp>
#include <numeric>

#include "driver/compile.h"
#include "support/file.h"

namespace burnish::runtime {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

const std::vector<int64_t> shape{2, 8};

Model square_product() {
  const TempDir folder;
  const Path file = folder.path() / "model.tar";
  compile({.source = {.model = "op:matmul,m=2,n=8,k=8"}, .output = file});
  return Model(to_text(file));
}

std::vector<float> values_of(const DLTensor& tensor) {
  const auto* first = static_cast<const float*>(tensor.data);
  return {first, first + 16};
}

class Api : public testing::Test {
 protected:
  Api() { std::iota(x.begin(), x.end(), 1.0f); }

  std::vector<float> product(const std::vector<float>& input) const {
    Session fresh(model);
    fresh.set_input(0, view(input.data(), shape));
    fresh.run();
    return values_of(fresh.output(0));
  }

  Model model = square_product();
  Session session{model};
  std::vector<float> x = std::vector<float>(16);
};

TEST_F(Api, ListsThePorts) {
  for (const std::vector<BurnishPort>& ports : {model.inputs(), model.outputs()}) {
    ASSERT_EQ(ports.size(), 1);
    EXPECT_EQ(ports[0].dtype.code, kDLFloat);
    EXPECT_EQ(ports[0].dtype.bits, 32);
    EXPECT_THAT(std::vector(ports[0].shape, ports[0].shape + ports[0].ndim), ElementsAre(2, 8));
  }
}

TEST_F(Api, CopiesNeitherInputsNorOutputs) {
  std::vector<float> y(16);
  session.set_input(model.inputs()[0].name, view(x.data(), shape));
  session.set_output(model.outputs()[0].name, view(y.data(), shape));
  x[3] = -7;
  session.run();
  EXPECT_EQ(y, product(x));
  EXPECT_EQ(session.output(model.outputs()[0].name).data, y.data());
}

TEST_F(Api, AnOutputMayBeFedBack) {
  session.set_input(0, view(x.data(), shape));
  session.run();
  session.set_input(0, session.output(0));
  session.run();
  EXPECT_EQ(values_of(session.output(0)), product(product(x)));
}

TEST_F(Api, ASessionOutlivesItsModel) {
  Session orphan(square_product());
  orphan.set_input(0, view(x.data(), shape));
  const BurnishTiming timing = orphan.time(2, 3);
  EXPECT_GT(timing.min_ms, 0);
  EXPECT_LE(timing.median_ms, timing.max_ms);
  EXPECT_EQ(values_of(orphan.output(0)), product(x));
}

TEST_F(Api, AForkedChildGoesOnRunning) {
  session.set_threads(3);
  session.set_input(0, view(x.data(), shape));
  session.run();
  const auto run_again = [&] {
    x[0] = 100;
    session.run();
    std::_Exit(values_of(session.output(0)) == product(x) ? 0 : 1);
  };
  EXPECT_EXIT(run_again(), testing::ExitedWithCode(0), "");
}

TEST_F(Api, AMistakeIsNamedAndLeavesTheSessionUsable) {
  const auto refuses = [](const char* words) { return ThrowsMessage<Error>(HasSubstr(words)); };
  const auto setting = [&](auto spoil) {
    return [&, spoil] {
      DLTensor tensor = view(x.data(), shape);
      spoil(tensor);
      session.set_input(0, tensor);
    };
  };
  std::array<int64_t, 2> transposed{1, 2};
  EXPECT_THAT([&] { session.run(); }, refuses("input"));
  EXPECT_THAT([&] { session.output(0); }, refuses("run"));
  EXPECT_THAT([&] { session.set_input(1, view(x.data(), shape)); }, refuses("no input 1"));
  EXPECT_THAT([&] { session.set_input("nope", view(x.data(), shape)); }, refuses("'nope'"));
  EXPECT_THAT([&] { session.set_input(0, view(x.data(), {4, 4})); }, refuses("[4,4]"));
  EXPECT_THAT([&] { session.set_threads(-1); }, refuses("-1"));
  EXPECT_THAT([&] { session.time(0, 1); }, refuses("at least 1"));
  EXPECT_THAT(setting([](DLTensor& t) { t.dtype.code = kDLInt; }), refuses("int32"));
  EXPECT_THAT(setting([](DLTensor& t) { t.device.device_type = kDLCUDA; }), refuses("CPU"));
  EXPECT_THAT(setting([&](DLTensor& t) { t.strides = transposed.data(); }), refuses("row-major"));
  EXPECT_THAT(setting([](DLTensor& t) { t.byte_offset = 1; }), refuses("aligned"));
  EXPECT_THAT(setting([](DLTensor& t) { t.data = nullptr; }), refuses("NULL"));
  EXPECT_THAT([] { Model("absent.tar"); }, refuses("absent.tar"));
  EXPECT_EQ(burnish_session_run(nullptr), BURNISH_ERROR);
  EXPECT_STREQ(burnish_last_error(), "the session is NULL");

  session.set_input(0, view(x.data(), shape));
  session.set_output(0, view(x.data(), shape));
  EXPECT_THAT([&] { session.run(); }, refuses("overlap"));
  ASSERT_EQ(burnish_session_set_output(session.get(), 0, nullptr), BURNISH_OK);
  session.run();
  EXPECT_EQ(values_of(session.output(0)), product(x));
}

}  // namespace
}  // namespace burnish::runtime
