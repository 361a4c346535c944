#include "schedule/gpu/tiled_product.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "ir/instructions.h"
#include "schedule/gpu/points.h"
#include "target/traffic.h"

namespace burnish::gpu {
namespace {

// With this many blocks, any GPU is full without a split.
constexpr int64_t most_split_blocks = 1024;
constexpr int64_t most_fetched = 32;

struct Operand {
  Matrix matrix;
  Grain grain;
};

Operand operand_of(const Product& product, const Product::Factor& factor, const Method& method,
                   int64_t outer, int64_t depth, std::vector<Packing>& packings) {
  const Matrix matrix = factor.is_constant
                            ? pack(product, factor, outer, depth, method.packs_depth_last, packings)
                            : product.matrix_of(factor);
  return {matrix, find_grain(matrix)};
}

bool copies_async(const Grain& rows, const Grain& columns, const Gpu& gpu) {
  return gpu.has_tensor_cores() && rows.is_copyable && columns.is_copyable;
}

// The loop over the depth.
struct Pipeline {
  std::array<Staging, 2> operands;
  std::array<Index, 2> corners;
  Var step;
  Index depth;  // At that step.
  Stmt multiply;

  Stmt both(const std::function<Stmt(const Staging&, const Staging::Corner&)>& body) const {
    return make_block(
        {body(operands[0], {corners[0], depth}), body(operands[1], {corners[1], depth})});
  }

  // `stmt` as it is at another step, if there is one.
  Stmt at(const Index& other, const Stmt& stmt) const {
    return make_if(is_less(other, step.extent()), substitute(stmt, {{step, other}}));
  }

  // The next tiles wait in registers while these are multiplied, and then go to the other slot.
  Stmt through_registers() const {
    const Stmt fetch = both([](const Staging& operand, const auto& corner) {
      return operand.fetch(corner);
    }),
               put = both(
                   [&](const Staging& operand, const auto&) { return operand.put(mod(step, 2)); });
    const Stmt each = make_block({at(step + 1, fetch), multiply, at(step + 1, put), barrier()});
    return with_buffers({operands[0].registers(), operands[1].registers()}, Storage::stack,
                        make_block({at(0, make_block({fetch, put})), barrier(),
                                    make_for(step, LoopKind::serial, each)}));
  }

  // Every step commits a group, even an empty one, so that counting groups counts steps. The
  // barrier shows each thread the others' copies, and frees the slot that was multiplied last.
  Stmt asynchronously(int64_t stages) const {
    const Stmt copy = both([&](const Staging& operand, const auto& corner) {
      return operand.copy(corner, mod(step, stages), /*may_be_async=*/true);
    });
    const Stmt commit = make_intrinsic(Instruction::commit_copies, {});
    std::vector<Stmt> steps;
    for (int64_t early = 0; early < stages - 1; ++early)
      steps.insert(steps.end(), {at(early, copy), commit});
    steps.push_back(make_for(
        step, LoopKind::serial,
        make_block({make_intrinsic(Instruction::await_copies, {}, {index_value(stages - 2)}),
                    barrier(), at(step + stages - 1, copy), commit, multiply})));
    return make_block(steps);
  }
};

// The product's own writes, of the sum of its parts.
Stage add_parts(const Product& product, const Buffer& parts) {
  const auto flat = [](const std::vector<Var>& axes) {
    return flatten(to_indices(axes), extents_of(axes));
  };
  const auto part = [&](int64_t i) {
    return load(parts,
                {i, flat(product.batch), flat(product.rows.axes), flat(product.columns.axes)});
  };
  Expr total = part(0);
  for (int64_t i = 1; i < parts.shape()[0].constant(); ++i) total = total + part(i);
  Stage stage{product.batch, writes_with(product.writes, {}, {total})};
  for (const std::vector<Var>* axes : {&product.rows.axes, &product.columns.axes})
    stage.axes.insert(stage.axes.end(), axes->begin(), axes->end());
  return stage;
}

Buffer buffer_of_parts(const Product& form, int64_t split) {
  return {"parts",
          reduction_of(form.writes)->sources[0].dtype(),
          {split, product(extents_of(form.batch)), product(extents_of(form.rows.axes)),
           product(extents_of(form.columns.axes))}};
}

// Up to the first that covers the axes.
std::vector<int64_t> list_sides(const std::vector<Var>& axes) {
  std::vector<int64_t> sides{16};
  while (sides.back() < std::min<int64_t>(128, count_points(axes)))
    sides.push_back(2 * sides.back());
  return sides;
}

class Lister {
 public:
  Lister(const Product& form, const Method& method, const Gpu& gpu)
      : form_(form),
        gpu_(gpu),
        batch_(count_points(form.batch)),
        rows_(count_points(form.rows.axes)),
        columns_(count_points(form.columns.axes)),
        depth_(count_points(form.depth)),
        is_depth_known_(to_sizes(extents_of(form.depth)).has_value()),
        element_bytes_(size_bytes(form.rows.value.dtype())),
        writing_(count_instructions(values_of(
            writes_with(form.writes, {}, {constant(buffer_of_parts(form, 1).dtype(), 0.0)})))) {
    std::vector<Packing> packings;
    for (const Product::Factor* factor : {&form.rows, &form.columns})
      grains_.push_back(operand_of(form, *factor, method, 16, 16, packings).grain);
    for (const Packing& packing : packings)
      weights_bytes_ += static_cast<double>(packing.packed.span_bytes().constant());
  }

