// TensorFlow 1 has no nested graphs. A tensor enters an arm of a branch through a Switch and leaves
// it through a Merge. It enters a loop through an Enter, goes round through Merge, Switch and
// NextIteration, and leaves through an Exit. A node lies in the innermost region that any of its
// inputs lies in, so one walk recovers the tree of regions.
//
// Each region then becomes a function, whose arguments are the tensors from outside that its nodes
// read. No node is copied or moved: a Switch or an Enter stays inside as an identity, and a Merge
// or an Exit turns into an identity of the new node that calls the function.
#include "frontend/tensorflow/control_flow.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "frontend/tensorflow/convert.h"
#include "frontend/tensorflow/walk.h"
#include "support/text.h"

namespace burnish::tensorflow {
namespace {

constexpr int most_arms = 1024;

using RegionId = int;
constexpr RegionId outermost = 0;

// An arm of a branch, or else a loop.
struct Region {
  RegionId parent = outermost;
  int depth = 0;
  std::optional<Endpoint> selector;
  int arm = 0;
  int arm_count = 0;
  std::string frame;

  auto operator<=>(const Region&) const = default;
};

// The nodes of one loop or one branch.
struct Loop {
  Endpoints enters;
  std::vector<NodeId> merges;
  std::vector<NodeId> exits;
  std::optional<NodeId> condition;
};

struct Branch {
  Region any_arm;
  std::vector<std::pair<NodeId, Endpoints>> merges;  // With what each arm gives it.
};

class FlowRestorer {
 public:
  FlowRestorer(Model& model, Function function)
      : model_(model),
        function_(std::move(function)),
        cuts_(function_.arguments.begin(), function_.arguments.end()) {}

  void run() {
    const std::vector<NodeId> needed = nodes_of(model_, function_);
    if (std::ranges::none_of(needed, [&](NodeId id) { return is(id, convert::merge); })) return;
    find_regions();
    for (const NodeId id : needed) note_if_in_loop(id);
    group_merges();
    for (const NodeId id : needed)
      if (is(id, convert::switch_to)) model_.nodes[id].inputs.resize(1);
    // From the inside out, since a new node needs all that any of its results does.
    for (int depth = deepest_; depth > 0; --depth) {
      for (const auto& [region, loop] : loops_)
        if (regions_[region].depth == depth) restore(loop, region);
      for (const auto& [key, branch] : branches_)
        if (branch.any_arm.depth == depth) restore(branch);
    }
    for (const NodeId id : nodes_of(model_, function_))
      if (heads_loop(id))
        throw UserError({.cause = fmt::format("an output lies inside the loop of node {}",
                                              quote(model_.nodes[id].name)),
                         .cure = "name tensors outside it"});
  }

 private:
  bool is(NodeId id, Converter kind) const { return model_.nodes[id].convert == kind; }

  UserError malformed(NodeId id) const {
    const ModelNode& node = model_.nodes[id];
    return damaged_model(fmt::format("{} node {} is no part of a whole branch or loop",
                                     printable(node.op), quote(node.name)));
  }

  Endpoint input_of(NodeId id, size_t position) const {
    if (position >= model_.nodes[id].inputs.size()) throw malformed(id);
    return model_.nodes[id].inputs[position];
  }

  RegionId nested_in(RegionId parent, Region region) {
    region.parent = parent;
    region.depth = regions_[parent].depth + 1;
    check_nesting(region.depth);
    deepest_ = std::max(deepest_, region.depth);
    const auto [entry, is_new] = ids_.try_emplace(region, static_cast<RegionId>(regions_.size()));
    if (is_new) regions_.push_back(std::move(region));
    return entry->second;
  }

  RegionId region_of(Endpoint tensor) {
    const auto home = homes_.find(tensor.node);
    if (home == homes_.end() || cuts_.contains(tensor)) return outermost;
    const auto found = switches_.find(tensor.node);
    if (found == switches_.end() || tensor.output == Endpoint::effect) return home->second;
    Region arm = found->second;
    arm.arm = tensor.output;
    return nested_in(home->second, arm);
  }

  RegionId innermost(const Endpoints& tensors) {
    RegionId found = outermost;
    for (const Endpoint tensor : tensors)
      if (const RegionId region = region_of(tensor); regions_[region].depth > regions_[found].depth)
        found = region;
    return found;
  }

