#include "support/dtype.h"

#include <array>

namespace burnish {
namespace {

struct Traits {
  std::string_view name;
  int bytes;
};

constexpr std::array<Traits, 13> traits{{{"bool", 1},
                                         {"int8", 1},
                                         {"int16", 2},
                                         {"int32", 4},
                                         {"int64", 8},
                                         {"uint8", 1},
                                         {"uint16", 2},
                                         {"uint32", 4},
                                         {"uint64", 8},
                                         {"float16", 2},
                                         {"bfloat16", 2},
                                         {"float32", 4},
                                         {"float64", 8}}};

}  // namespace

int size_bytes(DType type) { return traits.at(static_cast<size_t>(type)).bytes; }

std::string_view to_string(DType type) { return traits.at(static_cast<size_t>(type)).name; }

}  // namespace burnish
