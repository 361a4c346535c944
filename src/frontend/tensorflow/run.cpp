#include "frontend/tensorflow/run.h"

#include <fmt/format.h>

#include "frontend/tensorflow/call.h"
#include "frontend/tensorflow/walk.h"
#include "support/text.h"

namespace burnish::tensorflow {
namespace {

class Scope {
 public:
  Scope(const Site& site, const Function& function, const Items& arguments)
      : site_(site), model_(site.conversion.model) {
    for (size_t i = 0; i < arguments.size(); ++i)
      items_.emplace(function.arguments[i], arguments[i]);
  }

  void note_reads(const Endpoints& tensors) {
    for (const auto [node, output] : tensors) wanted_[node].insert(output);
  }

  void convert(NodeId id) {
    const ModelNode& node = model_.nodes[id];
    site_.conversion.steps.count_step();
    site_.conversion.lacks_operator = !node.convert;
    if (!node.convert) throw unsupported("the operator");
    Items inputs;
    for (const Endpoint input : node.inputs) inputs.push_back(find(input));
    site_.graph.set_origin(node.name);
    Call call(node, std::move(inputs), std::move(wanted_[id]), site_);
    const Items outputs = node.convert(call);
    call.check_all_read();
    for (int i = 0; i < std::ssize(outputs); ++i) items_.emplace(Endpoint{id, i}, outputs[i]);
  }

  const Item& find(Endpoint tensor) const {
    if (const auto found = items_.find(tensor); found != items_.end()) return found->second;
    const ModelNode& node = model_.nodes[tensor.node];
    throw unsupported(fmt::format("output {} of {} node {}", tensor.output, printable(node.op),
                                  quote(node.name)));
  }

 private:
  Site site_;
  const Model& model_;
  std::map<Endpoint, Item> items_;
  std::map<NodeId, std::set<int>> wanted_;
};

}  // namespace

Items run(const Site& site, const Function& function, const Items& arguments,
          const std::optional<std::set<int>>& wanted) {
  const Model& model = site.conversion.model;
  check_nesting(site.depth);
  if (arguments.size() != function.arguments.size())
    throw invalid(fmt::format("it gives {} to a function that takes {}",
                              count_of(std::ssize(arguments), "input"), function.arguments.size()));
  const auto is_wanted = [&](int result) { return !wanted || wanted->contains(result); };
  Function part{.arguments = function.arguments, .after = function.after};
  for (int i = 0; i < std::ssize(function.results); ++i)
    if (is_wanted(i)) part.results.push_back(function.results[i]);

  Scope scope({site.conversion, site.graph, site.known, site.depth + 1}, function, arguments);
  const std::vector<NodeId> order = nodes_of(model, part);
  scope.note_reads(part.results);
  for (const NodeId id : order) scope.note_reads(model.nodes[id].inputs);
  for (const NodeId id : order)
    at_place(fmt::format("{} node {}", printable(model.nodes[id].op), quote(model.nodes[id].name)),
             [&] { scope.convert(id); });

  Items results;
  for (int i = 0; i < std::ssize(function.results); ++i)
    results.push_back(is_wanted(i) ? scope.find(function.results[i]) : Item());
  return results;
}

}  // namespace burnish::tensorflow
