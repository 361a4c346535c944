// Regions of the arena are placed largest first, each in the lowest gap that is free for its whole
// life, at the typical sizes. That placement only fixes which region lies above which. The real
// offsets are expressions that keep this order, so the plan holds at every size.
#include "passes/plan_memory.h"

#include <algorithm>
#include <map>
#include <set>

#include "runtime/abi.h"

namespace burnish {
namespace {

struct Tenant {
  Lifetime life;
  Index bytes;
  std::vector<const Tenant*> neighbours;  // Alive with it.
  std::optional<int64_t> typical_start;
  std::optional<Index> end;

  int64_t typical_bytes() const { return std::max<int64_t>(bytes.typical(), 1); }
};

void find_neighbours(std::vector<Tenant>& tenants) {
  std::vector<Tenant*> alive;
  for (Tenant& born : tenants) {
    std::erase_if(alive, [&](const Tenant* other) { return other->life.last < born.life.first; });
    for (Tenant* other : alive) {
      other->neighbours.push_back(&born);
      born.neighbours.push_back(other);
    }
    alive.push_back(&born);
  }
}

int64_t lowest_gap(const Tenant& tenant) {
  std::vector<const Tenant*> placed = tenant.neighbours;
  std::erase_if(placed, [](const Tenant* other) { return !other->typical_start; });
  std::ranges::sort(placed, {}, &Tenant::typical_start);
  int64_t start = 0;
  for (const Tenant* other : placed) {
    if (start + tenant.typical_bytes() <= *other->typical_start) break;
    start = std::max(start, *other->typical_start + other->typical_bytes());
  }
  return start;
}

void place_in_arena(std::vector<Tenant> tenants, HostProgram& host) {
  find_neighbours(tenants);
  std::vector<Tenant*> order;
  for (Tenant& tenant : tenants) order.push_back(&tenant);
  std::ranges::stable_sort(order, std::greater{}, &Tenant::typical_bytes);
  for (Tenant* tenant : order) tenant->typical_start = lowest_gap(*tenant);

  // Naming each symbolic offset keeps the expressions that build on it small, and most recur.
  std::map<Index, Var, IndexOrder> names;
  const auto named = [&](const Index& offset) -> Index {
    if (offset.is_constant() || offset.as_var()) return offset;
    const auto [entry, is_new] =
        names.try_emplace(offset, Var::unknown("offset", {.low = 0}, offset.typical()));
    if (is_new) host.offsets.emplace_back(entry->second, offset);
    return entry->second;
  };
  const auto highest = [&](const std::set<Index, IndexOrder>& ends) {
    Index top = 0;
    for (const Index& end : ends) top = named(max(top, end));
    return top;
  };
  std::set<Index, IndexOrder> all_ends;
  std::ranges::stable_sort(order, {}, &Tenant::typical_start);
  for (Tenant* tenant : order) {
    std::set<Index, IndexOrder> ends_below;
    for (const Tenant* other : tenant->neighbours)
      if (other->end) ends_below.insert(*other->end);
    const Index start = highest(ends_below);
    tenant->end = start + tenant->bytes;
    all_ends.insert(*tenant->end);
    host.regions.push_back({tenant->life.buffer, start});
  }
  host.arena_bytes = highest(all_ends);
}

void place_in_slots(const std::vector<Lifetime>& lifetimes, HostProgram& host) {
  std::vector<size_t> busy_until;
  for (const Lifetime& life : lifetimes) {
    auto slot = std::ranges::find_if(busy_until, [&](size_t last) { return last < life.first; });
    if (slot == busy_until.end()) slot = busy_until.insert(slot, 0);
    *slot = life.last;
    host.regions.push_back({life.buffer, 0, static_cast<int>(slot - busy_until.begin())});
  }
  host.slot_count = static_cast<int>(busy_until.size());
}

}  // namespace

void plan_memory(const std::vector<Lifetime>& lifetimes, HostProgram& host) {
  std::vector<Tenant> early;
  std::vector<Lifetime> late;
  for (const Lifetime& life : lifetimes) {
    // A size may be negative in a run that is going to be refused.
    const Index bytes = round_up(max(life.buffer.shape()[0], 0), abi::alignment_bytes);
    if (!life.is_in_slot)
      early.push_back({life, bytes});
    else
      late.push_back(life);
  }
  place_in_arena(std::move(early), host);
  place_in_slots(late, host);
}

}  // namespace burnish
