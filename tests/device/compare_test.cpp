#include "device/compare.h"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "support/elements.h"

namespace burnish {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

bool agree(DType type, const std::vector<double>& expected, const std::vector<double>& actual,
           bool rounds = false) {
  const auto tensor_of = [&](const std::vector<double>& values) {
    const Tensor tensor(type, {std::ssize(values)});
    for (int64_t i = 0; i < tensor.size(); ++i) store_element(tensor, i, values[i]);
    return tensor;
  };
  return !find_difference(type, tensor_of(expected).bytes(), tensor_of(actual).bytes(), rounds);
}

TEST(Compare, FloatsMayErrByAShareOfTheLargest) {
  EXPECT_TRUE(agree(DType::f32, {-100, 0}, {-100, 0.002}));
  EXPECT_FALSE(agree(DType::f32, {-100, 0}, {-100, 0.02}));
  EXPECT_FALSE(agree(DType::f32, {1e-9, 0}, {1e-9, 1e-10}));
  EXPECT_TRUE(agree(DType::f32, {0}, {-0.0}));
  EXPECT_TRUE(agree(DType::f16, {1}, {1 + 0x1p-10}));
  EXPECT_FALSE(agree(DType::f16, {1}, {1.01}));
  EXPECT_FALSE(agree(DType::f64, {1}, {1 + 1e-7}));
}

TEST(Compare, InfinitiesAndNansMustAgree) {
  EXPECT_TRUE(agree(DType::f32, {NAN, infinity, -infinity}, {-NAN, infinity, -infinity}));
  EXPECT_FALSE(agree(DType::f32, {NAN}, {0}));
  EXPECT_FALSE(agree(DType::f32, {1}, {NAN}));
  EXPECT_FALSE(agree(DType::f32, {infinity}, {-infinity}));
  EXPECT_FALSE(agree(DType::f32, {infinity}, {NAN}));
}

TEST(Compare, AHalosFillExcusesNoError) {
  for (const double fill : {-infinity, double{std::numeric_limits<float>::lowest()}})
    EXPECT_FALSE(agree(DType::f32, {fill, 1}, {fill, 2}));
}

TEST(Compare, AFewRoundedSumsMayBeOneStepOff) {
  for (const DType type : {DType::u8, DType::f32}) {
    EXPECT_TRUE(agree(type, {124, 7, 9}, {123, 7, 9}, true));
    EXPECT_FALSE(agree(type, {124, 7, 9}, {124, 7, 11}, true));
    EXPECT_FALSE(agree(type, {124, 7, 9}, {124, 8, 10}, true));
  }
  EXPECT_TRUE(agree(DType::f32, {0.5, 0.1}, {0.5, 0.11}, true));
  EXPECT_FALSE(agree(DType::f32, {0.5, 0.1}, {0.5, 0.2}, true));
}

TEST(Compare, IntegersMatchExactly) {
  EXPECT_TRUE(agree(DType::i8, {-3, 100}, {-3, 100}));
  EXPECT_FALSE(agree(DType::i32, {1'000'000}, {1'000'001}));
  const std::vector<int64_t> large{(int64_t{1} << 60), (int64_t{1} << 60) + 1};
  EXPECT_TRUE(find_difference(DType::i64, std::as_bytes(std::span(large).first(1)),
                              std::as_bytes(std::span(large).last(1))));
}

}  // namespace
}  // namespace burnish
