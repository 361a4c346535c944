// The host program is written once through, with a clock that ticks at every action. A region lives
// from its first mention to its last, and whatever a loop reads or keeps is mentioned again at the
// loop's end, so one flat timeline serves the memory plan however deep the graphs nest.
#include "passes/sequence.h"

#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <utility>

#include "ir/print.h"
#include "ops/branch.h"
#include "ops/loop.h"
#include "ops/measure.h"
#include "passes/chain.h"
#include "passes/plan_memory.h"

namespace burnish {
namespace {

// A dense tensor in memory.
struct Stored {
  Address address;
  TensorType type;

  Index bytes() const { return type.size() * size_bytes(type.dtype); }
};

using Storeds = std::vector<Stored>;

// Each dimension of `variable` that is one of `symbols` takes the size that `given` has there.
void bind_dimensions(const Shape& variable, const Shape& given, const std::set<Var>& symbols,
                     host::Assign& assign) {
  for (size_t axis = 0; axis < variable.size(); ++axis)
    if (const std::optional<Var> symbol = variable[axis].as_var();
        symbol && symbols.contains(*symbol))
      assign.values.emplace_back(*symbol, given[axis]);
}

class Sequencer {
 public:
  Sequencer(const Target& target, const Prepare& prepare) : target_(target), prepare_(prepare) {}

  Plan run(const PlacedGraph& placed) && {
    HostProgram& host = plan_.host;
    host.symbols = placed.graph.symbols();
    Scope scope{placed};
    for (const auto& [name, value] : placed.graph.inputs())
      scope.homes.emplace(value,
                          Address{host.inputs.emplace_back(port(placed.graph, name, value)), 0});
    for (const auto& [name, value] : placed.graph.outputs())
      if (const Buffer& output = host.outputs.emplace_back(port(placed.graph, name, value));
          !host.is_delivered(output))
        scope.homes.emplace(value, Address{output, 0});

    actions_ = &host.body;
    const Storeds outputs = add_graph(scope);
    for (int i = 0; i < std::ssize(outputs); ++i)
      if (host.is_delivered(host.outputs[i])) add(host::Deliver{i, use(outputs[i].address)});
    plan_memory(lifetimes_, host);
    return std::move(plan_);
  }

 private:
  // One graph, while its actions are written.
  struct Scope {
    const PlacedGraph& placed;
    std::map<ValueId, Address> homes;
    std::set<Var> bound;
    std::list<Requirement> unchecked;
  };

  static Buffer port(const Graph& graph, const std::string& name, ValueId value) {
    return {name, graph.type(value).dtype, graph.type(value).shape};
  }

  Storeds add_graph(Scope& scope) {
    const Graph& graph = scope.placed.graph;
    scope.bound.insert(graph.symbols().begin(), graph.symbols().end());
    scope.unchecked.assign(graph.requirements().begin(), graph.requirements().end());
    check_what_is_known(scope);
    const auto is_known = [&](const Index& size) { return is_planned_ahead(size); };
    for (const FusedKernel& fused : chain(scope.placed, fuse(scope.placed), target_, is_known)) {
      if (!fused.control) {
        add_kernel(scope, fused);
        continue;
      }
      add_control(scope, fused);
      for (const Var& symbol : fused.control->op->binds()) scope.bound.insert(symbol);
      check_what_is_known(scope);
    }
    Storeds outputs;
    for (const Port& output : graph.outputs())
      outputs.push_back({find(scope, {output.value, 0}), graph.type(output.value)});
    return outputs;
  }

  Storeds add_subgraph(const Graph& graph, const Storeds& inputs) {
    const PlacedGraph placed = prepare_(graph);
    Scope scope{placed};
    for (size_t i = 0; i < inputs.size(); ++i)
      scope.homes.emplace(placed.graph.inputs().at(i).value, inputs[i].address);
    return add_graph(scope);
  }

  void check_what_is_known(Scope& scope) {
    const bool is_at_entry = actions_ == &plan_.host.body && actions_->empty();
    scope.unchecked.remove_if([&](const Requirement& requirement) {
      bool is_known = true;
      for_each_var(requirement.condition,
                   [&](const Var& var) { is_known = is_known && scope.bound.contains(var); });
      if (is_known && is_at_entry)
        plan_.host.entry_checks.push_back(number(requirement));
      else if (is_known)
        add(host::Check{number(requirement)});
      return is_known;
    });
  }

