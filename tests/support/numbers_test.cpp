#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <set>

#include "support/elements.h"
#include "support/random.h"

namespace burnish {
namespace {

uint16_t encoded(DType type, double value) {
  const Tensor tensor(type, {});
  store_element(tensor, 0, value);
  return tensor.elements<uint16_t>()[0];
}

double decoded(DType type, int bits) {
  return load_element(Tensor::of<uint16_t>(type, {}, {static_cast<uint16_t>(bits)}), 0);
}

TEST(Elements, HalvesRoundAsIeee754Says) {
  EXPECT_EQ(encoded(DType::f16, -2), 0xc000);
  EXPECT_EQ(encoded(DType::f16, 1.0 / 3), 0x3555);
  EXPECT_EQ(encoded(DType::f16, 0x1p-24), 0x0001);
  EXPECT_EQ(encoded(DType::f16, 0x1p-25), 0x0000);  // Ties go to the even neighbour.
  EXPECT_EQ(encoded(DType::f16, 2051), 0x6802);
  EXPECT_EQ(encoded(DType::f16, 65519), 0x7bff);
  EXPECT_EQ(encoded(DType::f16, 65520), 0x7c00);
  EXPECT_EQ(encoded(DType::f16, -1e300), 0xfc00);
  EXPECT_TRUE(std::isnan(decoded(DType::f16, encoded(DType::f16, NAN))));
  for (int bits = 0; bits <= 0x7c00; ++bits)
    ASSERT_EQ(encoded(DType::f16, decoded(DType::f16, bits)), bits);
}

TEST(Elements, ABfloatIsTheTopOfAFloat) {
  for (int bits = 0; bits <= 0xffff; ++bits) {
    const auto value = std::bit_cast<float>(static_cast<uint32_t>(bits) << 16);
    ASSERT_THAT(decoded(DType::bf16, bits), testing::NanSensitiveDoubleEq(value));
    ASSERT_TRUE(std::isnan(value) || encoded(DType::bf16, value) == bits) << bits;
  }
}

TEST(Random, IsSplitMix64) {
  Random random(1234567);  // The sequence of the reference implementation.
  EXPECT_EQ(random.bits(), 6457827717110365317U);
  EXPECT_EQ(random.bits(), 3203168211198807973U);
}

TEST(Random, ReachesAllOfARangeAndNoMore) {
  Random random(1);
  std::set<int64_t> seen;
  for (int i = 0; i < 200; ++i) seen.insert(random.between(-1, 2));
  EXPECT_THAT(seen, testing::ElementsAre(-1, 0, 1, 2));

  const Tensor integers(DType::i8, {200});
  fill_uniform(integers, random, -1, 3);
  const std::span<int8_t> drawn = integers.elements<int8_t>();
  EXPECT_EQ(std::set<int64_t>(drawn.begin(), drawn.end()), seen);

  const Tensor floats(DType::f32, {10'000});
  fill_uniform(floats, random, 2, 4);
  EXPECT_NEAR(std::ranges::min(floats.elements<float>()), 2.005, 0.005);
  EXPECT_NEAR(std::ranges::max(floats.elements<float>()), 3.995, 0.005);
}

}  // namespace
}  // namespace burnish
