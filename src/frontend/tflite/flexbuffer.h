// Reads the options of a custom operator, which are a map in the FlexBuffers format.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace burnish::tflite {

// The entries that are numbers or booleans.
std::map<std::string, double> read_numbers(std::string_view bytes);

}  // namespace burnish::tflite