  int number(const Requirement& requirement) {
    plan_.host.requirements.push_back(requirement);
    return static_cast<int>(plan_.host.requirements.size()) - 1;
  }

  void add_kernel(Scope& scope, const FusedKernel& fused) {
    PlannedKernel planned{.name = fused.name,
                          .description = fused.description,
                          .kernel = fused.kernel,
                          .group = fused.group};
    for (const ValuePlace& place : fused.inputs) {
      if (const Tensor* tensor = scope.placed.graph.constant(place.owner))
        planned.inputs.emplace_back(*tensor);
      else
        planned.inputs.emplace_back(find(scope, place));
    }
    if (fused.conversion) add_conversion(*fused.conversion, planned);
    for (const ValuePlace& place : fused.outputs) {
      const bool is_first_write = !scope.homes.contains(place.owner);
      planned.outputs.push_back(find(scope, place));
      if (is_first_write)
        reserve(planned.outputs.back(), scope.placed.placements[place.owner].frame_bytes);
    }
    add_step(std::move(planned));
  }

  void add_conversion(const Conversion& conversion, PlannedKernel& reader) {
    const Address copy{add_region(conversion.kernel.outputs[0].span_bytes()), 0};
    add_step({.name = reader.name,
              .description = conversion.description,
              .kernel = conversion.kernel,
              .inputs = {std::exchange(reader.inputs[conversion.input], copy)},
              .outputs = {copy},
              .group = reader.group,
              .is_conversion = true});
  }

  void add_step(PlannedKernel planned) {
    if (std::ranges::all_of(planned.kernel.outputs,
                            [](const Buffer& output) { return output.span() == 0; }))
      return;
    for (const auto& input : planned.inputs)
      if (const auto* address = std::get_if<Address>(&input)) use(*address);
    for (const Address& output : planned.outputs) use(output);
    add(host::Run{static_cast<int>(plan_.kernels.size())});
    plan_.kernels.push_back(std::move(planned));
  }

  void add_control(Scope& scope, const FusedKernel& fused) {
    const Node& node = *fused.control;
    const auto stored = [&](const std::vector<ValueId>& values) {
      Storeds all;
      for (const ValueId value : values)
        all.push_back({use(find(scope, {value, 0})), scope.placed.graph.type(value)});
      return all;
    };
    const Storeds inputs = stored(node.inputs), outputs = stored(node.outputs);
    if (const auto* measure = node.as<ops::Measure>())
      add_measure(node, *measure, inputs[0]);
    else if (const auto* branch = node.as<ops::Branch>())
      add_branch(node, *branch, inputs, outputs);
    else
      add_loop(node, *node.as<ops::Loop>(), inputs, outputs);
    stored(node.inputs);
    stored(node.outputs);
    ++clock_;
  }

  void add_measure(const Node& node, const ops::Measure& measure, const Stored& input) {
    const Var raw = Var::unknown("raw", {}, 0);
    const auto [low, high] = measure.symbol.bounds();
    add(host::Read{raw, input.address, DType::i64});
    add(host::Check{number({is_less(low - 1, raw) && is_less(raw, high + 1),
                            fmt::format("node '{}': {} must be from {} to {}", node.origin,
                                        measure.meaning, low, high)})});
    add(host::Assign{{{measure.symbol, raw}}});
  }

  void add_branch(const Node& node, const ops::Branch& op, const Storeds& inputs,
                  const Storeds& outputs) {
    const Var flag = Var::unknown("flag", {0, 1}, 1);
    add(host::Read{flag, inputs[0].address, DType::boolean});
    auto captures = inputs.begin() + 1;
    const auto arm = [&](const Graph& graph) {
      return record([&] {
        const auto end = captures + std::ssize(graph.inputs());
        const Storeds results = add_subgraph(graph, {std::exchange(captures, end), end});
        assign(node, outputs, results, {op.symbols.begin(), op.symbols.end()});
      });
    };
    ++open_branches_;
    add(host::Branch{is_equal(flag, 1), arm(*op.then), arm(*op.otherwise)});
    --open_branches_;
  }

