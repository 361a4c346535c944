// A warp's results are pieces of 16 by 8, each of which one mma adds to.
//
// ldmatrix hands out four matrices of 8 rows by 8 halves, whose rows the threads name in order. For
// the product's rows those are the four quarters of 16 by 16, down and then across, which is the
// order of mma's four words. For its columns they are the two halves of the depth for each of two
// pieces. Thread t of a warp has the results at columns 2 * (t % 4) and the next, in rows t / 4 and
// 8 further down.
#include "schedule/gpu/warp_tile.h"

#include <algorithm>

#include "ir/instructions.h"
#include "schedule/gpu/families.h"
#include "schedule/gpu/tiled_product.h"

namespace burnish::gpu {
namespace {

constexpr int64_t mma_rows = 16, mma_columns = 8;

std::vector<Method::Share> list_warp_tiles(int64_t rows, int64_t columns, const Gpu& gpu) {
  std::vector<Method::Share> shares;
  for (int64_t own_rows = 16; own_rows <= std::min<int64_t>(rows, 64); own_rows *= 2) {
    for (int64_t own_columns = 16; own_columns <= std::min<int64_t>(columns, 64);
         own_columns *= 2) {
      const int64_t threads = rows / own_rows * (columns / own_columns) * warp_threads;
      if (threads > 256 || own_rows * own_columns > 2048) continue;
      shares.push_back({{{"warp_rows", own_rows}, {"warp_columns", own_columns}},
                        threads,
                        own_rows * own_columns / warp_threads + (own_rows + own_columns) / 2,
                        WarpTile::count_instructions(own_rows, own_columns, gpu),
                        threads * mma_bytes(gpu)});
    }
  }
  return shares;
}

int64_t count_warp_threads(const Knobs& knobs) {
  return knobs.at("rows") / knobs.at("warp_rows") *
         (knobs.at("columns") / knobs.at("warp_columns")) * warp_threads;
}

std::unique_ptr<Multiplier> make_warp_tile(const Knobs& knobs, const Tile& rows,
                                           const Tile& columns, const Var& thread,
                                           const Gpu& /*gpu*/) {
  return std::make_unique<WarpTile>(rows, columns, knobs.at("warp_rows"), knobs.at("warp_columns"),
                                    thread);
}

const Method& warp_tiles() {
  static const Method method{
      true, {16, 32, 64, 128}, list_warp_tiles, count_warp_threads, make_warp_tile};
  return method;
}

// With its factors as they are before they are widened.
std::optional<Product> find_product_of_halves(const Kernel& kernel) {
  std::optional<Product> form = find_product(kernel);
  if (!form) return std::nullopt;
  for (Product::Factor* factor : {&form->rows, &form->columns}) {
    const std::optional<Expr> half = as_widened_half(factor->value);
    if (!half) return std::nullopt;
    factor->value = *half;
  }
  return form->rows.value.dtype() == form->columns.value.dtype() ? form : std::nullopt;
}

}  // namespace

std::optional<Expr> as_widened_half(const Expr& x) {
  const auto* widening = x.as<Apply>();
  if (!widening || widening->fn != Fn::cast || x.dtype() != DType::f32 ||
      !is_half(widening->arguments[0].dtype()))
    return std::nullopt;
  return widening->arguments[0];
}

WarpTile::WarpTile(Tile rows, Tile columns, int64_t own_rows, int64_t own_columns,
                   const Var& thread, int64_t parts)
    : rows_(std::move(rows)),
      columns_(std::move(columns)),
      down_(own_rows / mma_rows),
      across_(own_columns / mma_columns),
      parts_(parts),
      lane_(mod(thread, warp_threads)),
      totals_("totals", DType::f32, {down_, across_, 4}) {
  const Index warp = floor_div(thread, warp_threads);
  const int64_t warps_across = columns_.outer() / own_columns;
  first_row_ = floor_div(warp, warps_across) * own_rows;
  first_column_ = mod(warp, warps_across) * own_columns;
}

Index WarpTile::row(const Index& i) const { return first_row_ + i * 8 + floor_div(lane_, 4); }

Index WarpTile::column(const Index& j) const {
  return first_column_ + floor_div(j, 2) * mma_columns + mod(lane_, 4) * 2 + mod(j, 2);
}

Load WarpTile::total(const Index& i, const Index& j) const {
  return {totals_, {floor_div(i, 2), floor_div(j, 2), mod(i, 2) * 2 + mod(j, 2)}};
}

// `outer` and `depth` are the corner of the matrix of which this thread names a row.
Stmt WarpTile::load_fragment(const Load& to, const Tile& tile, const Index& slot,
                             const Index& outer, const Index& depth) const {
  const Index eighth = mod(lane_, 8);
  return tile.is_along_depth() ? make_intrinsic(Instruction::load_matrices,
                                                {to, tile.at(slot, outer + eighth, depth)})
                               : make_intrinsic(Instruction::load_transposed,
                                                {to, tile.at(slot, outer, depth + eighth)});
}

Stmt WarpTile::multiply(const Index& slot) const {
  const Buffer a("a", DType::u32, {down_, 4}), b("b", DType::u32, {across_, 2});
  const Index odd = mod(floor_div(lane_, 8), 2) * 8, late = floor_div(lane_, 16) * 8;
  const Stmt products = unrolled(down_, [&](const Index& i) {
    return unrolled(across_, [&](const Index& j) {
      return make_intrinsic(Instruction::mma, {{totals_, {i, j, 0}}, {a, {i, 0}}, {b, {j, 0}}},
                            {constant(rows_.buffer().dtype(), 0.0)});
    });
  });
  return unrolled(rows_.depth() / fragment_side, [&](const Index& step) {
    const Index depth = step * fragment_side;
    const Stmt read_columns = unrolled(across_ / 2, [&](const Index& j) {
      return load_fragment({b, {2 * j, 0}}, columns_, slot,
                           first_column_ + j * fragment_side + late, depth + odd);
    });
    const Stmt each_part = unrolled(parts_, [&](const Index& part) {
      const Stmt read_rows = unrolled(down_, [&](const Index& i) {
        return load_fragment({a, {i, 0}}, rows_, slot * parts_ + part,
                             first_row_ + i * fragment_side + odd, depth + late);
      });
      return make_block({read_rows, products});
    });
    return with_buffers({a, b}, Storage::stack, make_block({read_columns, each_part}));
  });
}

// In the turns of one of four warps. Shared memory gives them 128 bytes a cycle.
double WarpTile::count_instructions(int64_t own_rows, int64_t own_columns, const Gpu& gpu) {
  return overlapped(4 * real(own_rows * own_columns) / real(gpu.tensor_fmas_per_cycle),
                    4 * 2 * real(own_rows + own_columns) / 128);
}

std::vector<Choice> list_tensor_products(const Kernel& kernel, const Target& target) {
  const std::optional<Product> form =
      target.gpu->has_tensor_cores() ? find_product_of_halves(kernel) : std::nullopt;
  return form ? list_tiled(*form, warp_tiles(), *target.gpu) : std::vector<Choice>();
}

ScheduledLoops apply_tensor_product(const Kernel& kernel, const Knobs& knobs,
                                    const Target& target) {
  return apply_tiled(find_product_of_halves(kernel).value(), warp_tiles(), knobs, *target.gpu);
}

}  // namespace burnish::gpu
