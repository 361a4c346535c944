// The table of TFLite's operators. Most are TensorFlow's in another notation, so a row says how to
// write one as a TensorFlow node.
#pragma once

#include <span>

#include "frontend/tensorflow/model.h"

namespace burnish::tflite {

// How a field of an operator's options becomes an attribute.
struct Option {
  enum class Kind : uint8_t {
    integer,
    flag,
    real,
    list,
    word,    // A byte that selects one of `words`.
    window,  // The columns of a stride or a size, whose rows are in the next field.
    volume,  // The same, with its depth in the field before those two.
    subgraph,
    operand,      // An integer that TensorFlow takes as a last input instead.
    activation,   // It becomes a node of its own.
    fixed,        // No field: the attribute is always `words`.
    set,          // No field: the flag is always set.
    result_type,  // The attribute is the type of the output that has the number of the field.
    unsupported,  // A byte that must be 0.
  };

  Kind kind;
  int field;
  std::string_view name;
  std::string_view words;
};

// How an operator works on quantised tensors.
enum class Integers : uint8_t {
  as_floats,  // On the real numbers that they stand for.
  as_stored,
  product,  // It sums products of two inputs, and may add a bias.
  sum,
  average,
};

struct LiteOperator {
  int code;
  std::string_view name;
  // The TensorFlow operator that it is, or a converter of its own. Null if Burnish lacks it.
  std::variant<tensorflow::Converter, std::string_view> meaning;
  std::span<const Option> options;
  Integers integers = Integers::as_floats;

  tensorflow::Converter converter() const;
};

constexpr int custom_code = 32;

// Null for a code that is newer than the table, and for a custom operator that Burnish lacks.
const LiteOperator* find_operator(int code, std::string_view custom_name);

}  // namespace burnish::tflite
