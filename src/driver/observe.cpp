#include "driver/observe.h"

#include <fmt/format.h>

#include "driver/rehearsal.h"
#include "passes/quantize.h"
#include "support/text.h"

namespace burnish {

Observation observe(Graph graph, std::span<const ScaledValue> values,
                    std::span<const Sample> samples, std::string_view source) {
  const size_t own_outputs = graph.outputs().size();
  for (const ScaledValue& value : values)
    for (const Reducer reducer : {Reducer::min, Reducer::max})
      graph.add_output(fmt::format("extreme {}", graph.outputs().size()),
                       reduce_whole({&graph, value.id}, reducer));
  Rehearsal model(std::move(graph));

  Observation seen{.ranges = std::vector(values.size(), ValueRange{0, 0})};
  for (const Sample& sample : samples) {
    const std::vector<Tensor> outputs = at_place(source, [&] { return model.run(sample); });
    const std::span extremes = std::span(outputs).subspan(own_outputs);
    for (size_t i = 0; i < values.size(); ++i) {
      const ValueRange range{extremes[2 * i].elements<float>()[0],
                             extremes[2 * i + 1].elements<float>()[0]};
      if (range.low > range.high) continue;  // It had no elements.
      if (!range.is_finite())
        throw UserError({.where = std::string(source),
                         .cause = fmt::format("sample {} gives the layer {} an infinity or a NaN",
                                              seen.outputs.size(), quote(values[i].layer)),
                         .cure = "leave that sample out"});
      seen.ranges[i] = hull(seen.ranges[i], range);
    }
    seen.outputs.emplace_back(outputs.data(), extremes.data());
  }
  return seen;
}

}  // namespace burnish
