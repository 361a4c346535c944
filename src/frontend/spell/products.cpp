#include "frontend/spell/products.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/statistics.h"
#include "ops/gather.h"
#include "ops/iota.h"
#include "ops/matmul.h"
#include "ops/reshape.h"
#include "ops/transpose.h"
#include "support/text.h"

namespace burnish::spell {
namespace {

// A label is a letter. The axes under an ellipsis are numbered instead, up to -1 for the last.
using Labels = std::vector<int>;

constexpr std::string_view ellipsis = "...";

UserError bad_equation(std::string cause) {
  return UserError({.cause = std::move(cause), .cure = "check the equation and the input shapes"});
}

bool has_label(const Labels& labels, int label) { return std::ranges::count(labels, label) > 0; }

template <class Test>
Labels those(const Labels& labels, Test test) {
  Labels result;
  std::ranges::copy_if(labels, std::back_inserter(result), test);
  return result;
}

Labels joined(std::initializer_list<Labels> parts) {
  Labels result;
  for (const Labels& part : parts) result.insert(result.end(), part.begin(), part.end());
  return result;
}

Labels read_labels(std::string_view term, int hidden_axes) {
  Labels labels;
  const size_t dots = term.find(ellipsis);
  for (size_t i = 0; i < term.size(); ++i) {
    if (i == dots) {
      for (const int label : axes_between(-hidden_axes, 0)) labels.push_back(label);
      i += ellipsis.size() - 1;
    } else if ((term[i] >= 'a' && term[i] <= 'z') || (term[i] >= 'A' && term[i] <= 'Z')) {
      labels.push_back(term[i]);
    } else {
      throw bad_equation(fmt::format("{} is not letters and at most one ellipsis", quote(term)));
    }
  }
  return labels;
}

struct Factor {
  Value value;
  Labels labels;  // One for each axis.

  int axis_of(int label) const {
    return static_cast<int>(std::ranges::find(labels, label) - labels.begin());
  }

  Shape dims_of(const Labels& some) const {
    Shape dims;
    for (const int label : some)
      dims.push_back(has_label(labels, label) ? value.dim(axis_of(label)) : 1);
    return dims;
  }

  // With its axes in the order of `wanted`, and an axis of one element for each label it lacks.
  Value arranged(const Labels& wanted) const {
    std::vector<int> order;
    for (const int label : wanted)
      if (has_label(labels, label)) order.push_back(axis_of(label));
    return ops::reshape(std::ranges::is_sorted(order) ? value : ops::transpose(value, order),
                        dims_of(wanted));
  }