  void add(int64_t rows, int64_t columns, int64_t depth, const Method::Share& share) {
    const int64_t tiles = batch_ * divide_up(rows_, rows) * divide_up(columns_, columns),
                  steps = divide_up(depth_, depth);
    // For one thread and one step.
    const int64_t fetched = divide_up((rows + columns) * depth, share.threads),
                  loads = divide_up(rows * depth / grains_[0].lanes, share.threads) +
                          divide_up(columns * depth / grains_[1].lanes, share.threads);
    const bool is_async = copies_async(grains_[0], grains_[1], gpu_);
    if (is_async ? loads > most_copies_under_way / 4 : fetched > most_fetched) return;
    const auto results = static_cast<double>(rows * columns) / static_cast<double>(share.threads);
    const double stepping =
        20 + static_cast<double>(depth) * share.instructions + 12.0 * static_cast<double>(loads);

    for (const int64_t split : {1, 2, 3, 4, 6, 8, 9, 12, 16}) {
      if (split > 1 && (!is_depth_known_ || steps % split != 0 || steps < 2 * split ||
                        tiles * split > most_split_blocks))
        continue;
      const auto own_steps =
          static_cast<double>(steps / split);  // NOLINT(bugprone-integer-division)
      for (int64_t stages = 2; stages <= (is_async ? std::clamp<int64_t>(steps / split, 2, 4) : 2);
           ++stages) {
        const auto blocks = static_cast<double>(tiles * split);
        const int64_t step_bytes = (rows + columns) * depth * element_bytes_;
        // The arithmetic of the steps between hides some of the wait for a tile.
        const double exposed =
            std::max(1.0 / static_cast<double>(stages - 1) - stepping / 400, 0.02);
        const Work work{
            .blocks = blocks,
            .threads = share.threads,
            .shared_bytes = stages * step_bytes + share.shared_bytes,
            .registers = 40 + share.registers + 4 * loads + (is_async ? 0 : fetched),
            .instructions = 60 + own_steps * stepping + results * (2 + (split == 1 ? writing_ : 0)),
            .waits = 2 + own_steps * exposed,
            .cache_bytes = blocks * (own_steps * static_cast<double>(step_bytes) +
                                     4.0 * static_cast<double>(rows * columns)),
            .memory_bytes = weights_bytes_};
        if (!is_within_limits(work, gpu_)) continue;
        Choice& choice =
            choices.emplace_back(Choice{share.knobs, estimate(work, gpu_) + cycles_to_add(split)});
        choice.knobs.insert({{"rows", rows},
                             {"columns", columns},
                             {"depth", depth},
                             {"stages", stages},
                             {"split", split}});
      }
    }
  }

  std::vector<Choice> choices;

 private:
  double cycles_to_add(int64_t split) {
    const auto [known, is_new] = adding_.try_emplace(split, 0);
    if (is_new && split > 1)
      known->second = estimate_points(add_parts(form_, buffer_of_parts(form_, split)), gpu_);
    return known->second;
  }

