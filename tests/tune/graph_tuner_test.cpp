// The choice of layouts, on made-up timings, against brute force.
#include <gmock/gmock.h>

#include "support/random.h"
#include "tune/graph/survey.h"

namespace burnish {
namespace {

using Edges = std::vector<std::pair<int, int>>;

Pbqp::Matrix random_matrix(Random& random, double low, double high) {
  Pbqp::Matrix matrix(3, Pbqp::Costs(3));
  for (Pbqp::Costs& row : matrix)
    for (double& cell : row) cell = low + (high - low) * random.uniform();
  return matrix;
}

Pbqp random_problem(int variables, const Edges& edges, Random& random) {
  Pbqp problem;
  for (int i = 0; i < variables; ++i) {
    Pbqp::Costs costs = random_matrix(random, 0, 1)[0];
    if (random.below(4) == 0) costs[random.below(3)] = Pbqp::forbidden;
    problem.add(problem.add_variable(3), costs);
  }
  for (const auto& [a, b] : edges) problem.add(a, b, random_matrix(random, 0, 1));
  return problem;
}

template <class Cost>
double least_by_brute_force(int variables, const Cost& cost_of) {
  double least = Pbqp::forbidden;
  std::vector<int> choices(variables);
  for (int carry = 0; carry < variables;) {
    least = std::min(least, cost_of(choices));
    for (carry = 0; carry < variables && ++choices[carry] == 3; ++carry) choices[carry] = 0;
  }
  return least;
}

// The share by which the solution misses the best.
double excess(int variables, const Edges& edges, Random& random, size_t most_cases) {
  const Pbqp problem = random_problem(variables, edges, random);
  const auto cost_of = [&](const std::vector<int>& choices) { return problem.cost_of(choices); };
  return cost_of(problem.solve(most_cases)) / least_by_brute_force(variables, cost_of) - 1;
}

Edges random_edges(int variables, Random& random) {
  Edges edges;
  for (int a = 0; a < variables; ++a)
    for (int b = 0; b < a; ++b)
      if (random.below(3) > 0) edges.emplace_back(a, b);
  return edges;
}

TEST(Pbqp, TreesAndParallelBranchesNeedNoCases) {
  const Edges inception{{0, 1}, {1, 7}, {0, 2}, {2, 3}, {3, 7},
                        {0, 4}, {4, 5}, {5, 6}, {6, 7}, {0, 7}};
  for (uint64_t seed = 0; seed < 50; ++seed) {
    Random random(seed);
    Edges tree;
    for (int i = 1; i < 8; ++i) tree.emplace_back(i, random.below(i));
    EXPECT_NEAR(excess(8, tree, random, 1), 0, 1e-12) << seed;
    EXPECT_NEAR(excess(8, inception, random, 1), 0, 1e-12) << seed;
  }
}

TEST(Pbqp, EqualsBruteForceOnSmallDenseGraphsAndIsNearWithoutCases) {
  double without_cases = 0;
  for (uint64_t seed = 0; seed < 50; ++seed) {
    Random random(seed);
    EXPECT_NEAR(excess(8, random_edges(8, random), random, 1024), 0, 1e-12) << seed;
    without_cases += excess(8, random_edges(8, random), random, 1) / 50;
  }
  EXPECT_GT(without_cases, 0);
  EXPECT_LT(without_cases, 0.05);
}

TEST(Pbqp, SolvesALongChain) {
  Pbqp problem;
  problem.add(problem.add_variable(2), {1, 0});
  for (int i = 0; i < 20'000; ++i) problem.add(i, problem.add_variable(2), {{1, 0}, {0, 1}});
  EXPECT_EQ(problem.cost_of(problem.solve()), 0);
}

// Five kernels join four sites at random. The first reads the model's input.
struct SmallNetwork {
  explicit SmallNetwork(Random& random) {
    sites.sites.assign(4, {.options = {arrangements.begin(), arrangements.end()}});
    sites.sites[1].options = {Channels::narrow, Channels::last};
    for (int group = 0; group < 5; ++group) {
      const auto site = [&] { return std::optional(static_cast<int>(random.below(4))); };
      sites.contacts.push_back({group, group == 0 ? std::nullopt : site(), site()});
      GroupTimes times{random_matrix(random, 1, 2), random_matrix(random, 0.1, 0.5)};
      for (size_t i = 0; i < 3; ++i) {
        times.conversion[i][i] = 0;
        if (sites.contacts[group].result == 1) times.kernel[i][1] = Pbqp::forbidden;
        if (group == 0 && i > 0) times.kernel[i].assign(3, Pbqp::forbidden);
      }
      survey.emplace(group, times);
    }
  }

  // `choices` has the sites, and then the reads.
  double ms(const std::vector<int>& choices) const {
    double total = choices[1] == 1 ? Pbqp::forbidden : 0;
    for (const auto& [group, times] : survey) {
      const auto& [reader, source, result] = sites.contacts[group];
      const int read = choices[4 + group], written = choices[*result];
      total += times.kernel[read][written] * (read + written > 0 ? 1.005 : 1);
      if (source) total += times.conversion[choices[*source]][read];
    }
    return total;
  }

  double ms(const Layouts& layouts) const {
    std::vector<int> choices;
    for (const auto& part : {layouts.sites, layouts.reads})
      for (const Channels channels : part) choices.push_back(static_cast<int>(channels));
    return ms(choices);
  }

  Sites sites;
  Survey survey;
};

TEST(GraphTuner, EqualsBruteForceAndBeatsEachKernelAlone) {
  double together = 0, alone = 0;
  for (uint64_t seed = 0; seed < 30; ++seed) {
    Random random(seed);
    const SmallNetwork network(random);
    const double chosen = network.ms(choose_together(network.sites, network.survey));
    const auto ms = [&](const std::vector<int>& choices) { return network.ms(choices); };
    EXPECT_NEAR(chosen, least_by_brute_force(9, ms), 1e-12) << seed;
    together += chosen;
    alone += network.ms(choose_each_alone(network.sites, network.survey));
  }
  EXPECT_LT(together, 0.95 * alone);
  EXPECT_LT(alone, Pbqp::forbidden);
}

}  // namespace
}  // namespace burnish
