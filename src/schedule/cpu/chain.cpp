// Several stages, tile by tile:
//
//   parallel tile                  `tile0`, `tile1`... points of the last stage along each strand
//     scratch what the stages pass on
//     each stage, for the points that the next one needs
//
// Where windows overlap, neighbouring tiles both compute the points between them. At an edge a
// stage's part is moved inside, so that all tiles have the same code; only there is its halo read.
#include <algorithm>

#include "ir/attention.h"
#include "ir/tilings.h"
#include "schedule/cpu/families.h"
#include "schedule/cpu/pieces.h"
#include "schedule/windows.h"
#include "target/traffic.h"

namespace burnish::cpu {
namespace {

constexpr size_t most_tilings = 5;
constexpr int64_t turns_that_keep_weights = 4;

std::string knob_of(size_t strand) { return "tile" + std::to_string(strand); }

// The points of an axis that one tile has.
struct Part {
  Index start;
  Index size;
};

using Parts = std::map<Var, Part>;

// A private buffer's part, in scratch memory.
struct Home {
  Buffer buffer;
  Indices start;
};

class Tiles {
 public:
  Tiles(const Kernel& kernel, const std::vector<Strand>& strands, const std::vector<int64_t>& sizes)
      : kernel_(kernel), parts_(kernel.stages.size()) {
    for (size_t i = 0; i < strands.size(); ++i)
      if (sizes[i] != Tiling::whole) cut(strands[i], sizes[i]);
    for (size_t stage = 0; stage < kernel.stages.size(); ++stage) add_piece(stage);
  }

  const std::vector<Kernel>& pieces() const { return pieces_; }

  ScheduledLoops apply(const Knobs& knobs, const Target& target) const {
    ScheduledLoops result;
    std::vector<Stmt> steps;
    for (size_t stage = 0; stage < pieces_.size(); ++stage) {
      const ScheduledLoops loops =
          close_windows(apply_piece(pieces_[stage], stage, knobs, target), windows_, counters_);
      steps.push_back(loops.body);
      result.packings.insert(result.packings.end(), loops.packings.begin(), loops.packings.end());
      for (const Write& write : kernel_.stages[stage].writes)
        if (homes_.contains(write.buffer)) steps.push_back(fill_halo(write.buffer, target));
    }
    Stmt body = substitute(make_block(steps), last_sizes_);
    for (const Buffer& buffer : private_buffers(kernel_))
      body = make_allocate(homes_.at(buffer).buffer, Storage::scratch, body);
    result.body = share_out(counters_, body);
    return result;
  }

 private:
  void cut(const Strand& strand, int64_t size) {
    Blocks blocks(strand.extent(), size);
    counters_.push_back(blocks.counter);
    last_sizes_.merge(blocks.last_size);
    Part part{blocks.start, blocks.size};
    const std::vector<int64_t> reach = strand.reach(size);
    for (size_t stage = parts_.size(); stage-- > 0;) {
      const auto& [axis, stride, first, last] = strand.links[stage];
      if (strand.is_exact(stage))
        part = {part.start * stride, part.size * stride};
      else
        part = {max(min(part.start * stride + first, axis.extent() - reach[stage]), 0),
                reach[stage]};
      parts_[stage].emplace(axis, part);
    }
  }

  void add_home(const Write& write, size_t stage) {
    const Buffer& whole = write.buffer;
    Shape shape = whole.shape();
    Indices start(shape.size());
    for (const auto& [axis, part] : parts_[stage]) {
      const auto dim = std::ranges::find(write.indices, Index(axis)) - write.indices.begin();
      shape.at(dim) = part.size.bounds().high;
      start[dim] = part.start;
    }
    const Layout layout = Layout::dense(shape, whole.layout().blocking, whole.layout().halo);
    homes_.emplace(whole, Home{{whole.name(), whole.dtype(), shape, layout}, start});
  }

  void add_piece(size_t number) {
    const Stage& stage = kernel_.stages[number];
    for (const Write& write : stage.writes)
      if (std::ranges::count(kernel_.outputs, write.buffer) == 0) add_home(write, number);

    Stage small{stage.axes};
    Substitution places;
    for (const auto& [axis, part] : parts_[number]) {
      const Var local = Var::axis(axis.name(), part.size);
      std::ranges::replace(small.axes, axis, local);
      places.emplace(axis, part.start + local);
    }
    Kernel& piece = pieces_.emplace_back();
    Rewriter through_windows(places, [&](const Expr& x) -> std::optional<Expr> {
      const auto* read = x.as<Load>();
      // A test that the tile decides leaves its chosen side, which is then offered again.
      if (!read || windows_.contains(read->buffer)) return std::nullopt;
      const Load seen = look_through(*read);
      if (std::ranges::count(piece.inputs, seen.buffer, &Parameter::buffer) == 0)
        piece.inputs.push_back({seen.buffer, is_constant(kernel_, read->buffer)});
      return load(seen);
    });
    small.writes = rewrite(stage.writes, through_windows);
    for (Write& write : small.writes) {
      const Load seen = look_through({write.buffer, write.indices});
      write.buffer = piece.outputs.emplace_back(seen.buffer);
      write.indices = seen.indices;
    }
    piece.stages = {small};
  }

