#include <algorithm>

#include "frontend/onnx/convert.h"
#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/indexing.h"
#include "frontend/spell/statistics.h"
#include "ops/broadcast.h"
#include "ops/concat.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/iota.h"
#include "ops/transpose.h"

namespace burnish::onnx::convert {
namespace {

using Numbers = std::vector<int64_t>;

enum class Weighting : uint8_t { counts, presence, weighted_counts };

const Numbers& numbers(Call& call, std::string_view name) {
  const auto* list = call.attribute<Numbers>(name);
  if (!list || list->empty()) throw invalid("it lacks the attribute '" + std::string(name) + "'");
  return *list;
}

// How often each of `grams`, [count, length], occurs in each of `rows`, with its words from 1 to
// `widest` apart. The result is [count, rows].
Value occurrences(Value rows, Value grams, int64_t widest) {
  Graph& graph = *rows.graph;
  // The axes are [row, gram, distance, start, word].
  const auto axis = [&](int number, const Index& size) {
    return spell::along(ops::iota(graph, size), number - 1, 4);
  };
  const Value places = (axis(2, widest) + 1) * axis(4, grams.dim(1)) + axis(3, rows.dim(1));
  const Value same = spell::equal(ops::gather(rows, places, 1), spell::unsqueeze(grams, {1, 2}));
  const Value exists = spell::less(places, spell::count(places, rows.dim(1)));
  const Value found = spell::reduce(spell::both(same, exists), Reducer::min, {4});
  const Value counts = spell::sum(ops::cast(found, DType::f32), {2, 3});
  return ops::transpose(spell::squeeze(counts, {2, 3, 4}), {1, 0});
}

// For each n-gram of the pool in order, and each row.
Value pool_counts(Call& call, Value rows) {
  const Numbers &pool = numbers(call, "pool_int64s"), &starts = numbers(call, "ngram_counts");
  if (!std::ranges::is_sorted(starts) || starts[0] != 0 || starts.back() > std::ssize(pool))
    throw invalid("its ngram_counts are not places in its pool");
  const int64_t shortest = call.positive("min_gram_length");
  const int64_t longest = call.positive("max_gram_length");
  const int64_t skips = call.integer("max_skip_count");
  if (skips < 0) throw invalid("its max_skip_count is negative");
  const int64_t widest = std::min(skips, rows.dim(1).bounds().high) + 1;

  Values counts;
  for (int64_t length = 1; length <= std::ssize(starts); ++length) {
    const auto end = length < std::ssize(starts) ? pool.begin() + starts[length] : pool.end();
    const Numbers words(pool.begin() + starts[length - 1], end);
    if (std::ssize(words) % length != 0) throw invalid("its pool ends within an n-gram");
    if (words.empty()) continue;
    const Value grams = call.graph().add_constant(
        Tensor::of(DType::i64, {std::ssize(words) / length, length}, words));
    const bool is_wanted = length >= shortest && length <= longest;
    counts.push_back(occurrences(rows, grams, length == 1 ? 1 : widest) * (is_wanted ? 1 : 0));
  }
  return ops::concat(counts, 0);
}

}  // namespace

// Of integers. Every n-gram is compared with every place, which suits a small pool.
Values tf_idf_vectorizer(Call& call) {
  const Value x = ops::cast(call.input(0), DType::i64);
  spell::need_rank(x, 1, 2, "a sequence or a batch of them");
  Value counts = pool_counts(call, spell::flatten(x, x.rank() - 1));
  const auto mode = call.choice<Weighting>("mode", {{"TF", Weighting::counts},
                                                    {"IDF", Weighting::presence},
                                                    {"TFIDF", Weighting::weighted_counts}});
  if (mode == Weighting::presence) counts = spell::min(counts, spell::number(counts, 1));
  const auto* weights = call.attribute<std::vector<float>>("weights");
  if (weights && !weights->empty() && mode != Weighting::counts)
    counts = counts *
             call.graph().add_constant(Tensor::of(DType::f32, {std::ssize(*weights), 1}, *weights));

  const Numbers& columns = numbers(call, "ngram_indexes");
  const auto [first, last] = std::ranges::minmax(columns);
  if (first < 0 || last >= Graph::largest_dimension)
    throw invalid("its ngram_indexes are out of range");
  const Value targets =
      call.graph().add_constant(Tensor::of(DType::i64, {std::ssize(columns), 1}, columns));
  const Value zeros = ops::broadcast(spell::number(counts, 0), {last + 1, counts.dim(1)});
  const Value y =
      ops::transpose(spell::scatter_tuples(zeros, targets, counts, spell::Update::sum), {1, 0});
  return {x.rank() == 1 ? spell::squeeze(y, {0}) : y};
}

}  // namespace burnish::onnx::convert
