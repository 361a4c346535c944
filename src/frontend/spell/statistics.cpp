#include "frontend/spell/statistics.h"

#include <limits>

#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/functions.h"
#include "frontend/spell/measured.h"
#include "ops/broadcast.h"
#include "ops/cumulate.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/iota.h"
#include "ops/reduce.h"

namespace burnish::spell {

Value reduce(Value x, Reducer reducer, const std::vector<int>& axes) {
  return axes.empty() ? x : ops::reduce(x, reducer, axes);
}

Value sum(Value x, const std::vector<int>& axes) { return reduce(x, Reducer::sum, axes); }

Value mean(Value x, const std::vector<int>& axes) {
  Index terms = 1;
  for (const int axis : axes) terms = terms * x.dim(axis);
  const Value total = sum(x, axes), divisor = count(x, terms);
  return is_float(x.dtype()) ? total * (1 / divisor) : total / divisor;
}

Value norm(Value x, const std::vector<int>& axes, double p) {
  return power(sum(power(p == 2 ? x : unary(Fn::abs, x), p), axes), 1 / p);
}

Value log_sum_exp(Value x, const std::vector<int>& axes) {
  // An infinite peak is not taken out, as infinity less infinity is no number.
  const Value peak = reduce(x, Reducer::max, axes);
  const Value finite = less(unary(Fn::abs, peak), std::numeric_limits<double>::infinity());
  const Value shift = select(finite, peak, number(x, 0));
  return unary(Fn::log, sum(unary(Fn::exp, x - shift), axes)) + shift;
}

Value softmax(Value x, const std::vector<int>& axes) {
  const Value powers = unary(Fn::exp, x - reduce(x, Reducer::max, axes));
  return powers / sum(powers, axes);
}

// The peak's term, 1, is kept out of the sum, which would round a confident model's loss to 0.
Value log_softmax(Value x, const std::vector<int>& axes) {
  const Value shifted = x - reduce(x, Reducer::max, axes), zero = number(x, 0);
  const Value is_peak = equal(shifted, zero);
  const Value ties = sum(select(is_peak, number(x, 1), zero), axes) - 1;
  return shifted - log1p(sum(select(is_peak, zero, unary(Fn::exp, shifted)), axes) + ties);
}

Value running(Value x, Reducer reducer, int axis, Running how) {
  if (how.backward) x = reverse(x, axis);
  if (how.exclusive) {
    Indices before(x.rank()), after(x.rank());
    before[axis] = 1;
    after[axis] = -1;
    x = pad_or_crop(x, before, after, ops::PadMode::constant, reducer == Reducer::sum ? 0 : 1);
  }
  x = ops::cumulate(x, reducer, axis);
  return how.backward ? reverse(x, axis) : x;
}

// By doubling the reach of each element. No one shift would suit every prefix.
Value running_log_sum_exp(Value x, int axis) {
  const Index& size = x.dim(axis);
  for (int64_t reach = 1; reach < std::min(size.bounds().high, any_size.high); reach *= 2) {
    const Value i = ops::iota(*x.graph, size);
    const Value earlier = ops::gather(x, ops::relu(i - static_cast<double>(reach)), axis);
    const Value is_whole = along(less(i, static_cast<double>(reach)), axis, x.rank());
    x = select(is_whole, x, log_add_exp(x, earlier));
  }
  return x;
}

// In two passes: the mean square less the squared mean cancels badly.
Standardized standardize(Value x, const std::vector<int>& axes, double epsilon) {
  const Value centre = mean(x, axes);
  const Standardized scaled = rescale(x - centre, axes, epsilon);
  return {scaled.result, centre, scaled.inverse_deviation};
}

Standardized rescale(Value x, const std::vector<int>& axes, double epsilon) {
  const Value inverse = 1 / unary(Fn::sqrt, mean(x * x, axes) + epsilon);
  return {x * inverse, ops::broadcast(number(x, 0), inverse.shape()), inverse};
}

Value batch_norm(Value x, const BatchNorm& parameters) {
  const auto fit = [&](Value parameter) {
    return ops::cast(parameter.rank() > 1 && parameter.rank() == x.rank() - 1
                         ? parameter
                         : per_channel(parameter, x),
                     x.dtype());
  };
  const Value gamma = fit(parameters.gamma), beta = fit(parameters.beta);
  const Value scale = gamma / unary(Fn::sqrt, fit(parameters.variance) + parameters.epsilon);
  const Value shift = beta - fit(parameters.mean) * scale;
  return x * scale + shift;
}

}  // namespace burnish::spell