  // The access in a window, whose origin is the part of the indices that only the tile moves.
  Load look_through(Load access) {
    const auto home = homes_.find(access.buffer);
    Window window{home == homes_.end() ? access.buffer : home->second.buffer};
    Shape shape = window.whole.shape();
    for (size_t dim = 0; dim < shape.size(); ++dim) {
      Index& index = access.indices[dim];
      Index origin = 0;
      for (const Term& term : index.terms())
        if (is_of_tile(Index(term))) origin = origin + Index(term);
      index = index - origin;
      if (origin != 0 && index.bounds().high < shape[dim].bounds().high)
        shape[dim] = std::max<int64_t>(index.bounds().high + 1, 1);
      window.origin.push_back(home == homes_.end() ? origin : origin - home->second.start[dim]);
    }
    const auto same = std::ranges::find_if(windows_, [&](const auto& entry) {
      return entry.second.whole == window.whole && entry.second.origin == window.origin &&
             entry.first.shape() == shape;
    });
    if (same != windows_.end()) return {same->first, access.indices};
    const Buffer buffer(window.whole.name(), window.whole.dtype(), shape, window.whole.layout());
    windows_.emplace(buffer, std::move(window));
    return {buffer, access.indices};
  }

  bool is_of_tile(const Index& index) const {
    bool has_counter = false, has_other = false;
    for_each_var(index, [&](const Var& var) {
      (std::ranges::count(counters_, var) > 0 ? has_counter : has_other) = true;
    });
    return has_counter && !has_other;
  }

  Stmt fill_halo(const Buffer& whole, const Target& target) const {
    const auto& [buffer, start] = homes_.at(whole);
    std::vector<Stmt> steps;
    for (const Stage& slab : halo_stages(buffer)) {
      Expr is_read = boolean(true);
      for (size_t dim = 0; dim < start.size(); ++dim) {
        const Index &index = slab.writes[0].indices[dim], &size = buffer.shape()[dim];
        if (always_at_most(index, -1)) is_read = is_read && is_equal(start[dim], 0);
        if (always_at_most(size, index))
          is_read = is_read && is_equal(start[dim] + size, whole.shape()[dim]);
      }
      steps.push_back(make_if(is_read, apply_plain_piece(slab, target)));
    }
    return make_block(steps);
  }

  const Kernel& kernel_;
  std::vector<Var> counters_;
  std::vector<Parts> parts_;  // For each stage.
  Substitution last_sizes_;   // Where a last tile may be shorter.
  std::map<Buffer, Home> homes_;
  Windows windows_;
  std::vector<Kernel> pieces_;
};

}  // namespace

std::vector<Choice> list_chains(const Kernel& kernel, const Target& target) {
  const std::vector<Strand> strands = find_strands(kernel);
  std::vector<Tiling> tilings = list_tilings(kernel, strands, target);
  tilings.resize(std::min(tilings.size(), most_tilings));
  // A softmax has little arithmetic under which to fetch its scores.
  const double exposure = find_attention(kernel) ? 5 : 1;
  std::vector<Choice> choices;
  for (const Tiling& tiling : tilings) {
    const int64_t turns = divide_up(tiling.tiles, target.threads);
    bool weights_stay = turns >= turns_that_keep_weights;
    for (size_t i = 0; i < strands.size(); ++i)
      weights_stay =
          weights_stay && (tiling.sizes[i] == Tiling::whole || !strands[i].moves_weights);
    for (Choice choice :
         list_pieces(Tiles(kernel, strands, tiling.sizes).pieces(), weights_stay, target)) {
      choice.cycles = choice.cycles * static_cast<double>(turns) + exposure * tiling.traffic_cycles;
      for (size_t i = 0; i < strands.size(); ++i) choice.knobs.emplace(knob_of(i), tiling.sizes[i]);
      choices.push_back(std::move(choice));
    }
  }
  return choices;
}

ScheduledLoops apply_chain(const Kernel& kernel, const Knobs& knobs, const Target& target) {
  const std::vector<Strand> strands = find_strands(kernel);
  std::vector<int64_t> sizes;
  for (size_t i = 0; i < strands.size(); ++i) sizes.push_back(knobs.at(knob_of(i)));
  return Tiles(kernel, strands, sizes).apply(knobs, target);
}

}  // namespace burnish::cpu
