// The tensors that users make. Each is immutable, and holds those that it is computed from.
#pragma once

#include <variant>

#include "api/element.h"
#include "api/tracer.h"
#include "ops/defined.h"

namespace burnish::api {

struct Array {
  struct Input {};

  Buffer buffer;  // Its name, type and shape.
  std::variant<Input, Tensor, ops::Definition> source;
  Arrays operands;  // The inputs of a definition.
  int depth = 0;    // Bounded, since they are freed recursively.
};

using ArrayPointer = std::shared_ptr<const Array>;

// Formulas and chains of tensors are walked recursively, so a thread with a small stack is refused.
void require_stack();

// Each extent is an integer or a dimension(). The name is any text.
ArrayPointer make_input(const std::string& name, const Elements& extents, DType type);

// Copies the row-major elements at `data`.
ArrayPointer make_constant(DType type, const std::vector<int64_t>& sizes, const void* data);

// `schedule` may be empty. It is called here, once for each setting of its knobs.
ArrayPointer compute_array(const std::string& name, const Elements& extents, const Formula& formula,
                           const ScheduleFunction& schedule);

// An index that comes from data is clamped to its axis.
Element read(const ArrayPointer& array, const Elements& indices);

}  // namespace burnish::api
