#include "schedule/schedule.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "ir/strands.h"
#include "schedule/cpu/families.h"
#include "schedule/gpu/families.h"
#include "schedule/nest.h"
#include "schedule/own/own.h"
#include "schedule/vta/families.h"
#include "support/error.h"

namespace burnish {
namespace {

// What several stages pass on lies whole in scratch memory, so one thread runs them all.
ScheduledLoops apply_reference(const Kernel& kernel, const Knobs& /*knobs*/,
                               const Target& /*target*/) {
  if (kernel.stages.size() == 1) {
    Nest nest(kernel.stages[0]);
    nest.parallelize(nest.fuse(nest.spatial_loops()));
    return {nest.lower()};
  }
  const std::vector<Buffer> buffers = private_buffers(kernel);
  std::vector<Stmt> steps;
  for (const Buffer& buffer : buffers)
    for (const Stage& halo : halo_stages(buffer)) steps.push_back(Nest(halo).lower());
  for (const Stage& stage : kernel.stages) steps.push_back(Nest(stage).lower());
  Stmt body = make_block(steps);
  for (const Buffer& buffer : buffers) body = make_allocate(buffer, Storage::scratch, body);
  return {make_for(Var::axis("once", 1), LoopKind::parallel, body)};
}

ScheduledLoops apply_as_written(const Kernel& kernel, const Knobs& /*knobs*/,
                                const Target& /*target*/) {
  return {*kernel.loops};
}

constexpr Family as_written{"as-written", 1, nullptr, apply_as_written};
constexpr Family reference{"reference", 1, nullptr, apply_reference};

constexpr std::array cpu_families{
    Family{"contraction", 1, cpu::list_contractions, cpu::apply_contraction},
    Family{"winograd", 1, cpu::list_winograds, cpu::apply_winograd},
    Family{"compact", 1, cpu::list_compacts, cpu::apply_compact},
    Family{.name = "strassen",
           .version = 1,
           .list = cpu::list_strassens,
           .apply = cpu::apply_strassen,
           .needs_tuning = true},
    // A target's features do not include the tiles, so only a device can say that it has them.
    Family{.name = "amx",
           .version = 1,
           .list = cpu::list_amx_products,
           .apply = cpu::apply_amx_product,
           .needs_tuning = true,
           .feature = "amx-tile"},
    Family{"pairwise", 1, cpu::list_pairwise, cpu::apply_pairwise},
    Family{"stencil", 1, cpu::list_stencils, cpu::apply_stencil},
    Family{"reduction", 1, cpu::list_reductions, cpu::apply_reduction},
    Family{"elementwise", 1, cpu::list_elementwise, cpu::apply_elementwise},
    Family{"chain", 1, cpu::list_chains, cpu::apply_chain, true},
    Family{"attention", 1, cpu::list_online_softmaxes, cpu::apply_online_softmax, true}};

// In place of those, for a kernel whose user wrote its schedules.
constexpr std::array own_families{Family{"own", 1, list_own_schedules, apply_own_schedule}};

const Family& family_of(const Kernel& kernel, const Schedule& schedule) {
  if (kernel.loops) return as_written;
  if (schedule.family == reference.name) return reference;
  const Family* found = find_family(schedule.family);
  ensure(found != nullptr && found->version == schedule.version, "the schedule's family exists");
  return *found;
}

std::vector<Candidate> list_among(std::span<const Family> families, const Kernel& kernel,
                                  const Target& target) {
  std::vector<Candidate> candidates;
  for (const Family& family : families) {
    if (family.is_for_several_stages != (kernel.stages.size() > 1)) continue;
    for (Choice& choice : family.list(kernel, target))
      candidates.push_back({{std::string(family.name), family.version, std::move(choice.knobs)},
                            choice.cycles / cycles_per_second,
                            choice.work_share});
  }
  return candidates;
}

// Halos and elements are different places, so nothing waits between them.
Stmt with_halos(const Stmt& body, const Kernel& kernel, const Family& family,
                const Target& target) {
  std::vector<Stmt> steps{body};
  const auto fill = &family == &reference ? apply_reference : cpu::apply_elementwise;
  for (const Buffer& output : kernel.outputs)
    for (const Stage& halo : halo_stages(output))
      steps.push_back(fill({.stages = {halo}}, {}, target).body);
  steps.emplace_back(StmtNode{Barrier{}});
  return make_block(steps);
}

void collect_reads(const Stmt& stmt, std::set<Buffer>& buffers) {
  if (const auto* store = stmt.as<Store>())
    for (const Load& read : loads_in(values_of(store->writes))) buffers.insert(read.buffer);
  if (const auto* intrinsic = stmt.as<Intrinsic>())
    for (const std::vector<Load>& reads : {intrinsic->places, loads_in(intrinsic->values)})
      for (const Load& read : reads) buffers.insert(read.buffer);
  for (const Stmt& part : parts_of(stmt)) collect_reads(part, buffers);
}

}  // namespace

const Family* find_family(std::string_view name) {
  for (const std::span<const Family> families :
       {std::span<const Family>(cpu_families), std::span<const Family>(own_families),
        gpu::families(), vta::families()})
    if (const auto found = std::ranges::find(families, name, &Family::name);
        found != families.end())
      return &*found;
  return nullptr;
}

std::vector<const Family*> families_of(const Schedule& schedule) {
  std::vector<const Family*> families{find_family(schedule.family)};
  for (const auto& [knob, value] : schedule.knobs)
    if (const size_t dot = knob.find('.'); dot != std::string::npos)
      families.push_back(find_family(std::string_view(knob).substr(dot + 1)));
  std::erase(families, nullptr);
  return families;
}

std::string to_string(const Schedule& schedule) {
  std::string text = schedule.family;
  for (const auto& [knob, value] : schedule.knobs) text += fmt::format(" {}={}", knob, value);
  return text;
}

Schedule reference_schedule() { return {std::string(reference.name), reference.version}; }

std::vector<Candidate> list_schedules(const Kernel& kernel, const Target& target) {
  if (kernel.loops) return {{{std::string(as_written.name), as_written.version}, 0}};
  std::vector<Candidate> candidates;
  if (target.has_accelerator())
    candidates = list_among(target.gpu ? gpu::families() : vta::families(), kernel, target);
  const bool is_left_to_cpu = target.has_accelerator() && candidates.empty();
  if (candidates.empty() && kernel.own_schedule)
    candidates = list_among(own_families, kernel, target.cpu_alone());
  if (candidates.empty()) candidates = list_among(cpu_families, kernel, target.cpu_alone());
  ensure(!candidates.empty(), "some family suits every kernel");
  std::ranges::stable_sort(candidates, {}, &Candidate::estimate_seconds);
  const auto chosen = std::ranges::find_if(candidates, [](const Candidate& candidate) {
    return std::ranges::none_of(families_of(candidate.schedule), &Family::needs_tuning);
  });
  std::rotate(candidates.begin(), chosen, chosen + 1);
  // Trials are timed by the accelerator's clock.
  if (is_left_to_cpu) candidates.resize(1);
  return candidates;
}

ScheduledKernel apply_schedule(const Kernel& kernel, const Schedule& schedule,
                               const Target& target) {
  const Family& family = family_of(kernel, schedule);
  ScheduledLoops loops = family.apply(kernel, schedule.knobs, target);
  Function function{
      .name = kernel.loops ? "loops" : schedule.family,
      .symbols = symbols_of(kernel),
      .body = family.is_offloaded ? loops.body : with_halos(loops.body, kernel, family, target),
      .is_offloaded = family.is_offloaded};
  std::set<Buffer> reads;
  collect_reads(function.body, reads);
  for (const Packing& packing : loops.packings) function.buffers.push_back(packing.packed);
  for (const Parameter& input : kernel.inputs)
    if (kernel.loops || reads.contains(input.buffer)) function.buffers.push_back(input.buffer);
  function.buffers.insert(function.buffers.end(), kernel.outputs.begin(), kernel.outputs.end());
  return {std::move(function), std::move(loops.packings)};
}

}  // namespace burnish