  // The states live where the loop's results will be.
  void add_loop(const Node& node, const ops::Loop& op, const Storeds& inputs,
                const Storeds& outputs) {
    const Graph& body = *op.body;
    Storeds states, arguments = inputs;
    std::set<Var> changing;
    host::Assign last_sizes;
    for (size_t i = 0; i < op.state_count; ++i) {
      states.push_back(arguments[i] = {outputs[i].address, body.type(body.inputs()[i].value)});
      bind_dimensions(outputs[i].type.shape, states[i].type.shape,
                      {op.symbols.begin(), op.symbols.end()}, last_sizes);
    }
    for (const auto& [result, size] : last_sizes.values) changing.insert(size.as_var().value());
    for (const Stored& stack : std::span(outputs).subspan(op.state_count))
      reserve(stack.address, stack.bytes());

    const Var counter = Var::unknown("counter", {.low = 0}, 0),
              flag = Var::unknown("flag", {0, 1}, 1);
    const auto set_states = [&](const Storeds& values, const Index& count) {
      assign(node, states, values, changing);
      add(host::Assign{{{counter, count}}});
      if (op.control.stops_early) add(host::Read{flag, states[0].address, DType::boolean});
    };
    set_states(inputs, 0);
    host::Actions iteration = record([&] {
      add(host::Assign{{{op.control.iteration, counter}}});
      const Storeds results = add_subgraph(body, arguments);
      for (size_t i = op.state_count; i < results.size(); ++i)
        copy(node, results[i], {outputs[i].address.buffer, counter * results[i].bytes()});
      set_states(results, counter + 1);
    });
    add(host::While{is_less(counter, op.control.count) &&
                        (op.control.stops_early ? is_equal(flag, 1) : boolean(true)),
                    std::move(iteration)});
    add(std::move(last_sizes));
  }

  void assign(const Node& node, const Storeds& variables, const Storeds& values,
              const std::set<Var>& symbols) {
    host::Assign sizes;
    for (size_t i = 0; i < variables.size(); ++i) {
      reserve(variables[i].address, values[i].bytes());
      copy(node, values[i], variables[i].address);
      bind_dimensions(variables[i].type.shape, values[i].type.shape, symbols, sizes);
    }
    add(std::move(sizes));
  }

  void copy(const Node& node, const Stored& from, const Address& to) {
    const Var i = Var::axis("i", from.type.size());
    const Buffer x("x", from.type.dtype, {i.extent()}), y("y", from.type.dtype, {i.extent()});
    add_step({node.origin,
              "copy " + to_string(i.extent()),
              {{{x}}, {y}, {{{i}, {{y, {i}, load(x, {i})}}}}},
              {from.address},
              {to}});
  }

  // The address of a value, which gets a region if it has no home yet.
  Address find(Scope& scope, const ValuePlace& place) {
    if (!scope.homes.contains(place.owner))
      scope.homes.emplace(place.owner,
                          Address{add_region(scope.placed.placements[place.owner].frame_bytes), 0});
    const Address& home = scope.homes.at(place.owner);
    return {home.buffer, home.offset_bytes + place.offset_bytes};
  }

  Buffer add_region(const Index& bytes) {
    Buffer region(fmt::format("region{}", lifetimes_.size()), DType::u8, {bytes});
    regions_.emplace(region, lifetimes_.size());
    lifetimes_.push_back({region, clock_, clock_, !is_planned_ahead(bytes)});
    return region;
  }

  // A branch may be there to keep a run away from sizes that it cannot afford.
  bool is_planned_ahead(const Index& size) const {
    return plan_.host.is_known_at_entry(size) && (open_branches_ == 0 || size.is_constant());
  }

  Address use(const Address& address) {
    if (const auto found = regions_.find(address.buffer); found != regions_.end())
      lifetimes_[found->second].last = clock_;
    return address;
  }

  void reserve(const Address& address, const Index& bytes) {
    if (const auto found = regions_.find(address.buffer);
        found != regions_.end() && lifetimes_[found->second].is_in_slot)
      actions_->push_back({host::Reserve{address.buffer, max(bytes, 0)}});
  }

  template <class Action>
  void add(Action action) {
    actions_->push_back({std::move(action)});
    ++clock_;
  }

  // The actions that `write` adds.
  template <class Write>
  host::Actions record(const Write& write) {
    host::Actions actions;
    host::Actions* outer = std::exchange(actions_, &actions);
    write();
    actions_ = outer;
    return actions;
  }

  const Target& target_;
  const Prepare& prepare_;
  Plan plan_;
  host::Actions* actions_ = nullptr;
  size_t clock_ = 0;
  int open_branches_ = 0;
  std::vector<Lifetime> lifetimes_;
  std::map<Buffer, size_t> regions_;
};

}  // namespace

Plan sequence(const PlacedGraph& placed, const Target& target, const Prepare& prepare) {
  return Sequencer(target, prepare).run(placed);
}

}  // namespace burnish