  Factor summed_over(const Labels& gone) const {
    std::vector<int> axes, longer;
    for (const int label : gone) {
      axes.push_back(axis_of(label));
      if (value.dim(axes.back()) != 1) longer.push_back(axes.back());
    }
    return {squeeze(sum(value, longer), axes),
            those(labels, [&](int label) { return !has_label(gone, label); })};
  }
};

// A label that an operand has twice selects a diagonal.
Factor without_repeats(Factor x) {
  for (int second = 0; second < x.value.rank(); ++second) {
    const int label = x.labels[second], first = x.axis_of(label);
    if (first == second) continue;
    const Index size = x.value.dim(first);
    x.value.graph->require(is_equal(size, x.value.dim(second)),
                           fmt::format("axes {} and {} of {} have one label and two sizes", first,
                                       second, to_string(x.value.type())));
    std::vector<int> order;
    Labels labels;
    Shape merged;
    for (int axis = 0; axis < x.value.rank(); ++axis) {
      if (axis == first || axis == second) continue;
      order.push_back(axis);
      labels.push_back(x.labels[axis]);
      merged.push_back(x.value.dim(axis));
    }
    order.insert(order.end(), {first, second});
    labels.push_back(label);
    merged.push_back(size * size);
    const Value flat = ops::reshape(ops::transpose(x.value, order), merged);
    const Value steps = ops::iota(*flat.graph, size);
    return without_repeats(
        {ops::gather(flat, steps * count(steps, size + 1), flat.rank() - 1), labels});
  }
  return x;
}

// The product, summed over the labels that are not `needed`.
Factor contract(Factor a, Factor b, const Labels& needed) {
  // An axis of one element broadcasts, just as a label that is absent does.
  const auto drop_own = [&](const Factor& x, const Factor& other) {
    return x.summed_over(those(x.labels, [&](int label) {
      return has_label(other.labels, label) ? x.dims_of({label})[0] == 1
                                            : !has_label(needed, label);
    }));
  };
  a = drop_own(a, b);
  b = drop_own(b, a);
  a = drop_own(a, b);

  const Labels shared = those(a.labels, [&](int label) { return has_label(b.labels, label); });
  const Labels batch = those(shared, [&](int label) { return has_label(needed, label); });
  const Labels inner = those(shared, [&](int label) { return !has_label(needed, label); });
  const Labels rows = those(a.labels, [&](int label) { return !has_label(shared, label); });
  const Labels columns = those(b.labels, [&](int label) { return !has_label(shared, label); });
  const Labels labels = joined({batch, rows, columns});
  if (inner.empty()) return {a.arranged(labels) * b.arranged(labels), labels};

  for (const int label : inner)
    a.value.graph->require(is_equal(a.dims_of({label})[0], b.dims_of({label})[0]),
                           fmt::format("{} and {} give one label two sizes",
                                       to_string(a.value.type()), to_string(b.value.type())));
  // All the rows but the last stay axes of their own, along which `b` broadcasts.
  const Labels outer = joined({batch, rows});
  Shape left = a.dims_of(outer), right = b.dims_of(outer);
  if (rows.empty())
    left.emplace_back(1);
  else
    right.pop_back();
  left.push_back(product(a.dims_of(inner)));
  right.insert(right.end(), {product(b.dims_of(inner)), product(b.dims_of(columns))});
  const Value y = ops::matmul(ops::reshape(a.arranged(joined({outer, inner})), left),
                              ops::reshape(b.arranged(joined({batch, inner, columns})), right));
  Shape shape = dims_between(y, 0, static_cast<int>(outer.size()));
  for (const Index& dim : b.dims_of(columns)) shape.push_back(dim);
  return {ops::reshape(y, shape), labels};
}

std::vector<Factor> read_factors(std::string_view terms, const Values& operands) {
  if (std::ranges::count(terms, ',') + 1 != std::ssize(operands))
    throw bad_equation(fmt::format("{} does not label {}", quote(terms),
                                   count_of(std::ssize(operands), "operand")));
  std::vector<Factor> factors;
  for (const Value x : operands) {
    const std::string_view term = terms.substr(0, terms.find(','));
    terms.remove_prefix(std::min(term.size() + 1, terms.size()));
    const int letters = static_cast<int>(read_labels(term, 0).size());
    factors.push_back({x, read_labels(term, x.rank() - letters)});
    if (std::ssize(factors.back().labels) != x.rank())
      throw bad_equation(fmt::format("{} does not label {}", quote(term), to_string(x.type())));
  }
  return factors;
}

// Without a `term` they are those of the ellipsis, and then the letters that occur once, sorted.
Labels read_result(std::optional<std::string_view> term, Labels given) {
  std::ranges::sort(given);
  const int hidden_axes = given.empty() ? 0 : std::max(-given[0], 0);
  if (!term)
    return joined({axes_between(-hidden_axes, 0), those(given, [&](int label) {
                     return label > 0 && std::ranges::count(given, label) == 1;
                   })});
  const Labels result = read_labels(*term, hidden_axes);
  for (const int label : result)
    if (!has_label(given, label) || std::ranges::count(result, label) > 1)
      throw bad_equation(fmt::format(
          "the result {} repeats a label, or has one that no operand has", quote(*term)));
  return result;
}

}  // namespace

Value matrix_product(Value a, Value b) {
  need_rank(a, 1, a.rank(), "a vector or matrices");
  need_rank(b, 1, b.rank(), "a vector or matrices");
  const Value left = a.rank() == 1 ? unsqueeze(a, {0}) : a;
  const Value y = ops::matmul(left, b.rank() == 1 ? unsqueeze(b, {1}) : b);
  std::vector<int> added;
  if (a.rank() == 1) added.push_back(y.rank() - 2);
  if (b.rank() == 1) added.push_back(y.rank() - 1);
  return squeeze(y, added);
}

Value transpose_matrices(Value x) {
  if (x.rank() < 2) return x;
  std::vector<int> order = axes_between(0, x.rank());
  std::swap(order[order.size() - 2], order.back());
  return ops::transpose(x, order);
}

Value einsum(std::string_view equation, const Values& operands) {
  std::string text(equation);
  std::erase(text, ' ');
  const size_t arrow = text.find("->");
  const std::vector<Factor> factors = read_factors(text.substr(0, arrow), operands);
  const auto labels_from = [&](size_t first) {
    Labels labels;
    for (const Factor& x : std::span(factors).subspan(first)) labels = joined({labels, x.labels});
    return labels;
  };
  const Labels result = read_result(arrow == std::string::npos
                                        ? std::nullopt
                                        : std::optional(std::string_view(text).substr(arrow + 2)),
                                    labels_from(0));

  Factor total = without_repeats(factors[0]);
  for (size_t i = 1; i < factors.size(); ++i)
    total = contract(total, without_repeats(factors[i]), joined({result, labels_from(i + 1)}));
  return total
      .summed_over(those(total.labels, [&](int label) { return !has_label(result, label); }))
      .arranged(result);
}

}  // namespace burnish::spell
