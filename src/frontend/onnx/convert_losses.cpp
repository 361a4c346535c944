#include "frontend/onnx/convert.h"
#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/indexing.h"
#include "frontend/spell/statistics.h"
#include "ops/broadcast.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/reshape.h"

namespace burnish::onnx::convert {
namespace {

enum class Summary : uint8_t { mean, sum, none };

Value scores(Call& call) {
  spell::need_rank(call.input(0), 2, call.input(0).rank(), "a batch and classes");
  return call.input(0);
}

Value loss(Call& call, Value log_probabilities) {
  const Value labels = call.input(1), zero = spell::number(log_probabilities, 0);
  const int rank = log_probabilities.rank() - 1;
  spell::need_rank(labels, rank, rank, "a label for each item");
  const Value picked = spell::gather_elements(log_probabilities, spell::unsqueeze(labels, {1}), 1);
  Value losses = -spell::squeeze(picked, {1});
  Value weights = ops::broadcast(zero + 1, labels.shape());
  if (const std::optional<Value> by_class = call.optional_input(2)) {
    weights = ops::gather(ops::reshape(*by_class, {log_probabilities.dim(1)}), labels, 0);
    losses = losses * weights;
  }
  if (call.attribute<int64_t>("ignore_index")) {
    const Value wide = ops::cast(labels, DType::i64);
    const Value ignored = spell::equal(wide, spell::count(wide, call.integer("ignore_index")));
    losses = spell::select(ignored, zero, losses);
    weights = spell::select(ignored, zero, weights);
  }

  const auto summary = call.choice<Summary>(
      "reduction", {{"mean", Summary::mean}, {"sum", Summary::sum}, {"none", Summary::none}});
  if (summary == Summary::none) return losses;
  const auto total = [&](Value x) {
    return ops::reshape(spell::sum(x, spell::axes_between(0, rank)), {});
  };
  const Value sum = total(losses);
  return summary == Summary::sum ? sum : sum / total(weights);
}

}  // namespace

Values negative_log_likelihood(Call& call) { return {loss(call, scores(call))}; }

Values softmax_cross_entropy(Call& call) {
  const Value log_probabilities = spell::log_softmax(scores(call), {1});
  return {loss(call, log_probabilities), log_probabilities};
}

}  // namespace burnish::onnx::convert
