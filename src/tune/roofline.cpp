#include "tune/roofline.h"

#include <algorithm>

#include "target/vta/vta.h"

namespace burnish {
namespace {

constexpr int64_t chains = 12;  // Enough to hide the latency, and few enough for any registers.
constexpr int64_t multiplying_steps = 1 << 16;
constexpr int64_t streamed_bytes = 16 << 20;
constexpr int samples = 5;

// Each thread adds products to `chains` vectors of totals, `steps` times. One factor either stays
// the same or is the next vector of an input.
PlannedKernel make_probe(const Target& target, int64_t steps, bool streams) {
  const Var thread = Var::axis("thread", target.threads), step = Var::axis("step", steps),
            chain = Var::axis("chain", chains), lane = Var::axis("lane", target.lanes(DType::f32));
  const auto buffer = [](const char* name, const std::vector<Var>& axes) {
    return Buffer(name, DType::f32, extents_of(axes));
  };
  const std::vector<Var> read =
      streams ? std::vector{thread, step, chain, lane} : std::vector{lane};
  const Buffer x = buffer("x", {chain, lane}), w = buffer("w", read),
               total = buffer("total", {chain, lane}), y = buffer("y", {thread, chain, lane});
  const auto over_tile = [&](const Write& write) {
    return make_for(chain, LoopKind::unrolled,
                    make_for(lane, LoopKind::vector, make_store({write})));
  };
  const Expr sum = load(total, {chain, lane});
  const Expr next = call(Fn::fma, {load(w, to_indices(read)), load(x, {0, lane}), sum});
  const Stmt body =
      make_block({over_tile({total, {chain, lane}, load(x, {chain, lane})}),
                  make_for(step, LoopKind::serial, over_tile({total, {chain, lane}, next})),
                  over_tile({y, {thread, chain, lane}, sum})});
  const Stmt loops =
      make_for(thread, LoopKind::parallel, make_allocate(total, Storage::stack, body));
  return {.kernel = {.inputs = {{x}, {w, /*is_constant=*/true}},
                     .outputs = {y},
                     .loops = std::make_shared<const Stmt>(loops)},
          .inputs = {Address{x, 0}, Tensor(DType::f32, to_sizes(w.shape()).value())},
          .outputs = {{y, 0}}};
}

Roofline roofline_of(const vta::Config& config) {
  const double gigahertz = config.hw_freq * 1e-3;
  return {2 * static_cast<double>(config.macs_per_cycle()) * gigahertz,
          (1 << vta::log_beat_bytes) * gigahertz};
}

}  // namespace

std::optional<Roofline> measure_roofline(const Lab& lab) {
  const Target& target = lab.target;
  if (target.gpu) return std::nullopt;
  if (target.vta) return roofline_of(target.vta->config);
  const int64_t step_floats = target.threads * chains * target.lanes(DType::f32);
  const int64_t streaming_steps = std::max<int64_t>(streamed_bytes / 4 / step_floats, 1);
  std::vector<Order> orders;
  for (const PlannedKernel& probe :
       {make_probe(target, multiplying_steps, false), make_probe(target, streaming_steps, true)})
    orders.push_back(order_of(probe, list_schedules(probe.kernel, target).at(0).schedule));

  const std::vector<Built> built = lab.build(orders);
  Lease lease(lab.devices);
  const auto billions_a_second = [&](const Built& probe, int64_t count, int64_t evicting_bytes) {
    double best = 0;
    for (int i = 0; i < samples; ++i) {
      const protocol::Sample taken = lease.use([&](Device& device) {
        return device.sample(job_of(probe), {.model_weights_bytes = evicting_bytes},
                             lab.measuring.timeout_seconds);
      });
      best = std::max(best, static_cast<double>(count) / taken.ms * 1e-6);
    }
    return best;
  };
  try {
    return Roofline{billions_a_second(built[0], 2 * step_floats * multiplying_steps, 0),
                    billions_a_second(built[1], 4 * step_floats * streaming_steps, INT64_MAX)};
  } catch (const Failure&) {
    return std::nullopt;
  }
}

double least_ms(const Task& task, const Lab& lab) {
  if (!lab.roofline) return 0;
  const double share = std::ranges::min_element(task.space, {}, &Candidate::work_share)->work_share;
  const bool is_cold = lab.model_weights_bytes > lab.target.caches.l3_bytes / 2;
  const int64_t streamed = is_cold ? constant_bytes(task.planned) : 0;
  return 1e-6 * std::max(share * static_cast<double>(task.flops) / lab.roofline->gflops,
                         static_cast<double>(streamed) / lab.roofline->gigabytes_per_second);
}

}  // namespace burnish