  bool lies_within(Endpoint tensor, RegionId outer) {
    RegionId region = region_of(tensor);
    while (regions_[region].depth > regions_[outer].depth) region = regions_[region].parent;
    return region == outer;
  }

  bool is_way_back(Endpoint tensor) const { return is(tensor.node, convert::next_iteration); }

  bool heads_loop(NodeId id) const {
    return is(id, convert::merge) &&
           std::ranges::any_of(model_.nodes[id].inputs, [&](Endpoint x) { return is_way_back(x); });
  }

  bool ends_branch(NodeId id) const {
    return is(id, convert::merge) && !heads_loop(id) && model_.nodes[id].inputs.size() > 1;
  }

  // A constant lies in a region only by a control input, so all of those count here.
  void find_regions() {
    for (const NodeId id : walk(model_, needs_of(model_, function_), function_.arguments,
                                [&](NodeId node) { return all_inputs_of(model_.nodes[node]); })) {
      const ModelNode& node = model_.nodes[id];
      RegionId home = innermost(all_inputs_of(node));
      if (is(id, convert::enter)) {
        const auto* frame = node.find<std::string>("frame_name");
        home = nested_in(home, {.frame = frame ? *frame : ""});
      } else if (is(id, convert::exit)) {
        home = regions_[home].parent;
      } else if (ends_branch(id)) {
        home = regions_[innermost(node.inputs)].parent;
      } else if (is(id, convert::switch_to)) {
        const Endpoint selector = origin_of(model_, input_of(id, 1), function_.arguments);
        const auto* outputs = node.find<int64_t>("num_outs");
        if (outputs && (*outputs < 1 || *outputs > most_arms)) throw malformed(id);
        if (!is(selector.node, convert::loop_condition))
          switches_[id] = {.selector = selector,
                           .arm_count = outputs ? static_cast<int>(*outputs) : 2};
      }
      homes_[id] = home;
    }
  }

  void note_if_in_loop(NodeId id) {
    if (is(id, convert::enter)) loops_[homes_.at(id)].enters.push_back({id});
    if (is(id, convert::loop_condition)) loops_[homes_.at(id)].condition = id;
    if (is(id, convert::exit)) loops_[region_of(input_of(id, 0))].exits.push_back(id);
    if (heads_loop(id)) loops_[homes_.at(id)].merges.push_back(id);
  }

  // One flag may steer many branches, one after another. Merges that have equally many others
  // before them cannot depend on each other, so those of one flag can share a node.
  void group_merges() {
    const auto edges = [&](NodeId id) {
      Endpoints needs = needs_of(model_, model_.nodes[id]);
      if (is(id, convert::exit)) {
        const Endpoints& enters = loops_.at(region_of(input_of(id, 0))).enters;
        needs.insert(needs.end(), enters.begin(), enters.end());
      }
      return needs;
    };
    std::map<NodeId, int> levels;
    for (const NodeId id : walk(model_, needs_of(model_, function_), function_.arguments, edges)) {
      int level = 0;
      for (const Endpoint need : edges(id)) level = std::max(level, levels[need.node]);
      if (ends_branch(id)) note_merge(id, ++level);
      levels[id] = level;
    }
  }

  void note_merge(NodeId id, int level) {
    const Endpoints& inputs = model_.nodes[id].inputs;
    const Region any_arm = regions_[innermost(inputs)];
    if (!any_arm.selector || any_arm.arm_count != std::ssize(inputs)) throw malformed(id);
    std::map<int, Endpoint> by_arm;
    Endpoints outsiders;  // An optimiser may have left a constant outside its arm.
    for (const Endpoint input : inputs) {
      const Region& region = regions_[region_of(input)];
      if (region.depth < any_arm.depth)
        outsiders.push_back(input);
      else if (region.selector != any_arm.selector || region.arm >= any_arm.arm_count ||
               !by_arm.emplace(region.arm, input).second)
        throw malformed(id);
    }
    if (outsiders.size() > 1) throw malformed(id);
    Endpoints results;
    for (int arm = 0; arm < any_arm.arm_count; ++arm)
      results.push_back(by_arm.contains(arm) ? by_arm.at(arm) : outsiders.at(0));
    Branch& branch = branches_[{any_arm.parent, *any_arm.selector, any_arm.arm_count, level}];
    branch.any_arm = any_arm;
    branch.merges.emplace_back(id, std::move(results));
  }

