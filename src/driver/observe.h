// What a float model does with samples, on this machine.
#pragma once

#include <span>
#include <vector>

#include "driver/samples.h"
#include "passes/range.h"

namespace burnish {

struct Observation {
  std::vector<ValueRange> ranges;            // For each of the values. Every one includes zero.
  std::vector<std::vector<Tensor>> outputs;  // For each sample.
};

// Throws a UserError, which names their `source`, if a sample makes one of `values` infinite or a
// NaN.
Observation observe(Graph graph, std::span<const ScaledValue> values,
                    std::span<const Sample> samples, std::string_view source);

}  // namespace burnish
