#include "ir/attention.h"

#include <algorithm>

#include "ir/print.h"
#include "ir/strands.h"

namespace burnish {
namespace {

// The three stages between the products, over the private buffers in the order in which they stand.
std::vector<Stage> softmax_stages(const std::vector<Buffer>& buffers) {
  const Buffer &scores = buffers[0], &peaks = buffers[1], &powers = buffers[2], &sums = buffers[3];
  const auto with_last = [](Indices at, const Index& last) {
    at.back() = last;
    return at;
  };
  const auto fold_rows = [&](Reducer reducer, const Buffer& from, const Buffer& to) {
    const std::vector<Var> axes = make_axes(with_last(from.shape(), 1));
    const Indices at = to_indices(axes);
    const Expr total = reduce(reducer, {from.shape().back()}, [&](const Indices& key) {
      return load(from, with_last(at, key[0]));
    });
    return Stage{axes, {{to, at, total}}};
  };
  const std::vector<Var> axes = make_axes(scores.shape());
  const Indices at = to_indices(axes);
  const Expr power = call(Fn::exp, {load(scores, at) - load(peaks, with_last(at, 0))});
  return {fold_rows(Reducer::max, scores, peaks),
          {axes, {{powers, at, power}}},
          fold_rows(Reducer::sum, powers, sums)};
}

bool has_softmax(const Kernel& kernel, const std::vector<Buffer>& buffers) {
  const auto fits = [&](const Buffer& buffer) {
    return buffer.dtype() == DType::f32 && buffer.shape().size() == buffers[0].shape().size();
  };
  const Stage& first = kernel.stages[0];
  if (buffers.size() != 4 || buffers[0].shape().empty() || !std::ranges::all_of(buffers, fits) ||
      first.writes.size() != 1 || first.writes[0].buffer != buffers[0] ||
      first.writes[0].indices != to_indices(first.axes))
    return false;
  return canonical_text({.stages = {kernel.stages.begin() + 1, kernel.stages.end() - 1}}) ==
         canonical_text({.stages = softmax_stages(buffers)});
}

}  // namespace

std::optional<Attention> find_attention(const Kernel& kernel) {
  const std::vector<Buffer> buffers = private_buffers(kernel);
  if (kernel.stages.size() != Attention::stages || !has_softmax(kernel, buffers))
    return std::nullopt;
  const Stage &first = kernel.stages.front(), &last = kernel.stages.back();
  const std::shared_ptr<const Reduction> reduction = reduction_of(last.writes);
  if (!reduction || reduction->reducer != Reducer::sum || reduction->axes.size() != 1)
    return std::nullopt;
  const Var& key = reduction->axes[0];
  const auto* term = reduction->sources[0].as<Apply>();
  const Load* power = term && term->fn == Fn::mul ? term->arguments[0].as<Load>() : nullptr;
  if (!power || power->buffer != buffers[2] || power->indices.back() != key ||
      key.extent() != power->buffer.shape().back())
    return std::nullopt;

  // The last stage may read nothing else of the others than the sum of its own row.
  Indices row = power->indices;
  row.back() = 0;
  const auto is_private = [&](const Load& read) {
    return std::ranges::count(buffers, read.buffer) > 0;
  };
  for (const Load& read : loads_in(values_of(last.writes)))
    if (is_private(read) && !(read.buffer == buffers[3] && read.indices == row) &&
        !(read.buffer == power->buffer && read.indices == power->indices))
      return std::nullopt;
  if (std::ranges::any_of(loads_in({term->arguments[1]}), is_private)) return std::nullopt;

  std::vector<Var> rows, features;
  for (const Var& axis : last.axes)
    if (axis.extent() != 1)
      (std::ranges::count(row, Index(axis)) == 1 ? rows : features).push_back(axis);
  if (rows.empty() || features.size() != 1 || !features[0].extent().is_constant() ||
      std::ranges::count(row, Index(0)) + std::ssize(rows) != std::ssize(row))
    return std::nullopt;

  Substitution places;
  for (size_t i = 0; i < row.size(); ++i) places.emplace(first.axes[i], power->indices[i]);
  return Attention{.heads = {rows.begin(), rows.end() - 1},
                   .query = rows.back(),
                   .feature = features[0],
                   .key = key,
                   .score = substitute(first.writes[0].value, places),
                   .value = term->arguments[1],
                   .sums = buffers[3]};
}

}  // namespace burnish
