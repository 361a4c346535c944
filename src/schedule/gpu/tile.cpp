#include "schedule/gpu/tile.h"

#include <algorithm>
#include <numeric>

#include "ir/instructions.h"
#include "ir/lanes.h"

namespace burnish::gpu {
namespace {

// A load, and whether to make it. Where not, the value is zero.
struct GuardedLoad {
  Load read;
  Expr is_inside;
};

std::optional<GuardedLoad> as_guarded_load(const Expr& x) {
  if (const auto* read = x.as<Load>()) return GuardedLoad{*read, boolean(true)};
  const auto* apply = x.as<Apply>();
  const Constant* outside =
      apply && apply->fn == Fn::guard ? apply->arguments[2].as<Constant>() : nullptr;
  if (!outside || outside->value.integer != 0) return std::nullopt;
  std::optional<GuardedLoad> inner = as_guarded_load(apply->arguments[1]);
  if (inner) inner->is_inside = apply->arguments[0] && inner->is_inside;
  return inner;
}

bool has_vectors_along(const Expr& element, const Var& axis, int64_t lanes) {
  if (mod(axis.extent(), lanes) != 0) return false;
  const Var vector = Var::axis("vector", floor_div(axis.extent(), lanes)),
            lane = Var::axis("lane", lanes);
  const Expr x = substitute(element, {{axis, vector * lanes + lane}});
  std::vector<Load> reads = loads_in({x});
  std::erase_if(reads, [&](const Load& read) { return !any_depends_on(read.indices, lane); });
  return !reads.empty() && !lanes_part(x, lane) &&
         std::ranges::all_of(reads, [&](const Load& read) { return is_whole_vector(read, lane); });
}

}  // namespace

Grain find_grain(const Matrix& matrix) {
  const auto& [outer, depth, element] = matrix;
  const int64_t lanes = gpu_vector_bytes / size_bytes(element.dtype());
  const bool is_plain = as_guarded_load(element).has_value();
  if (has_vectors_along(element, depth, lanes)) return {true, lanes, is_plain};
  if (has_vectors_along(element, outer, lanes)) return {false, lanes, is_plain};
  const std::vector<Load> reads = loads_in({element});
  return {reads.empty() || step_of(reads[0], depth) < step_of(reads[0], outer), 1, false};
}

Tile::Tile(const char* name, DType type, int64_t outer, int64_t depth, bool is_along_depth,
           int64_t slots)
    : buffer_(name, type, is_along_depth ? Shape{slots, outer, depth} : Shape{slots, depth, outer}),
      outer_(outer),
      depth_(depth),
      is_along_depth_(is_along_depth) {}

Load Tile::at(const Index& slot, const Index& outer, const Index& depth) const {
  const Index &row = is_along_depth_ ? outer : depth, &along = is_along_depth_ ? depth : outer;
  if (!is_along_depth_ && !is_half(buffer_.dtype())) return {buffer_, {slot, row, along}};
  constexpr int64_t banks = 8;  // Of 16 bytes.
  const int64_t lanes = gpu_vector_bytes / size_bytes(buffer_.dtype()),
                turns = std::gcd(buffer_.shape().back().constant() / lanes, banks);
  const Index turn = mod(floor_div(row, banks / turns), turns), piece = floor_div(along, lanes);
  // Within each run of `turns` pieces, so that the later runs are at constant distances.
  return {
      buffer_,
      {slot, row,
       (floor_div(piece, turns) * turns + mod(piece + turn, turns)) * lanes + mod(along, lanes)}};
}

Staging::Staging(Matrix matrix, Grain grain, Tile tile, Var thread)
    : matrix_(std::move(matrix)),
      grain_(grain),
      tile_(std::move(tile)),
      thread_(std::move(thread)),
      registers_(
          "fetched", tile_.buffer().dtype(),
          {round_up(ceil_div(tile_.outer() * tile_.depth(), thread_.extent()), grain.lanes)}) {}

Stmt Staging::for_each_piece(bool has_lanes, const std::function<Stmt(const Piece&)>& body) const {
  const int64_t lanes = grain_.lanes, count = tile_.outer() * tile_.depth() / lanes,
                in_row = (grain_.is_along_depth ? tile_.depth() : tile_.outer()) / lanes;
  return unrolled(registers_.span().constant() / lanes, [&](const Index& turn) {
    const Index number = turn * thread_.extent() + thread_, row = floor_div(number, in_row);
    return make_if(
        is_less(number, count), in_lanes(has_lanes ? lanes : 1, [&](const Index& lane) {
          const Index along = mod(number, in_row) * lanes + lane, own = turn * lanes + lane;
          return body(grain_.is_along_depth ? Piece{row, along, own} : Piece{along, row, own});
        }));
  });
}

Expr Staging::element(const Corner& corner, const Piece& piece) const {
  // The lanes of a vector are all inside or all outside.
  const int64_t outer_lanes = grain_.is_along_depth ? 1 : grain_.lanes,
                depth_lanes = grain_.is_along_depth ? grain_.lanes : 1;
  const Index outer = corner.outer + piece.outer, depth = corner.depth + piece.depth;
  const Index kept =
      min(floor_div(outer, outer_lanes), floor_div(matrix_.outer.extent(), outer_lanes) - 1) *
          outer_lanes +
      mod(outer, outer_lanes);
  return guard(
      is_less(floor_div(depth, depth_lanes), floor_div(matrix_.depth.extent(), depth_lanes)),
      substitute(matrix_.element, {{matrix_.outer, kept}, {matrix_.depth, depth}}),
      constant(matrix_.element.dtype(), 0.0));
}

Stmt Staging::fetch(const Corner& corner) const {
  return for_each_piece(true, [&](const Piece& piece) {
    return assign({registers_, {piece.in_registers}}, element(corner, piece));
  });
}

Stmt Staging::put(const Index& slot) const {
  return for_each_piece(true, [&](const Piece& piece) {
    return assign(tile_.at(slot, piece.outer, piece.depth), load(registers_, {piece.in_registers}));
  });
}

Stmt Staging::copy(const Corner& corner, const Index& slot, bool may_be_async) const {
  const bool is_async = may_be_async && grain_.is_copyable;
  return for_each_piece(!is_async, [&](const Piece& piece) {
    const Load place = tile_.at(slot, piece.outer, piece.depth);
    const Expr value = element(corner, piece);
    if (!is_async) return assign(place, value);
    // Its tests may have shown that it lies in the padding.
    const std::optional<GuardedLoad> source = as_guarded_load(value);
    if (source)
      return make_intrinsic(Instruction::copy_async, {place, source->read}, {source->is_inside});
    return in_lanes(grain_.lanes, [&](const Index& lane) {
      Load next = place;
      next.indices.back() = next.indices.back() + lane;
      return assign(next, value);
    });
  });
}

}  // namespace burnish::gpu
