#include "schedule/gpu/totals.h"

#include <algorithm>

#include "ir/instructions.h"
#include "schedule/gpu/cost.h"

namespace burnish::gpu {
namespace {

Exprs read_all(const std::vector<Load>& places) {
  Exprs values;
  for (const Load& place : places) values.push_back(load(place));
  return values;
}

Stmt assign_all(const std::vector<Load>& places, const Exprs& values) {
  Writes writes;
  for (size_t i = 0; i < places.size(); ++i)
    writes.push_back({places[i].buffer, places[i].indices, values[i]});
  return make_store(writes);
}

std::vector<Buffer> one_for_each(const std::vector<Load>& totals, const char* name,
                                 const Index& size) {
  std::vector<Buffer> buffers;
  for (const Load& total : totals) buffers.emplace_back(name, total.buffer.dtype(), Shape{size});
  return buffers;
}

std::vector<Load> places_in(const std::vector<Buffer>& buffers, const Index& index) {
  std::vector<Load> places;
  for (const Buffer& buffer : buffers) places.push_back({buffer, {index}});
  return places;
}

}  // namespace

Stmt fold_partners(Reducer reducer, const std::vector<Load>& totals, const Var& thread,
                   Partners partners) {
  const auto take_in = [&](const std::vector<Load>& others) {
    return assign_all(totals, combine(reducer, read_all(totals), read_all(others)));
  };
  std::vector<Stmt> steps;
  const std::vector<Buffer> others = one_for_each(totals, "other", 1);
  for (int64_t bit = partners.first; bit < std::min(partners.end, warp_threads); bit *= 2) {
    for (size_t i = 0; i < totals.size(); ++i)
      steps.push_back(make_intrinsic(Instruction::shuffle, {{others[i], {0}}},
                                     {read_all(totals)[i], index_value(bit)}));
    steps.push_back(take_in(places_in(others, 0)));
  }
  Stmt in_warp = with_buffers(others, Storage::stack, make_block(steps));

  const int64_t stride = std::max(partners.first, warp_threads), count = partners.end / stride;
  if (count < 2) return in_warp;
  const std::vector<Buffer> board = one_for_each(totals, "board", thread.extent());
  const Index first = thread - mod(floor_div(thread, stride), count) * stride;
  const Stmt beyond =
      make_block({assign_all(places_in(board, thread), read_all(totals)), barrier(),
                  assign_all(totals, read_all(places_in(board, first))),
                  unrolled(count - 1,
                           [&](const Index& i) {
                             return take_in(places_in(board, first + (i + 1) * stride));
                           }),
                  barrier()});
  return make_block({in_warp, with_buffers(board, Storage::shared, beyond)});
}

int64_t folding_bytes(const Reduction& reduction, Partners partners, const Gpu& gpu) {
  int64_t bytes = shuffle_bytes(gpu);
  if (partners.end > warp_threads)
    for (const Expr& source : reduction.sources) bytes += size_bytes(source.dtype());
  return bytes;
}

Totals::Totals(const Reduction& reduction, int64_t count) : reduction_(reduction) {
  for (const Expr& source : reduction.sources)
    buffers_.emplace_back("total", source.dtype(), Shape{count});
}

std::vector<Load> Totals::places(const Index& which) const { return places_in(buffers_, which); }

Exprs Totals::values(const Index& which) const { return read_all(places(which)); }

Stmt Totals::add(const Substitution& at, const Index& which) const {
  return assign_all(places(which),
                    combine(reduction_.reducer, values(which), Rewriter(at)(reduction_.sources)));
}

Stmt Totals::around(const Stmt& body) const {
  const Stmt start = unrolled(buffers_[0].span().constant(), [&](const Index& i) {
    return assign_all(places(i), identity_of(reduction_));
  });
  return with_buffers(buffers_, Storage::stack, make_block({start, body}));
}

}  // namespace burnish::gpu