  const Product& form_;
  const Gpu& gpu_;
  int64_t batch_, rows_, columns_, depth_;
  bool is_depth_known_;
  int64_t element_bytes_;
  double writing_;  // Instructions for each result.
  std::vector<Grain> grains_;
  double weights_bytes_ = 0;
  std::map<int64_t, double> adding_;
};

}  // namespace

std::vector<Choice> list_tiled(const Product& product, const Method& method, const Gpu& gpu) {
  Lister lister(product, method, gpu);
  for (const int64_t rows : list_sides(product.rows.axes))
    for (const int64_t columns : list_sides(product.columns.axes))
      for (const Method::Share& share : method.list(rows, columns, gpu))
        for (const int64_t depth : method.depths)
          if (depth == method.depths[0] || depth < 2 * count_points(product.depth))
            lister.add(rows, columns, depth, share);
  return std::move(lister.choices);
}

ScheduledLoops apply_tiled(const Product& product, const Method& method, const Knobs& knobs,
                           const Gpu& gpu) {
  const int64_t rows = knobs.at("rows"), columns = knobs.at("columns"), depth = knobs.at("depth"),
                stages = knobs.at("stages"), split = knobs.at("split");
  const Buffer parts = buffer_of_parts(product, split);
  const Index &all_rows = parts.shape()[2], &all_columns = parts.shape()[3];
  const Shape grid{split, parts.shape()[1], ceil_div(all_rows, rows),
                   ceil_div(all_columns, columns)};
  const Var block = Var::axis("block", burnish::product(grid)),
            thread = Var::axis("thread", method.threads(knobs)),
            step = Var::axis("step",
                             ceil_div(burnish::product(extents_of(product.depth)), depth * split));
  const Indices at = unflatten(block, grid);
  const Substitution matrix = point_of(product.batch, at[1]);

  ScheduledLoops loops;
  std::vector<Grain> grains;
  const auto stage = [&](const char* name, const Product::Factor& factor, int64_t outer) {
    auto [source, grain] = operand_of(product, factor, method, outer, depth, loops.packings);
    source.element = substitute(source.element, matrix);
    grains.push_back(grain);
    return Staging(source, grain,
                   Tile(name, source.element.dtype(), outer, depth, grain.is_along_depth, stages),
                   thread);
  };
  const std::array operands{stage("rows", product.rows, rows),
                            stage("columns", product.columns, columns)};
  const std::unique_ptr<Multiplier> multiplier =
      method.make(knobs, operands[0].tile(), operands[1].tile(), thread, gpu);
  const Pipeline pipeline{operands,
                          {at[2] * rows, at[3] * columns},
                          step,
                          (at[0] * step.extent() + step) * depth,
                          multiplier->multiply(mod(step, stages))};

  const Stmt finish = unrolled(multiplier->counts().rows, [&](const Index& i) {
    return multiplier->for_each_run(all_columns, [&](const Index& j, int64_t lanes) {
      const Index row = at[2] * rows + multiplier->row(i),
                  first = at[3] * columns + multiplier->column(j);
      const auto write = [&](const Index& lane) {
        const Expr total = load(multiplier->total(i, j + lane));
        if (split > 1) return assign({parts, {at[0], at[1], row, first + lane}}, total);
        const Substitution point =
            point_of(product.rows.axes, row, point_of(product.columns.axes, first + lane, matrix));
        return make_store(writes_with(product.writes, point, {total}));
      };
      return make_if(is_less(row, all_rows) && is_less(first, all_columns), in_lanes(lanes, write));
    });
  });
  const Stmt body =
      make_block({fill(multiplier->totals(), 0),
                  copies_async(grains[0], grains[1], gpu) ? pipeline.asynchronously(stages)
                                                          : pipeline.through_registers(),
                  finish});
  loops.body = launch(
      block, thread,
      with_buffers({operands[0].tile().buffer(), operands[1].tile().buffer()}, Storage::shared,
                   make_allocate(multiplier->totals(), Storage::stack, body)));
  if (split > 1)
    loops.body =
        make_allocate(parts, Storage::scratch,
                      make_block({loops.body, launch_points(add_parts(product, parts), gpu)}));
  return loops;
}

}  // namespace burnish::gpu
