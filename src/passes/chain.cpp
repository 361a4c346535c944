// Every short run of kernels in which each reads the one before is a candidate, with an estimate of
// what it would save. The runs that save the most together are found as a shortest path.
#include "passes/chain.h"

#include <algorithm>
#include <map>

#include "ir/attention.h"
#include "ir/rows.h"
#include "ir/tilings.h"
#include "ops/conv.h"
#include "ops/defined.h"
#include "ops/vta/packed_layer.h"
#include "target/gpu.h"

namespace burnish {
namespace {

constexpr size_t most_stages = 6;
constexpr double cycles_to_meet = 300;  // At a barrier, or to call a kernel.

// A stage of a chain has fewer schedules to choose among, so a heavy one needs a reason to join.
constexpr double least_saving_share = 0.04;

// Its scores grow with the square of the length, so an attention is one kernel at any typical size.
constexpr double saving_of_attention = 1e15;

class Chainer {
 public:
  Chainer(const PlacedGraph& placed, const std::vector<Group>& groups, const Target& target,
          const std::function<bool(const Index&)>& is_known)
      : placed_(placed),
        groups_(groups),
        target_(target),
        is_known_(is_known),
        kernels_(make_kernels(placed, groups)) {
    for (size_t i = 0; i < kernels_.size(); ++i) {
      for (const ValuePlace& place : kernels_[i].inputs) last_reads_[place.owner] = i;
      if (const Node* control = kernels_[i].control)
        for (const ValueId value : control->inputs) last_reads_[owner(value)] = i;
    }
    for (const Port& output : placed.graph.outputs())
      last_reads_[owner(output.value)] = kernels_.size();
  }

  std::vector<FusedKernel> run() && {
    // The most that the kernels from each one on can save, and where the first chain then ends.
    std::vector<double> savings(kernels_.size() + 1);
    std::vector<size_t> ends(kernels_.size());
    for (size_t first = kernels_.size(); first-- > 0;) {
      savings[first] = savings[ends[first] = first + 1];
      for (size_t end = first + 2;
           end <= std::min(first + most_stages, kernels_.size()) && are_linked(end - 2); ++end) {
        const double saving = saving_of(first, end) + savings[end];
        if (saving <= std::max(savings[first], savings[end])) continue;
        savings[first] = saving;
        ends[first] = end;
      }
    }
    std::vector<FusedKernel> chains;
    for (size_t first = 0; first < kernels_.size(); first = ends[first])
      chains.push_back(ends[first] == first + 1 ? std::move(kernels_[first])
                                                : join(first, ends[first]).value());
    return chains;
  }

 private:
  // A value that a stage has written.
  struct Made {
    ValueId value;
    Buffer buffer;
    bool is_private;
  };

  ValueId owner(ValueId value) const { return placed_.placements[value].owner; }
  Pattern pattern(size_t kernel) const { return groups_[kernel].nodes[0]->op->pattern(); }

  // VTA's layers and a user's heavy operators have schedules that no stage of a chain can take.
  bool keeps_its_loops(size_t kernel) const {
    if (groups_[kernel].nodes[0]->as<ops::PackedLayer>()) return true;
    const auto* op = groups_[kernel].nodes[0]->as<ops::Defined>();
    return op && (op->own_schedule() || op->pattern() == Pattern::reuse);
  }

  // Whether the next kernel reads this one.
  bool are_linked(size_t i) const {
    const auto is_plain = [&](size_t kernel) {
      const std::vector<Stage>& stages = kernels_[kernel].kernel.stages;
      return !stages.empty() && !keeps_its_loops(kernel) &&
             product(extents_of(stages[0].axes)) != 0;
    };
    return is_plain(i) && is_plain(i + 1) &&
           std::ranges::any_of(kernels_[i].outputs, [&](const ValuePlace& written) {
             return std::ranges::count(kernels_[i + 1].inputs, written.value, &ValuePlace::owner) >
                    0;
           });
  }

  // Winograd's, which overlapping windows would cut across.
  bool has_tiles_of_its_own(size_t kernel) const {
    const Node& node = *groups_[kernel].nodes[0];
    return node.as<ops::Conv>() && may_use_winograd(placed_.graph.type(node.inputs[1]), target_);
  }

