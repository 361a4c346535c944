#include "tune/neighbours.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace burnish {
namespace {

constexpr double between_families = 100;

// Among schedules that are about as near, the estimate decides.
constexpr double weight_of_estimate = 2;

bool is_kin(const Schedule& a, const Schedule& b) {
  return a.family == b.family &&
         std::ranges::equal(a.knobs, b.knobs,
                            [](const auto& x, const auto& y) { return x.first == y.first; });
}

// Kin have the same knobs, so a knob is known by its place.
int64_t knob_of(const Schedule& schedule, int64_t knob) {
  return std::next(schedule.knobs.begin(), knob)->second;
}

template <class Admits>
std::optional<int> closest_if(Space space, const Schedule& wanted, const Admits& admits) {
  std::optional<int> best;
  double least = 0;
  for (int i = 0; i < std::ssize(space); ++i) {
    if (!is_kin(space[i].schedule, wanted) || !admits(space[i].schedule)) continue;
    const double apart = distance(space[i].schedule, wanted);
    if (apart == 0) return i;
    const double slower =
        1 - space[0].estimate_seconds / std::max(space[i].estimate_seconds, 1e-12);
    if (const double cost = apart + weight_of_estimate * slower; !best || cost < least) {
      best = i;
      least = cost;
    }
  }
  return best;
}

std::set<int64_t> values_of(Space space, const Schedule& kin, int64_t knob) {
  std::set<int64_t> values;
  for (const Candidate& candidate : space)
    if (is_kin(candidate.schedule, kin)) values.insert(knob_of(candidate.schedule, knob));
  return values;
}

int turn(Space space, Schedule schedule, int64_t knob, int64_t value) {
  std::next(schedule.knobs.begin(), knob)->second = value;
  return closest_if(space, schedule,
                    [&](const Schedule& other) { return knob_of(other, knob) == value; })
      .value();
}

}  // namespace

double distance(const Schedule& a, const Schedule& b) {
  if (!is_kin(a, b)) return between_families;
  double sum = 0;
  for (auto x = a.knobs.begin(), y = b.knobs.begin(); x != a.knobs.end(); ++x, ++y) {
    if (x->second == y->second) continue;
    const auto [low, high] = std::minmax(
        {std::abs(static_cast<double>(x->second)), std::abs(static_cast<double>(y->second))});
    sum += 1 - 0.5 * low / high;
  }
  return sum;
}

std::optional<int> closest(Space space, const Schedule& wanted) {
  return closest_if(space, wanted, [](const Schedule& /*any*/) { return true; });
}

std::vector<int> steps_from(Space space, int candidate) {
  const Schedule& from = space[candidate].schedule;
  std::vector<int> steps;
  for (int64_t knob = 0; knob < std::ssize(from.knobs); ++knob) {
    const std::set<int64_t> values = values_of(space, from, knob);
    const auto here = values.find(knob_of(from, knob));
    if (here != values.begin()) steps.push_back(turn(space, from, knob, *std::prev(here)));
    if (std::next(here) != values.end()) steps.push_back(turn(space, from, knob, *std::next(here)));
  }
  return steps;
}

int mutate(Space space, int candidate, Random& random) {
  const Schedule& from = space[candidate].schedule;
  // A random schedule lends its value, so each is as likely as it is common in the space.
  for (int attempt = 0; attempt < 16; ++attempt) {
    const auto lender = static_cast<int>(random.below(std::ssize(space)));
    const Schedule& other = space[lender].schedule;
    const int64_t knob = random.below(std::ssize(from.knobs) + 1);
    if (knob == std::ssize(from.knobs)) {
      if (!is_kin(other, from)) return lender;
    } else if (is_kin(other, from) && knob_of(other, knob) != knob_of(from, knob)) {
      return turn(space, from, knob, knob_of(other, knob));
    }
  }
  return candidate;
}

}  // namespace burnish