  // Adds the tensors from outside `region` that `results` need, if `arguments` lack them.
  void capture(const Endpoints& results, RegionId region, Endpoints& arguments) {
    std::set<Endpoint> given(arguments.begin(), arguments.end());
    const auto insiders = [&](const Endpoints& tensors) {
      Endpoints inside;
      for (const Endpoint tensor : tensors) {
        if (given.contains(tensor)) continue;
        if (tensor.output == Endpoint::effect || lies_within(tensor, region))
          inside.push_back(tensor);
        else if (given.insert(tensor).second)
          arguments.push_back(tensor);
      }
      return inside;
    };
    walk(model_, insiders(results), {},
         [&](NodeId id) { return insiders(needs_of(model_, model_.nodes[id])); });
  }

  NodeId add_caller(ModelNode node, RegionId home) {
    const NodeId id = model_.add(std::move(node));
    homes_[id] = home;
    return id;
  }

  void forward(NodeId id, Endpoint source) {
    ModelNode& node = model_.nodes[id];
    node.convert = convert::identity;
    node.inputs = {source};
  }

  void restore(const Branch& branch) {
    std::vector<Function> arms(branch.any_arm.arm_count);
    Endpoints captures;
    Region arm = branch.any_arm;
    for (arm.arm = 0; arm.arm < arm.arm_count; ++arm.arm) {
      Function& function = arms[arm.arm];
      for (const auto& [merge, results] : branch.merges)
        function.results.push_back(results[arm.arm]);
      capture(function.results, nested_in(arm.parent, arm), captures);
    }
    std::vector<FunctionId> functions;
    for (Function& function : arms) {
      function.arguments = captures;
      functions.push_back(model_.add(std::move(function)));
    }
    captures.insert(captures.begin(), *branch.any_arm.selector);
    const ModelNode& first = model_.nodes[branch.merges[0].first];
    const NodeId caller = add_caller({.name = first.name,
                                      .op = first.op,
                                      .convert = convert::choose,
                                      .inputs = captures,
                                      .attributes = {{"branches", functions}}},
                                     branch.any_arm.parent);
    for (int i = 0; i < std::ssize(branch.merges); ++i)
      forward(branch.merges[i].first, {caller, i});
  }

  void restore(const Loop& loop, RegionId region) {
    if (loop.exits.empty()) return;
    if (!loop.condition) throw malformed(loop.exits[0]);
    Endpoints states, firsts, nexts;
    for (const NodeId merge : loop.merges) {
      Endpoint first = input_of(merge, 0), next = input_of(merge, 1);
      if (is_way_back(first)) std::swap(first, next);
      if (!is(first.node, convert::enter)) throw malformed(merge);
      states.push_back({merge});
      firsts.push_back(input_of(first.node, 0));
      nexts.push_back(input_of(next.node, 0));
    }
    Endpoints arguments = states;
    capture({{*loop.condition}}, region, arguments);
    capture(nexts, region, arguments);
    for (Endpoints* tensors : {&firsts, &nexts})
      tensors->insert(tensors->end(), arguments.begin() + std::ssize(states), arguments.end());

    const Attributes functions{{"cond", model_.add(Function{arguments, {{*loop.condition}}})},
                               {"body", model_.add(Function{arguments, nexts})}};
    const ModelNode& named = model_.nodes[*loop.condition];
    const NodeId caller = add_caller({.name = named.name,
                                      .op = named.op,
                                      .convert = convert::loop,
                                      .inputs = firsts,
                                      .attributes = functions},
                                     regions_[region].parent);
    for (const NodeId exit : loop.exits) {
      const auto state = std::ranges::find(states, origin_of(model_, input_of(exit, 0), states));
      if (state == states.end()) throw malformed(exit);
      forward(exit, {caller, static_cast<int>(state - states.begin())});
    }
  }

  Model& model_;
  Function function_;  // A copy, since the model gets more of them.
  std::set<Endpoint> cuts_;
  std::vector<Region> regions_{Region()};
  std::map<Region, RegionId> ids_;
  int deepest_ = 0;
  std::map<NodeId, RegionId> homes_;
  std::map<NodeId, Region> switches_;  // Of branches. Their outputs lie in arms like this one.
  std::map<RegionId, Loop> loops_;
  std::map<std::tuple<RegionId, Endpoint, int, int>, Branch> branches_;
};

}  // namespace

void restore_control_flow(Model& model, const Function& function) {
  FlowRestorer(model, function).run();
}

}  // namespace burnish::tensorflow
