// Each warp has `warp_rows` by `warp_columns` results, as pieces of 16 by 8 that one mma adds to.
//
// ldmatrix hands out four matrices of 8 rows by 8 halves, whose rows the threads name in order. For
// the product's rows those are the four quarters of 16 by 16, down and then across, which is the
// order of mma's four words. For its columns they are the two halves of the depth for each of two
// pieces. Thread t of a warp has the results at columns 2 * (t % 4) and the next, in rows t / 4 and
// 8 further down.
#include <algorithm>

#include "ir/instructions.h"
#include "schedule/gpu/families.h"
#include "schedule/gpu/tiled_product.h"

namespace burnish::gpu {
namespace {

constexpr int64_t mma_rows = 16, mma_columns = 8, mma_depth = 16;

class WarpTile : public Multiplier {
 public:
  WarpTile(const Knobs& knobs, Tile rows, Tile columns, const Var& thread)
      : rows_(std::move(rows)),
        columns_(std::move(columns)),
        down_(knobs.at("warp_rows") / mma_rows),
        across_(knobs.at("warp_columns") / mma_columns),
        lane_(mod(thread, warp_threads)),
        totals_("totals", DType::f32, {down_, across_, 4}) {
    const Index warp = floor_div(thread, warp_threads);
    const int64_t warps_across = columns_.outer() / (across_ * mma_columns);
    first_row_ = floor_div(warp, warps_across) * down_ * mma_rows;
    first_column_ = mod(warp, warps_across) * across_ * mma_columns;
  }

  const Buffer& totals() const override { return totals_; }

  Stmt multiply(const Index& slot) const override {
    const Buffer a("a", DType::u32, {down_, 4}), b("b", DType::u32, {across_, 2});
    const Index eighth = mod(lane_, 8), is_odd = mod(floor_div(lane_, 8), 2),
                is_late = floor_div(lane_, 16);
    return unrolled(rows_.depth() / mma_depth, [&](const Index& step) {
      const Stmt read_rows = unrolled(down_, [&](const Index& i) {
        return make_intrinsic(Instruction::load_matrices,
                              {{a, {i, 0}},
                               rows_.at(slot, first_row_ + i * mma_rows + is_odd * 8 + eighth,
                                        step * mma_depth + is_late * 8)});
      });
      const Stmt read_columns = unrolled(across_ / 2, [&](const Index& j) {
        return make_intrinsic(
            Instruction::load_matrices,
            {{b, {2 * j, 0}},
             columns_.at(slot, first_column_ + (2 * j + is_late) * mma_columns + eighth,
                         step * mma_depth + is_odd * 8)});
      });
      const Stmt products = over_pieces([&](const Index& i, const Index& j) {
        return make_intrinsic(Instruction::mma, {{totals_, {i, j, 0}}, {a, {i, 0}}, {b, {j, 0}}},
                              {constant(rows_.buffer().dtype(), 0.0)});
      });
      return with_buffers({a, b}, Storage::stack, make_block({read_rows, read_columns, products}));
    });
  }

  Stmt finish(const Put& put) const override {
    return over_pieces([&](const Index& i, const Index& j) {
      return unrolled(2, [&](const Index& half) {
        return put(first_row_ + i * mma_rows + half * 8 + floor_div(lane_, 4),
                   first_column_ + j * mma_columns + mod(lane_, 4) * 2, 2,
                   [&](const Index& lane) { return load(totals_, {i, j, half * 2 + lane}); });
      });
    });
  }

 private:
  Stmt over_pieces(const std::function<Stmt(const Index&, const Index&)>& body) const {
    return unrolled(down_, [&](const Index& i) {
      return unrolled(across_, [&](const Index& j) { return body(i, j); });
    });
  }

  Tile rows_;
  Tile columns_;
  int64_t down_;
  int64_t across_;
  Index lane_;
  Buffer totals_;
  Index first_row_;
  Index first_column_;
};

std::vector<Method::Share> list_warp_tiles(int64_t rows, int64_t columns, const Gpu& gpu) {
  std::vector<Method::Share> shares;
  for (int64_t own_rows = 16; own_rows <= std::min<int64_t>(rows, 64); own_rows *= 2) {
    for (int64_t own_columns = 16; own_columns <= std::min<int64_t>(columns, 64);
         own_columns *= 2) {
      const int64_t threads = rows / own_rows * (columns / own_columns) * warp_threads;
      if (threads > 256 || own_rows * own_columns > 2048) continue;
      // In the turns of one of four warps. Shared memory gives them 128 bytes a cycle.
      const double multiplying = 4.0 * static_cast<double>(own_rows * own_columns) /
                                 static_cast<double>(gpu.tensor_fmas_per_cycle),
                   reading = 4.0 * 2 * static_cast<double>(own_rows + own_columns) / 128;
      shares.push_back({{{"warp_rows", own_rows}, {"warp_columns", own_columns}},
                        threads,
                        own_rows * own_columns / warp_threads + (own_rows + own_columns) / 2,
                        std::max(multiplying, reading) + std::min(multiplying, reading) / 4,
                        gpu.api == GpuApi::opencl ? threads * emulated_mma_bytes : 0});
    }
  }
  return shares;
}

const Method& warp_tiles() {
  static const Method method{true,
                             {16, 32, 64, 128},
                             list_warp_tiles,
                             [](const Knobs& knobs) {
                               return knobs.at("rows") / knobs.at("warp_rows") *
                                      (knobs.at("columns") / knobs.at("warp_columns")) *
                                      warp_threads;
                             },
                             [](const Knobs& knobs, const Tile& rows, const Tile& columns,
                                const Var& thread, const Gpu&) -> std::unique_ptr<Multiplier> {
                               return std::make_unique<WarpTile>(knobs, rows, columns, thread);
                             }};
  return method;
}

// With its factors as they are before they are widened.
std::optional<Product> find_product_of_halves(const Kernel& kernel) {
  std::optional<Product> form = find_product(kernel);
  if (!form || form->rows.value.dtype() != DType::f32) return std::nullopt;
  for (Product::Factor* factor : {&form->rows, &form->columns}) {
    const auto* widening = factor->value.as<Apply>();
    if (!widening || widening->fn != Fn::cast || !is_half(widening->arguments[0].dtype()))
      return std::nullopt;
    factor->value = Expr(widening->arguments[0]);
  }
  return form->rows.value.dtype() == form->columns.value.dtype() ? form : std::nullopt;
}

}  // namespace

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
