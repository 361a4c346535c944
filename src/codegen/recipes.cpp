#include "codegen/recipes.h"

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <set>

#include "ir/evaluate.h"
#include "ir/print.h"

namespace burnish {
namespace {

std::vector<Buffer> sources_of(const Packing& packing) {
  std::vector<Buffer> sources;
  std::set<Buffer> seen;
  for (const Stage& stage : packing.stages) {
    for (const Load& read : loads_in(values_of(stage.writes)))
      if (seen.insert(read.buffer).second) sources.push_back(read.buffer);
    seen.insert(stage.writes.at(0).buffer);
  }
  return sources;
}

Tensor run(const Kernel& kernel, const std::vector<Recipe>& sources) {
  Memory memory;
  for (size_t i = 0; i < sources.size(); ++i)
    memory.emplace(kernel.inputs[i].buffer, sources[i].make());
  for (const Stage& stage : kernel.stages) {
    const Buffer& buffer = stage.writes.at(0).buffer;
    memory.emplace(buffer, Tensor(buffer.dtype(), {buffer.span().constant()}));
    evaluate(stage, memory);
  }
  return memory.at(kernel.outputs[0]);
}

}  // namespace

Recipes::Recipes(const Kernel& kernel, const std::vector<Packing>& packings,
                 const PlannedKernel& planned)
    : packings_(packings) {
  for (size_t i = 0; i < kernel.inputs.size(); ++i)
    // Copies of a tensor share their elements.
    if (const auto* tensor = std::get_if<Tensor>(&planned.inputs.at(i)))
      known_.emplace(
          kernel.inputs[i].buffer,
          Recipe{fmt::format("{}+{}", fmt::ptr(tensor->bytes().data()), tensor->bytes().size()),
                 [tensor = *tensor] { return tensor; }});
}

const Recipe& Recipes::of(const Buffer& buffer) {
  if (const auto found = known_.find(buffer); found != known_.end()) return found->second;
  const Packing& packing = *std::ranges::find(packings_, buffer, &Packing::packed);
  Kernel kernel{.outputs = {buffer}, .stages = packing.stages};
  std::vector<Recipe> sources;
  std::string from;
  for (const Buffer& source : sources_of(packing)) {
    kernel.inputs.push_back({source, /*is_constant=*/true});
    from += " from " + sources.emplace_back(of(source)).text;
  }
  Recipe recipe{canonical_text(kernel) + from, [kernel, sources] { return run(kernel, sources); }};
  const auto reads_it = [&](const Packing& other) {
    return std::ranges::count(sources_of(other), buffer) > 0;
  };
  if (std::ranges::any_of(packings_, reads_it))
    recipe.make = [made = std::async(std::launch::deferred, recipe.make).share()] {
      return made.get();
    };
  return known_.emplace(buffer, std::move(recipe)).first->second;
}

}  // namespace burnish
