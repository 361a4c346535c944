#include "ops/defined.h"

#include <algorithm>

#include "ir/print.h"
#include "support/hash.h"

namespace burnish::ops {

Defined::Defined(Definition definition, Substitution sizes)
    : definition_(std::move(definition)), sizes_(std::move(sizes)) {
  if (!own_schedule() && is_pointwise())
    pattern_ = Pattern::elementwise;
  else if (!definition_.kernel.inputs.empty() && (own_schedule() || reads_again()))
    pattern_ = Pattern::reuse;
  else
    pattern_ = Pattern::reduction;
}

// Passes may rearrange the inputs of such an operator, so it must not know where it is.
bool Defined::is_pointwise() const {
  const Write& write = stage().writes[0];
  // Fusion bounds the depth of an expression by counting operators.
  constexpr int most_nodes = 40;
  int nodes = 0;
  bool holds = !definition_.kernel.inputs.empty();
  for_each_node({write.value}, [&](const Expr& x) {
    ++nodes;
    if (const auto* read = x.as<Load>())
      holds = holds && read->indices == write.indices &&
              substitute(read->buffer.shape(), sizes_) == substitute(write.buffer.shape(), sizes_);
    else
      holds = holds && (x.as<Apply>() || x.as<Constant>());
  });
  return holds && nodes <= most_nodes;
}

// Whether it reads the elements of every input several times over.
bool Defined::reads_again() const {
  const auto count = [&](const Shape& shape) {
    return static_cast<double>(product(substitute(shape, sizes_)).typical());
  };
  const std::shared_ptr<const Reduction> reduction = reduction_of(stage().writes);
  const double terms = reduction ? count(extents_of(reduction->axes)) : 1;
  const std::vector<Load> loads = loads_in({value()});
  return std::ranges::all_of(definition_.kernel.inputs, [&](const Parameter& input) {
    const auto places = static_cast<double>(std::ranges::count(loads, input.buffer, &Load::buffer));
    return places * terms * count(extents_of(stage().axes)) > 2 * count(input.buffer.shape());
  });
}

std::string Defined::attributes() const {
  const Shape symbols = to_indices(symbols_of(definition_.kernel));
  return hash_hex(canonical_text(definition_.kernel) + to_string(substitute(symbols, sizes_)));
}

std::vector<TensorType> Defined::infer(std::span<const TensorType> in, Requirements& needs) const {
  if (pattern_ == Pattern::elementwise) return {{value().dtype(), in[0].shape}};
  for (const auto& [condition, message] : definition_.requirements)
    needs.need(substitute(condition, sizes_), message);
  return {{value().dtype(), substitute(extents_of(stage().axes), sizes_)}};
}

Exprs Defined::compute(const Indices& at, std::span<const Operand> in) const {
  Substitution places = sizes_;
  for (size_t i = 0; i < at.size(); ++i) places.emplace(stage().axes[i], at[i]);
  // The variables that it binds itself are made anew, with the graph's sizes.
  std::map<Var, Var> renewed;
  const auto renew = [&](const Var& var) {
    const Var fresh = Var::axis(var.name(), substitute(var.extent(), sizes_));
    if (renewed.emplace(var, fresh).second) places.emplace(var, fresh);
  };
  for_each_node({value()}, [&](const Expr& x) {
    if (const auto* found = x.as<Lookup>()) renew(found->var);
    if (const auto* total = x.as<Reduced>()) std::ranges::for_each(total->reduction->axes, renew);
  });

  const std::vector<Parameter>& inputs = definition_.kernel.inputs;
  // Each is asked for once, since an operand may compute it on the spot.
  std::vector<std::pair<Load, Expr>> elements;
  const auto element = [&](const Buffer& buffer, const Indices& place) {
    for (const auto& [read, known] : elements)
      if (read.buffer == buffer && read.indices == place) return known;
    const Operand& operand =
        in[std::ranges::find(inputs, buffer, &Parameter::buffer) - inputs.begin()];
    // A pass may have widened a half.
    return elements.emplace_back(Load{buffer, place}, cast(buffer.dtype(), operand(place))).second;
  };
  // Where a test or a lookup folds away, what it leaves is offered again.
  const auto restate = [&](const Expr& x) -> std::optional<Expr> {
    if (const auto* read = x.as<Load>();
        read && std::ranges::count(inputs, read->buffer, &Parameter::buffer) > 0)
      return element(read->buffer, pattern_ == Pattern::elementwise ? at : read->indices);
    if (const auto* found = x.as<Lookup>(); found && renewed.contains(found->var))
      return lookup(renewed.at(found->var), found->position, found->body);
    const auto* total = x.as<Reduced>();
    if (!total || !renewed.contains(total->reduction->axes[0])) return std::nullopt;
    Reduction reduction = *total->reduction;
    for (Var& axis : reduction.axes) axis = renewed.at(axis);
    // A user's schedule counts on every loop.
    if (!own_schedule())
      std::erase_if(reduction.axes, [](const Var& axis) { return axis.extent() == 1; });
    if (reduction.axes.empty()) return reduction.sources[total->component];
    return reduced(std::make_shared<const Reduction>(std::move(reduction)), total->component);
  };
  return {Rewriter(places, restate)(value())};
}

}  // namespace burnish::ops