  double saving_of(size_t first, size_t end) const {
    Pattern heaviest = Pattern::elementwise;
    for (size_t i = first; i < end; ++i) heaviest = std::max(heaviest, pattern(i));
    const std::optional<FusedKernel> joined =
        heaviest >= Pattern::reduction ? join(first, end) : std::nullopt;
    if (!joined) return 0;
    const Kernel& kernel = joined->kernel;
    if (find_attention(kernel)) return saving_of_attention;
    if (target_.gpu) {
      // What a GPU saves is launches. It leaves half of a block's shared memory for the folding.
      const std::optional<Rows> rows =
          heaviest == Pattern::reduction ? find_rows(kernel) : std::nullopt;
      return rows && rows->bytes <= target_.gpu->shared_bytes / 2
                 ? static_cast<double>(end - first - 1)
                 : 0;
    }
    const std::vector<Strand> strands = find_strands(kernel);
    const auto is_exact = [](const Strand& strand) { return strand.is_exact(0); };
    for (size_t i = first; i < end; ++i)
      if (has_tiles_of_its_own(i) && (i > first || !std::ranges::all_of(strands, is_exact)))
        return 0;
    const Tiling best = list_tilings(kernel, strands, target_).front();
    const double apart = cycles_apart(kernel, target_);
    if (heaviest == Pattern::reuse)
      return best.tiles > target_.threads ? (1 - least_saving_share) * apart - best.cycles() : 0;
    return apart + cycles_to_meet * static_cast<double>(end - first - 1) - best.cycles();
  }

  std::optional<FusedKernel> join(size_t first, size_t end) const {
    FusedKernel joined{.conversion = kernels_[first].conversion, .group = kernels_[first].group};
    std::map<ValueId, Made> made;  // By owner.
    std::map<ValueId, Buffer> given;
    int64_t most_flops = -1;
    for (size_t i = first; i < end; ++i) {
      const FusedKernel& next = kernels_[i];
      if ((i > first && next.conversion) || !add_stage(next, made, given, joined))
        return std::nullopt;
      // A heavy stage may come to read its input in another layout, so it shares none.
      if (pattern(i) < Pattern::reuse)
        for (size_t j = 0; j < next.inputs.size(); ++j)
          given.emplace(next.inputs[j].value, next.kernel.inputs[j].buffer);
      for (size_t j = 0; j < next.outputs.size(); ++j) {
        const ValuePlace& place = next.outputs[j];
        const Buffer& buffer = next.kernel.outputs[j];
        const auto last_read = last_reads_.find(place.owner);
        const bool is_private =
            place.value == place.owner && last_read != last_reads_.end() && last_read->second < end;
        if (is_private && !is_known_(buffer.span())) return std::nullopt;
        made.emplace(place.owner, Made{place.value, buffer, is_private});
        if (is_private) continue;
        joined.outputs.push_back(place);
        joined.kernel.outputs.push_back(buffer);
      }
      joined.description += (i == first ? "" : "; ") + next.description;
      if (const int64_t flops = count_flops(next.kernel); flops > most_flops) {
        most_flops = flops;
        joined.name = next.name;
      }
    }
    return joined;
  }

  // Has the stage read the earlier ones' own buffers. It fails if they are not all of what it
  // reads: the rest of a concat, or the halo of an output, is written later or elsewhere.
  bool add_stage(const FusedKernel& next, const std::map<ValueId, Made>& made,
                 const std::map<ValueId, Buffer>& given, FusedKernel& joined) const {
    std::map<Buffer, Load> corners;
    for (size_t j = 0; j < next.inputs.size(); ++j) {
      const ValuePlace& place = next.inputs[j];
      const auto found = made.find(place.owner);
      if (found == made.end()) {
        const Parameter& input = next.kernel.inputs[j];
        if (const auto same = given.find(place.value); same != given.end() && !input.is_constant) {
          corners.emplace(input.buffer, Load{same->second, Indices(input.buffer.shape().size())});
        } else {
          joined.inputs.push_back(place);
          joined.kernel.inputs.push_back(input);
        }
        continue;
      }
      const auto& [value, buffer, is_private] = found->second;
      if (value != place.owner || (!is_private && place.value != value)) return false;
      corners.emplace(next.kernel.inputs[j].buffer,
                      Load{buffer, placed_.placements[place.value].origin});
    }
    Rewriter redirect([&](const Expr& x) -> std::optional<Expr> {
      const auto* read = x.as<Load>();
      const auto found = read ? corners.find(read->buffer) : corners.end();
      if (found == corners.end()) return std::nullopt;
      Indices indices = found->second.indices;
      for (size_t axis = 0; axis < indices.size(); ++axis)
        indices[axis] = indices[axis] + read->indices[axis];
      return load(found->second.buffer, indices);
    });
    const Stage& stage = next.kernel.stages[0];
    joined.kernel.stages.push_back({stage.axes, rewrite(stage.writes, redirect)});
    return true;
  }

  const PlacedGraph& placed_;
  const std::vector<Group>& groups_;
  const Target& target_;
  const std::function<bool(const Index&)>& is_known_;
  std::vector<FusedKernel> kernels_;
  std::map<ValueId, size_t> last_reads_;  // The last kernel to read each owner.
};

}  // namespace

std::vector<FusedKernel> chain(const PlacedGraph& placed, const std::vector<Group>& groups,
                               const Target& target,
                               const std::function<bool(const Index&)>& is_known) {
  return Chainer(placed, groups, target, is_known).run();
}

}  // namespace burnish
