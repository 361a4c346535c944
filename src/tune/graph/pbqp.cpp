// A variable with one neighbour can go: whatever that neighbour chooses, its best answer is known,
// and the cost of that answer moves to the neighbour. One with two neighbours becomes an edge
// between them in the same way. When the rest has been chosen, they choose in reverse order.
#include "tune/graph/pbqp.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "support/error.h"

namespace burnish {
namespace {

using Costs = Pbqp::Costs;

// `costs`, with those of an edge whose other end has chosen `option`.
Costs given(Costs costs, const Pbqp::Matrix& edge, size_t option) {
  for (size_t i = 0; i < costs.size(); ++i) costs[i] += edge[i][option];
  return costs;
}

int cheapest(const Costs& costs) {
  return static_cast<int>(std::ranges::min_element(costs) - costs.begin());
}

}  // namespace

int Pbqp::add_variable(size_t options) {
  variables_.push_back({Costs(options)});
  return static_cast<int>(variables_.size()) - 1;
}

void Pbqp::add(int variable, const Costs& costs) {
  Costs& own = variables_.at(variable).costs;
  for (size_t i = 0; i < own.size(); ++i) own[i] += costs.at(i);
}

void Pbqp::add(int first, int second, const Matrix& costs) {
  ensure(first != second, "an edge joins two variables");
  Variable &a = variables_.at(first), &b = variables_.at(second);
  const size_t rows = a.costs.size(), columns = b.costs.size();
  Matrix& forth = a.edges.try_emplace(second, rows, Costs(columns)).first->second;
  Matrix& back = b.edges.try_emplace(first, columns, Costs(rows)).first->second;
  for (size_t i = 0; i < rows; ++i)
    for (size_t j = 0; j < columns; ++j) back[j][i] = forth[i][j] += costs.at(i).at(j);
}

double Pbqp::cost_of(std::span<const int> choices) const {
  double total = 0;
  for (int i = 0; i < std::ssize(variables_); ++i) {
    total += variables_[i].costs[choices[i]];
    for (const auto& [other, edge] : variables_[i].edges)
      if (other < i) total += edge[choices[i]][choices[other]];
  }
  return total;
}

Pbqp::Variable Pbqp::detach(int variable) {
  Variable& own = variables_[variable];
  for (const auto& [other, edge] : own.edges) variables_[other].edges.erase(variable);
  return std::exchange(own, {Costs(own.costs.size())});
}

void Pbqp::fold_into_neighbours(const Variable& gone) {
  if (gone.edges.empty()) return;
  const auto& [first, to_first] = *gone.edges.begin();
  const auto& [second, to_second] = *gone.edges.rbegin();
  Costs alone;
  Matrix paired;
  for (size_t i = 0; i < to_first[0].size(); ++i) {
    const Costs costs = given(gone.costs, to_first, i);
    alone.push_back(std::ranges::min(costs));
    paired.emplace_back();
    for (size_t j = 0; j < to_second[0].size(); ++j)
      paired.back().push_back(std::ranges::min(given(costs, to_second, j)));
  }
  if (first == second)
    add(first, alone);
  else
    add(first, second, paired);
}

void Pbqp::fix(int variable, int option) {
  const Variable gone = detach(variable);
  for (const auto& [other, edge] : gone.edges) add(other, edge[option]);
}

std::vector<int> Pbqp::branch(int variable, size_t most_cases) const {
  const Variable& own = variables_[variable];
  std::vector<int> options(own.costs.size());
  std::iota(options.begin(), options.end(), 0);
  if (most_cases < options.size()) {
    Costs hoped = own.costs;
    for (const auto& [other, edge] : own.edges)
      for (const int option : options)
        hoped[option] += std::ranges::min(
            given(variables_[other].costs, variables_[other].edges.at(variable), option));
    options = {cheapest(hoped)};
  }

  std::vector<int> best;
  for (const int option : options) {
    Pbqp rest = *this;
    rest.fix(variable, option);
    std::vector<int> choices = rest.solve(most_cases / options.size());
    choices[variable] = option;
    if (best.empty() || cost_of(choices) < cost_of(best)) best = std::move(choices);
  }
  return best;
}

std::vector<int> Pbqp::solve(size_t most_cases) const {
  Pbqp rest = *this;
  std::vector<std::pair<int, Variable>> folded;
  std::vector<bool> is_folded(variables_.size());
  std::vector<int> pending(variables_.size());
  std::iota(pending.begin(), pending.end(), 0);
  while (!pending.empty()) {
    const int variable = pending.back();
    pending.pop_back();
    if (is_folded[variable] || rest.variables_[variable].edges.size() > 2) continue;
    is_folded[variable] = true;
    const Variable& gone = folded.emplace_back(variable, rest.detach(variable)).second;
    rest.fold_into_neighbours(gone);
    for (const auto& [other, edge] : gone.edges) pending.push_back(other);
  }

  std::vector<int> choices(variables_.size());
  if (folded.size() < variables_.size()) {
    const auto busiest = std::ranges::max_element(
        rest.variables_, {}, [](const Variable& variable) { return variable.edges.size(); });
    choices = rest.branch(static_cast<int>(busiest - rest.variables_.begin()), most_cases);
  }
  for (auto entry = folded.rbegin(); entry != folded.rend(); ++entry) {
    Costs costs = entry->second.costs;
    for (const auto& [other, edge] : entry->second.edges)
      costs = given(costs, edge, choices[other]);
    choices[entry->first] = cheapest(costs);
  }
  return choices;
}

}  // namespace burnish
