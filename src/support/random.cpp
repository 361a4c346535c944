#include "support/random.h"

#include "support/elements.h"

namespace burnish {

int64_t Random::below(int64_t count) {
  ensure(count > 0, "there is something to draw");
  const auto range = static_cast<uint64_t>(count);
  const uint64_t surplus = -range % range;  // These draws would favour the small results.
  uint64_t draw = bits();
  while (draw < surplus) draw = bits();
  return static_cast<int64_t>(draw % range);
}

int64_t Random::between(int64_t low, int64_t high) { return low + below(high - low + 1); }

double Random::uniform() {
  return static_cast<double>(static_cast<int64_t>(bits() >> 11)) * 0x1p-53;
}

void fill_uniform(const Tensor& tensor, Random& random, double low, double high) {
  // With 24 bits in each factor the product is exact, so it does not matter whether a compiler
  // fuses the multiplication with the addition.
  const double step = static_cast<float>(high - low) * 0x1p-24;
  Random local = random;  // Stays in a register.
  const auto draw = [&] { return low + step * static_cast<int32_t>(local.bits() >> 40); };
  if (tensor.dtype() == DType::f32) {
    for (float& element : tensor.elements<float>()) element = static_cast<float>(draw());
  } else {
    for (int64_t i = 0; i < tensor.size(); ++i) store_element(tensor, i, draw());
  }
  random = local;
}

}  // namespace burnish
