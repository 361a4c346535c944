// Choosing an option for each of many variables, where costs depend on one choice or on a pair:
// a partitioned boolean quadratic problem.
#pragma once

#include <cstddef>
#include <limits>
#include <map>
#include <span>
#include <vector>

namespace burnish {

class Pbqp {
 public:
  using Costs = std::vector<double>;
  using Matrix = std::vector<Costs>;  // By the first variable's option, then the second's.

  static constexpr double forbidden = std::numeric_limits<double>::infinity();

  int add_variable(size_t options);
  void add(int variable, const Costs& costs);
  void add(int first, int second, const Matrix& costs);

  double cost_of(std::span<const int> choices) const;

  // The cheapest choices, if the graph is a chain, a tree or any nest of parallel branches, or
  // becomes one when a few variables are tried every way: `most_cases` bounds those ways. Beyond
  // that, variables are fixed at what looks best nearby. Ties go to the lower option.
  std::vector<int> solve(size_t most_cases = 1024) const;

 private:
  struct Variable {
    Costs costs;
    std::map<int, Matrix> edges;  // By neighbour.
  };

  Variable detach(int variable);
  void fold_into_neighbours(const Variable& gone);
  void fix(int variable, int option);
  std::vector<int> branch(int variable, size_t most_cases) const;

  std::vector<Variable> variables_;
};

}  // namespace burnish
