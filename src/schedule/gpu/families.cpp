#include "schedule/gpu/families.h"

#include <array>

#include "target/gpu.h"

namespace burnish::gpu {
namespace {

// OpenCL promises room for the parameters of no more, with the scratch memory and packed weights.
constexpr size_t most_parameters = 60;

bool can_run(const Kernel& kernel, const Gpu& gpu) {
  bool needs_float64 = false;
  for (const Stage& stage : kernel.stages)
    for_each_node(values_of(stage.writes),
                  [&](const Expr& x) { needs_float64 = needs_float64 || x.dtype() == DType::f64; });
  return (gpu.has_float64 || !needs_float64) &&
         kernel.inputs.size() + kernel.outputs.size() + symbols_of(kernel).size() <=
             most_parameters;
}

template <auto list>
constexpr Family family(std::string_view name, decltype(Family::apply) apply,
                        bool is_for_several_stages = false) {
  return {.name = name,
          .version = 1,
          .list =
              [](const Kernel& kernel, const Target& target) {
                return can_run(kernel, *target.gpu) ? list(kernel, target) : std::vector<Choice>();
              },
          .apply = apply,
          .is_for_several_stages = is_for_several_stages,
          .is_offloaded = true};
}

constexpr std::array gpu_families{
    family<list_elementwise>("gpu-elementwise", apply_elementwise),
    family<list_stencils>("gpu-stencil", apply_stencil),
    family<list_reductions>("gpu-reduction", apply_reduction),
    family<list_contractions>("gpu-contraction", apply_contraction),
    family<list_tensor_products>("gpu-tensor-cores", apply_tensor_product),
    family<list_winograds>("gpu-winograd", apply_winograd),
    family<list_rows>("gpu-rows", apply_rows, true),
    family<list_attentions>("gpu-attention", apply_attention, true),
    family<list_tensor_attentions>("gpu-tensor-attention", apply_tensor_attention, true),
    family<list_stages>("gpu-stages", apply_stages, true)};

}  // namespace

std::span<const Family> families() { return gpu_families; }

}  // namespace burnish::gpu
