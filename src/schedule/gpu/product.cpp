#include "schedule/gpu/product.h"

#include <algorithm>

#include "ir/lanes.h"

namespace burnish::gpu {
namespace {

constexpr int64_t least_side = 4;

// Where both factors move with an axis, but the first only from one group of it to the next, this
// makes two axes of it.
Stage with_groups_apart(const Stage& stage, const Expr& first, const Expr& second) {
  for (const Var& axis : stage.axes) {
    if (!axis.extent().is_constant() || !depends_on(first, axis) || !depends_on(second, axis))
      continue;
    const int64_t extent = axis.extent().constant();
    for (int64_t groups = 2; groups * least_side <= extent; ++groups) {
      if (extent % groups != 0) continue;
      const Var group = Var::axis("group", groups), member = Var::axis("member", extent / groups);
      const Substitution apart{{axis, group * member.extent() + member}};
      if (depends_on(substitute(first, apart), member)) continue;
      Rewriter rewriter(apart);
      Stage result{stage.axes, rewrite(stage.writes, rewriter)};
      std::erase(result.axes, axis);
      result.axes.insert(result.axes.end(), {group, member});
      return result;
    }
  }
  return stage;
}

const Apply* as_sum_of_products(const Reduction* reduction) {
  const Apply* term =
      reduction && reduction->reducer == Reducer::sum ? reduction->sources[0].as<Apply>() : nullptr;
  return term && term->fn == Fn::mul && size_bytes(reduction->sources[0].dtype()) == 4 ? term
                                                                                       : nullptr;
}

}  // namespace

Matrix Product::matrix_of(const Factor& factor) const {
  const Var outer = Var::axis("outer", product(extents_of(factor.axes))),
            deep = Var::axis("depth", product(extents_of(depth)));
  return {outer, deep,
          substitute(factor.value, point_of(factor.axes, outer, point_of(depth, deep)))};
}

std::optional<Product> find_product(const Kernel& kernel) {
  const std::shared_ptr<const Reduction> given = reduction_of(kernel.stages[0].writes);
  const Apply* term = as_sum_of_products(given.get());
  if (!term) return std::nullopt;
  const Stage stage = with_groups_apart(kernel.stages[0], term->arguments[0], term->arguments[1]);
  const std::shared_ptr<const Reduction> reduction = reduction_of(stage.writes);
  term = as_sum_of_products(reduction.get());
  Product found{.depth = in_order_of_reads(*reduction, kernel),
                .rows = {.value = term->arguments[0]},
                .columns = {.value = term->arguments[1]},
                .writes = stage.writes};
  for (const Var& axis : in_order_of_writes(stage)) {
    const bool moves_rows = depends_on(found.rows.value, axis);
    (!depends_on(found.columns.value, axis) ? found.rows.axes
     : moves_rows                           ? found.batch
                                            : found.columns.axes)
        .push_back(axis);
  }
  for (Product::Factor* factor : {&found.rows, &found.columns}) {
    const Index size = product(extents_of(factor->axes));
    if (always_at_most(size, least_side - 1)) return std::nullopt;
    const Load* read = as_widened_load(factor->value);
    if (!read) read = factor->value.as<Load>();
    factor->is_constant =
        read && is_constant(kernel, read->buffer) &&
        (size * product(extents_of(found.batch)) * product(extents_of(found.depth))).is_constant();
  }
  if (always_at_most(product(extents_of(found.depth)), least_side - 1)) return std::nullopt;
  return found;
}

Matrix pack(const Product& product, const Product::Factor& factor, int64_t outer, int64_t depth,
            bool is_along_depth, std::vector<Packing>& packings) {
  const auto flat = [](const std::vector<Var>& axes) {
    return flatten(to_indices(axes), extents_of(axes));
  };
  const auto padded = [](const char* name, const std::vector<Var>& axes, int64_t multiple) {
    return Var::axis(name, round_up(burnish::product(extents_of(axes)), multiple));
  };
  const auto in_order = [&](const Index& batch, const Index& across, const Index& along) {
    return is_along_depth ? Indices{batch, across, along} : Indices{batch, along, across};
  };
  const Var across = padded("outer", factor.axes, outer),
            along = padded("depth", product.depth, depth);
  const Load read = loads_in({factor.value}).at(0);
  const Buffer packed(
      "packed", read.buffer.dtype(),
      in_order(burnish::product(extents_of(product.batch)), across.extent(), along.extent()));
  Stage stage{product.batch,
              {{packed, in_order(flat(product.batch), flat(factor.axes), flat(product.depth)),
                load(read)}}};
  for (const std::vector<Var>* axes : {&factor.axes, &product.depth})
    stage.axes.insert(stage.axes.end(), axes->begin(), axes->end());
  packings.push_back({packed, {stage}});
  return {across, along,
          cast(factor.value.dtype(), load(packed, in_order(flat(product.batch), across, along)))};
}

}  // namespace burnish::gpu
