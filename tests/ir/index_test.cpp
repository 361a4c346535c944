#include "ir/index.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>

#include "ir/print.h"

namespace burnish {
namespace {

using Point = std::map<Var, int64_t>;

// An index, with the plain arithmetic that it was built from.
struct Twin {
  Index index;
  std::function<int64_t(const Point&)> value;
};

int64_t rounded_down(int64_t a, int64_t b) { return (a - ((a % b) + b) % b) / b; }

class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed) {}

  Twin make(int depth) {
    if (depth == 0)
      return below(4) == 0 ? number(below(41) - 20) : variable(vars_[below(std::ssize(vars_))]);
    const Twin a = make(depth - 1), b = make(static_cast<int>(below(depth))), d = divisor();
    switch (below(8)) {
      case 0: return join(a.index + b.index, a, b, std::plus{});
      case 1: return join(a.index - b.index, a, b, std::minus{});
      case 2: return join(floor_div(a.index, d.index), a, d, rounded_down);
      case 3:
        return join(mod(a.index, d.index), a, d,
                    [](int64_t x, int64_t y) { return x - y * rounded_down(x, y); });
      case 4:
        return join(min(a.index, b.index), a, b,
                    [](int64_t x, int64_t y) { return std::min(x, y); });
      case 5:
        return join(max(a.index, b.index), a, b,
                    [](int64_t x, int64_t y) { return std::max(x, y); });
      default: {
        const Twin scaled = join(a.index * d.index, a, d, std::multiplies{});
        return join(scaled.index + b.index, scaled, b, std::plus{});
      }
    }
  }

  Point point() {
    Point values{{width_, 1 + below(12)}};
    values[vars_[0]] = below(values[width_]);
    for (const Var& axis : std::span(vars_).subspan(1))
      values[axis] = below(axis.extent().constant());
    return values;
  }

 private:
  int64_t below(int64_t limit) { return static_cast<int64_t>(random_() % limit); }
  static Twin number(int64_t n) {
    return {n, [n](const Point&) { return n; }};
  }
  static Twin variable(const Var& var) {
    return {var, [var](const Point& at) { return at.at(var); }};
  }

  static Twin join(const Index& index, const Twin& a, const Twin& b,
                   const std::function<int64_t(int64_t, int64_t)>& op) {
    return {index, [=](const Point& at) { return op(a.value(at), b.value(at)); }};
  }

  Twin divisor() {
    constexpr std::array sizes{1, 2, 3, 4, 6, 8, 12, 16, 48};
    if (below(5) > 0) return number(sizes[below(sizes.size())]);
    const Twin extra = number(below(2) * 2);
    return join(width_ + extra.index, variable(width_), extra, std::plus{});
  }

  std::mt19937_64 random_;
  Var width_ = Var::unknown("width", {1, 1000}, 8);
  std::vector<Var> vars_{Var::axis("x", width_), Var::axis("a", 4), Var::axis("b", 16),
                         Var::axis("c", 3), Var::axis("d", 50)};
};

TEST(Index, SimplifyingKeepsTheValueAndTheBoundsHold) {
  for (uint64_t seed = 0; seed < 4000; ++seed) {
    Generator generator(seed);
    const Twin twin = generator.make(1 + static_cast<int>(seed % 5)), other = generator.make(2);
    const bool is_ordered = always_at_most(twin.index, other.index);
    for (int i = 0; i < 8; ++i) {
      const Point point = generator.point();
      const int64_t expected = twin.value(point);
      const auto context = [&] {
        return "seed " + std::to_string(seed) + ": " + to_string(twin.index);
      };
      ASSERT_EQ(substitute(twin.index, {point.begin(), point.end()}).constant(), expected)
          << context();
      ASSERT_LE(twin.index.bounds().low, expected) << context();
      ASSERT_GE(twin.index.bounds().high, expected) << context();
      ASSERT_TRUE(!is_ordered || expected <= other.value(point)) << context();
    }
  }
}

TEST(Index, ASplitLoopMeetsABlockedLayoutWithoutDivision) {
  const Var tile = Var::axis("tile", 4), vector = Var::axis("vector", 3),
            lane = Var::axis("lane", 16);
  const Index channel = tile * 48 + vector * 16 + lane;
  EXPECT_EQ(to_string(floor_div(channel, 16)), "3*tile + vector");
  EXPECT_EQ(to_string(mod(channel, 16)), "lane");
}

TEST(Index, ARemainderThatPreventsOverflowStays) {
  for (const int64_t multiplier : {5, 65539, 1103515245}) {
    const Var i = Var::axis("i", 64);
    Index index = i;
    int64_t expected = 63;
    for (int round = 0; round < 40; ++round) {
      index = mod(index * multiplier + 12345, int64_t{1} << 31);
      expected = (expected * multiplier + 12345) % (int64_t{1} << 31);
      ASSERT_EQ(substitute(index, {{i, 63}}).constant(), expected) << to_string(index);
    }
  }
}

TEST(Index, FlatteningUndoesUnflattening) {
  const Shape shape{5, 7, 3};
  const Var position = Var::axis("p", product(shape));
  EXPECT_EQ(to_string(flatten(unflatten(position, shape), shape)), "p");
}

TEST(Index, UnflatteningUndoesFlatteningAtSymbolicSizes) {
  const Var height = Var::unknown("height", {1, 1 << 20}, 8),
            width = Var::unknown("width", {1, 1 << 20}, 8);
  const Shape shape{height, width, 12};
  const Indices at = to_indices(make_axes(shape));
  EXPECT_EQ(to_string(unflatten(flatten(at, shape), shape)), "[i0, i1, i2]");
}

TEST(Index, VariablesOfOneNameStayApart) {
  const Var a = Var::axis("i", 4), b = Var::axis("i", 4);
  EXPECT_EQ(to_string(a - b), "i - i'1");
}

}  // namespace
}  // namespace burnish
