// Means, softmax and the normalisations. Reduced axes stay in the shape, with one element.
#pragma once

#include "graph/graph.h"

namespace burnish::spell {

// Over no axes, each of these takes every element by itself.
Value reduce(Value x, Reducer reducer, const std::vector<int>& axes);
template <Reducer reducer>
Value reduce_by(Value x, const std::vector<int>& axes) {
  return reduce(x, reducer, axes);
}
Value sum(Value x, const std::vector<int>& axes);
Value mean(Value x, const std::vector<int>& axes);
Value norm(Value x, const std::vector<int>& axes, double p);
Value log_sum_exp(Value x, const std::vector<int>& axes);
Value softmax(Value x, const std::vector<int>& axes);
Value log_softmax(Value x, const std::vector<int>& axes);

struct Running {
  bool backward;
  bool exclusive;  // Each total leaves out its own element.
};

// Running sums or products.
Value running(Value x, Reducer reducer, int axis, Running how);
// Element i along `axis` is the log_sum_exp of the first i + 1.
Value running_log_sum_exp(Value x, int axis);

struct Standardized {
  Value result;  // (x - mean) * inverse_deviation
  Value mean;
  Value inverse_deviation;
};

Standardized standardize(Value x, const std::vector<int>& axes, double epsilon);

// The same about a mean of zero: divides by the root of the mean square.
Standardized rescale(Value x, const std::vector<int>& axes, double epsilon);

struct BatchNorm {
  Value gamma;
  Value beta;
  Value mean;
  Value variance;
  double epsilon;
};

// Each parameter has one value for each channel, or the shape of a whole item of the batch.
Value batch_norm(Value x, const BatchNorm& parameters);

}  // namespace burnish::spell
