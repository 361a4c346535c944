#include "schedule/cpu/pieces.h"

#include <algorithm>
#include <set>

#include "schedule/cpu/families.h"
#include "schedule/grid.h"
#include "schedule/windows.h"
#include "support/error.h"
#include "target/traffic.h"

namespace burnish::cpu {
namespace {

constexpr size_t most_combinations = 128;

Target one_thread_of(Target target) {
  target.threads = 1;
  return target;
}

std::string prefix_of(size_t number) { return std::to_string(number) + "."; }

// The best schedule for each algorithm and register tile. The other knobs matter little in a piece,
// which fits the caches.
std::vector<Candidate> shortlist(std::vector<Candidate> candidates, bool weights_stay) {
  std::set<std::string> kinds;
  std::erase_if(candidates, [&](const Candidate& candidate) {
    Schedule kind = candidate.schedule;
    // It would crowd out combinations that records name.
    if (kind.family == "pairwise") return true;
    if (find_family(kind.family)->needs_tuning || (weights_stay && kind.knobs["prefetch"] != 0))
      return true;
    for (const char* knob : {"block", "depth", "columns_first", "unroll", "prefetch"})
      kind.knobs.erase(knob);
    return !kinds.insert(to_string(kind)).second;
  });
  return candidates;
}

bool needs_a_feature(const Candidate& candidate) {
  return !find_family(candidate.schedule.family)->feature.empty();
}

// How much of each list to take.
std::vector<size_t> share_combinations(const std::vector<std::vector<Candidate>>& lists) {
  std::vector<size_t> counts(lists.size(), 1);
  for (size_t combinations = 1;;) {
    const auto claim = [&](size_t i) {
      const bool has_room = counts[i] < lists[i].size() &&
                            combinations / counts[i] * (counts[i] + 1) <= most_combinations;
      return has_room ? lists[i][0].estimate_seconds / static_cast<double>(counts[i] * counts[i])
                      : -1;
    };
    size_t best = 0;
    for (size_t i = 1; i < lists.size(); ++i)
      if (claim(i) > claim(best)) best = i;
    if (claim(best) < 0) return counts;
    combinations = combinations / counts[best] * (counts[best] + 1);
    ++counts[best];
  }
}

// Every way to take one of each piece's list.
std::vector<Choice> combine(std::span<const Kernel> pieces,
                            const std::vector<std::vector<Candidate>>& lists) {
  double all_flops = 1;
  for (const Kernel& piece : pieces) all_flops += real(count_flops(piece));
  std::vector<Choice> choices{{{}, 0, 0}};
  for (size_t number = 0; number < pieces.size(); ++number) {
    const double share = real(count_flops(pieces[number])) / all_flops;
    std::vector<Choice> longer;
    for (const Choice& start : choices) {
      for (const auto& [schedule, seconds, work_share] : lists[number]) {
        Choice& choice = longer.emplace_back(start);
        choice.cycles += seconds * cycles_per_second;
        choice.work_share += share * work_share;
        choice.knobs.emplace(prefix_of(number) + schedule.family, schedule.version);
        for (const auto& [knob, value] : schedule.knobs)
          choice.knobs.emplace(prefix_of(number) + knob, value);
      }
    }
    choices = std::move(longer);
  }
  return choices;
}

}  // namespace

Blocks::Blocks(const Index& extent, int64_t most)
    : counter(Var::axis("block", ceil_div(extent, most))), start(counter * most), size(most) {
  if (mod(extent, most) == 0) return;
  const Var rest = Var::unknown("size", {1, most}, most);
  last_size.emplace(rest, min(most, extent - start));
  size = rest;
}

std::vector<Choice> list_pieces(std::span<const Kernel> pieces, bool weights_stay,
                                const Target& target) {
  std::vector<std::vector<Candidate>> lists, special;
  bool has_special = false;
  for (const Kernel& piece : pieces) {
    std::vector<Candidate> all = list_schedules(piece, one_thread_of(target));
    const auto found = std::ranges::find_if(all, needs_a_feature);
    const std::optional<Candidate> best = found != all.end() ? std::optional(*found) : std::nullopt;
    lists.push_back(shortlist(std::move(all), weights_stay));
    special.push_back({best.value_or(lists.back().front())});
    has_special = has_special || best.has_value();
  }
  const std::vector<size_t> counts = share_combinations(lists);
  for (size_t i = 0; i < lists.size(); ++i) lists[i].resize(counts[i]);
  std::vector<Choice> choices = combine(pieces, lists);
  // It comes on top of the others, which a machine without the feature needs.
  if (has_special) choices.push_back(combine(pieces, special).front());
  return choices;
}

ScheduledLoops apply_piece(const Kernel& piece, size_t number, const Knobs& knobs,
                           const Target& target) {
  const std::string prefix = prefix_of(number);
  const Family* family = nullptr;
  Knobs own;
  for (const auto& [knob, value] : knobs) {
    if (!knob.starts_with(prefix)) continue;
    own.emplace(knob.substr(prefix.size()), value);
    if (const Family* named = find_family(knob.substr(prefix.size()))) family = named;
  }
  ensure(family != nullptr, "each piece has a family");
  return family->apply(piece, own, one_thread_of(target));
}

Stmt apply_plain_piece(const Stage& stage, const Target& target) {
  return close_windows(apply_elementwise({.stages = {stage}}, {}, one_thread_of(target))).body;
}

Stmt share_out(const std::vector<Var>& axes, const Stmt& body) {
  const Var all = Var::axis("tile", product(extents_of(axes)));
  return make_for(all, LoopKind::parallel, substitute(body, point_of(axes, all)));
}

}  // namespace burnish::cpu
