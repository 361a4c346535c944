#include "ir/kernel.h"

#include <algorithm>

#include "support/error.h"

namespace burnish {
namespace {

int64_t count_points(const std::vector<Var>& axes) {
  int64_t points = 1;
  for (const Var& axis : axes) points *= std::max<int64_t>(axis.extent().typical(), 0);
  return points;
}

int64_t count_operations(const Exprs& values) {
  int64_t count = 0;
  for_each_node(values, [&](const Expr& x) {
    // An instruction that reads a narrow number widens it too.
    if (const auto* apply = x.as<Apply>(); apply && !as_widened_load(x))
      count += apply->fn == Fn::fma ? 2 : 1;
  });
  return count;
}

// Those that only keep a read of narrow numbers inside its tensor. A transfer's padding does that.
int64_t count_edge_tests(const Exprs& values) {
  int64_t count = 0;
  for_each_node(values, [&](const Expr& x) {
    const auto* apply = x.as<Apply>();
    if (apply && apply->fn == Fn::guard && as_widened_load(apply->arguments[1]))
      count += 1 + count_operations({apply->arguments[0]});
  });
  return count;
}

}  // namespace

bool is_constant(const Kernel& kernel, const Buffer& buffer) {
  const auto input = std::ranges::find(kernel.inputs, buffer, &Parameter::buffer);
  return input != kernel.inputs.end() && input->is_constant;
}

Exprs values_of(const Writes& writes) {
  Exprs values;
  for (const Write& write : writes) values.push_back(write.value);
  return values;
}

Writes rewrite(const Writes& writes, Rewriter& rewriter) {
  Writes result;
  for (const Write& write : writes) {
    const Expr condition = rewriter(write.condition);
    if (as_boolean(condition).value_or(true))
      result.push_back({write.buffer, rewriter(write.indices), rewriter(write.value), condition});
  }
  return result;
}

std::shared_ptr<const Reduction> reduction_of(const Writes& writes) {
  std::shared_ptr<const Reduction> found;
  for_each_node(values_of(writes), [&](const Expr& x) {
    const auto* total = x.as<Reduced>();
    if (!total) return;
    ensure(!found || found == total->reduction, "a stage has at most one reduction");
    found = total->reduction;
  });
  return found;
}

std::vector<Stage> halo_stages(const Buffer& buffer) {
  if (!buffer.layout().halo) return {};
  const Halo& halo = *buffer.layout().halo;
  std::vector<Stage> stages;
  // Each slab spans the elements along the axes before its own, and the halo too along those after.
  for (size_t slab = 0; slab < buffer.shape().size(); ++slab) {
    for (const bool before : {true, false}) {
      Shape extents = buffer.shape();
      Indices origin(extents.size());
      extents[slab] = before ? halo.before[slab] : halo.after[slab];
      origin[slab] = before ? Index(-halo.before[slab]) : buffer.shape()[slab];
      if (extents[slab] == 0) continue;
      for (size_t axis = slab + 1; axis < extents.size(); ++axis) {
        extents[axis] = extents[axis] + halo.before[axis] + halo.after[axis];
        origin[axis] = -halo.before[axis];
      }
      const std::vector<Var> axes = make_axes(extents);
      for (size_t axis = 0; axis < axes.size(); ++axis) origin[axis] = origin[axis] + axes[axis];
      stages.push_back({axes, {{buffer, origin, constant(buffer.dtype(), halo.fill)}}});
    }
  }
  return stages;
}

std::vector<Var> symbols_of(const Kernel& kernel) {
  std::vector<Var> symbols;
  const auto scan = [&](const Indices& indices) {
    for (const Index& index : indices)
      for_each_var(index, [&](const Var& var) {
        if (!var.atom()->extent && std::ranges::count(symbols, var) == 0) symbols.push_back(var);
      });
  };
  const auto scan_axes = [&](const std::vector<Var>& axes) {
    for (const Var& axis : axes) scan({axis.extent()});
  };
  const auto scan_access = [&](const Buffer& buffer, const Indices& indices) {
    scan(buffer.shape());
    scan(buffer.layout().strides);
    scan(indices);
  };
  for (const Stage& stage : kernel.stages) {
    scan_axes(stage.axes);
    for (const Write& write : stage.writes) {
      scan_access(write.buffer, write.indices);
      for_each_node({write.value, write.condition}, [&](const Expr& x) {
        if (const auto* value = x.as<IndexValue>()) scan({value->index});
        if (const auto* read = x.as<Load>()) scan_access(read->buffer, read->indices);
        if (const auto* found = x.as<Lookup>()) scan_axes({found->var});
        if (const auto* total = x.as<Reduced>()) scan_axes(total->reduction->axes);
      });
    }
  }
  if (kernel.loops) {
    for (const Parameter& input : kernel.inputs) scan_access(input.buffer, {});
    for (const Buffer& output : kernel.outputs) scan_access(output, {});
  }
  return symbols;
}

bool rounds_inexact_sums(const Kernel& kernel) {
  bool sums = false, rounds = false;
  for (const Stage& stage : kernel.stages)
    for_each_node(values_of(stage.writes), [&](const Expr& x) {
      if (const auto* total = x.as<Reduced>())
        sums = sums || (is_float(x.dtype()) && total->reduction->reducer == Reducer::sum);
      if (const auto* apply = x.as<Apply>())
        rounds =
            rounds || apply->fn == Fn::round || (apply->fn == Fn::cast && x.dtype() == DType::bf16);
      if (const auto* known = x.as<Constant>(); known && x.dtype() == DType::f32)
        rounds = rounds || known->value.real == float32_rounder;
    });
  return sums && rounds;
}

int64_t count_flops(const Kernel& kernel) {
  int64_t flops = 0;
  for (const Stage& stage : kernel.stages) {
    int64_t each = count_operations(values_of(stage.writes));
    if (const auto reduction = reduction_of(stage.writes)) {
      const int64_t inside = count_operations(reduction->sources);
      each += (inside + 1 - count_edge_tests(reduction->sources)) * count_points(reduction->axes) -
              inside;
    }
    flops += each * count_points(stage.axes);
  }
  return flops;
}

Writes writes_with(const Writes& writes, const Substitution& places, const Exprs& totals) {
  Rewriter rewriter(places, [&](const Expr& x) -> std::optional<Expr> {
    const auto* total = x.as<Reduced>();
    return total ? std::optional(totals.at(total->component)) : std::nullopt;
  });
  return rewrite(writes, rewriter);
}

}  // namespace burnish
