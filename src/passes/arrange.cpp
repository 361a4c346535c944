#include "passes/arrange.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "passes/chain.h"

namespace burnish {
namespace {

constexpr std::string_view letters = "nwl";  // In the order of Channels.

// Frames, by their owners, and which of them must lie alike.
class Frames {
 public:
  Frames(const PlacedGraph& placed, const Target& target)
      : leaders_(placed.graph.value_count()), may_be_wide_(leaders_.size(), true) {
    std::iota(leaders_.begin(), leaders_.end(), 0);
    for (const Placement& placement : placed.placements) {
      const TensorType& frame = placed.graph.type(placement.owner);
      const int64_t lanes = target.lanes(DType::f32);
      // With one block, or one place in each, every arrangement is the same.
      has_choice_.push_back(placement.layout.blocking && always_at_most(lanes + 1, frame.dim(1)) &&
                            frame.size() != frame.dim(0) * frame.dim(1));
      if (has_choice_.back() && mod(placement.origin[1], 2 * lanes) != 0)
        may_be_wide_[placement.owner] = false;
    }
  }

  bool has_choice(ValueId value) const { return has_choice_[value]; }
  bool may_be_wide(ValueId owner) const { return may_be_wide_[owner]; }

  ValueId leader(ValueId owner) {
    while (leaders_[owner] != owner) owner = leaders_[owner] = leaders_[leaders_[owner]];
    return owner;
  }

  void tie(ValueId a, ValueId b) { leaders_[leader(a)] = leader(b); }

 private:
  std::vector<ValueId> leaders_;
  std::vector<bool> may_be_wide_;
  std::vector<bool> has_choice_;
};

// The contacts name the owners of frames, as the sites are not numbered yet.
std::vector<Sites::Contact> tie_frames(const PlacedGraph& placed, const Target& target,
                                       Frames& frames) {
  const std::vector<Group> groups = fuse(placed);
  std::vector<Sites::Contact> contacts;
  for (const Group& group : groups) contacts.push_back({group.nodes[0]->outputs[0]});
  for (const FusedKernel& kernel :
       chain(placed, groups, target, [](const Index&) { return true; })) {
    const Node& first = *groups[kernel.group].nodes[0];
    Sites::Contact& contact = contacts[kernel.group];
    if (first.op->pattern() == Pattern::reuse && frames.has_choice(first.inputs[0]))
      contact.source = placed.placements[first.inputs[0]].owner;
    for (const auto* places : {&kernel.outputs, &kernel.inputs}) {
      for (const ValuePlace& place : *places) {
        if (!frames.has_choice(place.owner)) continue;
        if (places == &kernel.inputs && place.owner == contact.source) continue;
        frames.tie(place.owner, contact.result.value_or(place.owner));
        contact.result = place.owner;
      }
    }
  }
  return contacts;
}

bool is_option(const Sites::Site& site, Channels channels) {
  return std::ranges::count(site.options, channels) > 0;
}

}  // namespace

Sites find_sites(const PlacedGraph& placed, const Target& target) {
  const auto is_control = [](const Node& node) { return node.op->pattern() == Pattern::control; };
  // What the host of a simulator does is not timed.
  if (target.vta || std::ranges::any_of(placed.graph.nodes(), is_control)) return {};

  Frames frames(placed, target);
  Sites found{.contacts = tie_frames(placed, target, frames)};
  std::map<ValueId, int> numbers;  // By leader.
  for (Sites::Contact& contact : found.contacts)
    for (std::optional<int>* site : {&contact.source, &contact.result})
      if (*site) *site = numbers.try_emplace(frames.leader(**site), numbers.size()).first->second;

  found.sites.assign(numbers.size(), {.options = {arrangements.begin(), arrangements.end()}});
  for (ValueId value = 0; value < placed.graph.value_count(); ++value) {
    const auto number = numbers.find(frames.leader(value));
    if (number == numbers.end()) continue;
    Sites::Site& site = found.sites[number->second];
    site.owners.push_back(value);
    if (!frames.may_be_wide(value)) std::erase(site.options, Channels::wide);
  }
  return found;
}

Layouts uniform_layouts(const Sites& sites, Channels stored, Channels read) {
  Layouts layouts;
  for (const Sites::Site& site : sites.sites)
    layouts.sites.push_back(is_option(site, stored) ? stored : Channels::narrow);
  for (const Sites::Contact& contact : sites.contacts)
    layouts.reads.push_back(contact.source ? read : Channels::narrow);
  return layouts;
}

std::string to_string(const Layouts& layouts) {
  const auto spell = [](const std::vector<Channels>& all) {
    std::string text;
    for (const Channels channels : all) text += letters[static_cast<size_t>(channels)];
    return text;
  };
  return spell(layouts.sites) + "/" + spell(layouts.reads);
}

std::optional<Layouts> parse_layouts(std::string_view text, const Sites& sites) {
  const size_t slash = sites.sites.size();
  if (text.size() != slash + 1 + sites.contacts.size() || text[slash] != '/') return std::nullopt;
  Layouts layouts;
  for (size_t i = 0; i < text.size(); ++i) {
    if (i == slash) continue;
    const size_t number = letters.find(text[i]);
    if (number == std::string_view::npos) return std::nullopt;
    if (i < slash && !is_option(sites.sites[i], arrangements[number])) return std::nullopt;
    (i < slash ? layouts.sites : layouts.reads).push_back(arrangements[number]);
  }
  return layouts;
}

PlacedGraph arrange(PlacedGraph placed, const Sites& sites, const Layouts& layouts,
                    const Target& target) {
  const Graph& graph = placed.graph;
  std::map<ValueId, Channels> by_owner;
  for (size_t i = 0; i < sites.sites.size(); ++i)
    for (const ValueId owner : sites.sites[i].owners) by_owner.emplace(owner, layouts.sites[i]);
  for (Placement& placement : placed.placements)
    if (const auto found = by_owner.find(placement.owner); found != by_owner.end())
      placement.lay_out(graph.type(placement.owner), found->second, target);

  for (size_t i = 0; i < sites.contacts.size(); ++i) {
    const auto& [reader, source, result] = sites.contacts[i];
    if (source && layouts.reads[i] != layouts.sites[*source])
      placed.conversions.emplace(
          reader,
          blocked_layout(graph.type(graph.producer(reader)->inputs[0]), layouts.reads[i], target));
  }
  return placed;
}

}  // namespace burnish
