#include <fmt/format.h>

#include "frontend/formats.h"
#include "frontend/tensorflow/call.h"
#include "frontend/tensorflow/convert.h"
#include "support/text.h"

namespace burnish::tensorflow::convert {

Items constant(Call& call) {
  call.ignore_attributes();
  const std::string place = "the value of " + quote(call.node().name);
  const auto* stored = call.node().find<StoredTensor>("value");
  if (!stored) return {unsupported("a constant that is not made of numbers").within(place)};
  if (const auto* error = std::get_if<UserError>(stored)) return {error->within(place)};
  return {call.graph().add_constant(std::get<Tensor>(*stored))};
}

Items identities(Call& call) { return call.items(); }

Items identity(Call& call) {
  call.ignore_attributes();
  return {call.item(0)};
}

Items nothing(Call& call) {
  call.ignore_attributes();
  return {};
}

// One that is fed is never converted.
Items placeholder(Call& /*call*/) { throw invalid("nothing gives it a value"); }

Items variable(Call& call) {
  if (call.attribute<StoredTensor>("value")) return constant(call);
  call.ignore_attributes();
  return {UserError({.cause = fmt::format("the graph is not frozen: the variable {} has no value",
                                          quote(call.node().name)),
                     .cure = std::string(freezing_cure)})};
}

}  // namespace burnish::tensorflow::convert
