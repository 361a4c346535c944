#include "schedule/cpu/amx_rows.h"

#include <algorithm>

#include "schedule/grid.h"

namespace burnish::cpu {
namespace {

// A tap that moves the read exactly as so many steps along one of the rows' axes do.
struct Slide {
  size_t row;
  int64_t dilation;
};

std::optional<Slide> find_slide(const Contraction& form, const Var& tap) {
  const Indices& indices = form.scalars.indices;
  for (size_t row = 0; row < form.rows.size(); ++row) {
    const Var& axis = form.rows[row];
    const auto moves = [&](const Index& x) { return depends_on(x, tap) || depends_on(x, axis); };
    if (std::ranges::count_if(indices, moves) != 1) continue;
    const Index& index = *std::ranges::find_if(indices, moves);
    const std::optional<Index> dilation = stride_of(index, tap);
    if (dilation && dilation->is_constant() && dilation->constant() > 0 &&
        (index - axis - *dilation * tap).is_constant())
      return Slide{row, dilation->constant()};
  }
  return std::nullopt;
}

}  // namespace

AmxRows::AmxRows(Contraction form)
    : form_(std::move(form)),
      term_axes_(form_.depth),
      step_terms_(TileProduct::step_bytes / size_bytes(form_.scalars.buffer.dtype())),
      lines_(steps()),
      shape_(extents_of(form_.rows)) {
  std::rotate(term_axes_.begin(), term_axes_.begin() + 1, term_axes_.end());
  share_windows();
}

void AmxRows::share_windows() {
  constexpr double most_places_for_a_row = 1.4;
  const std::vector<Var> taps(form_.depth.begin() + 1, form_.depth.end());
  Shape shape = shape_;
  Indices shifts(shape.size());
  for (const Var& tap : taps) {
    if (tap.extent() == 1) continue;
    const std::optional<Slide> slide = find_slide(form_, tap);
    if (!slide) return;
    shape[slide->row] = shape[slide->row] + slide->dilation * (tap.extent() - 1);
    shifts[slide->row] = shifts[slide->row] + slide->dilation * tap;
  }
  const Index distance = flatten(shifts, shape);
  Substitution last;
  for (const Var& tap : taps) last.emplace(tap, tap.extent() - 1);
  const Index reach = substitute(distance, last);
  if (!reach.is_constant() || mod(form_.depth[0].extent(), step_terms_) != 0 ||
      real((product(shape) - reach).typical()) > most_places_for_a_row * real(places().typical()))
    return;
  shape_ = shape;
  distance_ = distance;
  reach_ = reach;
  shared_taps_ = taps.size();
  lines_ = form_.depth[0].extent().constant() / step_terms_;
}

Buffer AmxRows::make_copy(int64_t places) const {
  // An odd number of tiles, or every line would start in the same sets of the cache.
  const int64_t tiles = divide_up(places + reach_.constant(), TileProduct::side) | 1;
  return {"rows", form_.scalars.buffer.dtype(), {lines_, tiles * TileProduct::side, step_terms_}};
}

// Places beyond the last are left as they are, since no result that is kept depends on them.
Stmt AmxRows::fill(const Buffer& copy, const Index& first, const Index& count) const {
  const Var place = Var::axis("place", copy.shape()[1]), line = Var::axis("line", lines_),
            vector = Var::axis("vector", step_terms_ / lanes), lane = Var::axis("lane", lanes);
  const Var& channel = form_.depth[0];
  Shape vectors = extents_of(term_axes_);
  vectors.back() = floor_div(vectors.back(), lanes);
  const Index number = line * vector.extent() + vector;
  Indices term = unflatten(number, vectors);
  term.back() = term.back() * lanes + lane;
  Substitution at = row_at(first + place);
  for (size_t i = 0; i < term.size(); ++i)
    at.emplace(term_axes_[i], i < shared_taps_ ? 0 : term[i]);

  const auto put = [&](const Expr& value) {
    return make_for(lane, LoopKind::vector,
                    make_store({{copy, {line, place, vector * lanes + lane}, value}}));
  };
  const auto& [source, indices] = form_.scalars;
  const Stmt body = make_for(
      vector, LoopKind::unrolled,
      make_if(is_less(number, product(vectors)), put(load(source, substitute(indices, at))),
              put(constant(copy.dtype(), 0.0))));
  // In the order in which the source lies.
  const Index copied = count + reach_;
  if (stride_of(source.position(indices), channel) == 1 && shared_taps_ + 1 == term_axes_.size())
    return make_for(place, copied, LoopKind::serial, make_for(line, LoopKind::serial, body));
  return make_for(line, LoopKind::serial, make_for(place, copied, LoopKind::serial, body));
}

Load AmxRows::at(const Buffer& copy, const Index& place, const Index& step) const {
  const std::vector<Var> taps(term_axes_.begin(),
                              term_axes_.begin() + static_cast<ptrdiff_t>(shared_taps_));
  const Index distance = substitute(distance_, point_of(taps, floor_div(step, lines_)));
  return {copy, {mod(step, lines_), place + distance, 0}};
}

Substitution AmxRows::row_at(const Index& place) const {
  const Indices at = unflatten(place, shape_);
  Substitution row;
  for (size_t i = 0; i < at.size(); ++i) row.emplace(form_.rows[i], at[i]);
  return row;
}

Expr AmxRows::has_result(const Index& place) const {
  const Indices at = unflatten(place, shape_);
  Expr is_inside = boolean(true);
  for (size_t i = 1; i < at.size(); ++i)
    if (shape_[i] != form_.rows[i].extent())
      is_inside = is_inside && is_less(at[i], form_.rows[i].extent());
  return is_inside;
}

}  // namespace burnish::cpu
