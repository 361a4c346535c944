// Reads the values of --input-shapes, --typical and --input-values, for load.h.
#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "frontend/load.h"
#include "support/error.h"
#include "support/text.h"

namespace burnish {
namespace {

constexpr std::string_view blanks = " \t\r\n";
constexpr std::string_view separators = " \t\r\n,;";

std::string_view trim(std::string_view text, std::string_view unwanted) {
  text.remove_prefix(std::min(text.find_first_not_of(unwanted), text.size()));
  return text.substr(0, text.find_last_not_of(unwanted) + 1);
}

UserError malformed_shapes(std::string cause) {
  return UserError({.where = "--input-shapes",
                    .cause = std::move(cause),
                    .cure = R"(write it like "data:[1,3,224,224] mask:[1,128]")"});
}

std::vector<int64_t> parse_sizes(std::string_view list) {
  std::vector<int64_t> sizes;
  if (trim(list, blanks).empty()) return sizes;
  for (size_t start = 0; start <= list.size();) {
    const size_t end = std::min(list.find(',', start), list.size());
    const std::string_view item = trim(list.substr(start, end - start), blanks);
    const std::optional<int64_t> size = parse_integer(item);
    if (!size) throw malformed_shapes(fmt::format("{} is not a size", quote(item)));
    sizes.push_back(*size);
    start = end + 1;
  }
  return sizes;
}

std::optional<double> parse_value(const std::string& word) {
  if (word == "true" || word == "True") return 1;
  if (word == "false" || word == "False") return 0;
  std::istringstream stream(word);
  double value = 0;
  return stream >> value && stream.eof() ? std::optional(value) : std::nullopt;
}

UserError malformed_typical(std::string cause) {
  return UserError({.where = "--typical",
                    .cause = std::move(cause),
                    .cure = R"(write it like "batch=4 seq=32,128")"});
}

// Takes the sizes off the front of `text`.
std::vector<int64_t> take_typical_sizes(std::string_view& text) {
  std::vector<int64_t> sizes;
  while (true) {
    text = trim(text, separators);
    const std::string_view word = text.substr(0, text.find_first_of(separators));
    const std::optional<int64_t> size = parse_integer(word);
    if (!size && !sizes.empty()) return sizes;
    if (!size || *size < 1 || *size > Graph::largest_dimension)
      throw malformed_typical(
          fmt::format("{} is not a size from 1 to {}", quote(word), Graph::largest_dimension));
    sizes.push_back(*size);
    text.remove_prefix(word.size());
  }
}

}  // namespace

InputShapes parse_input_shapes(std::string_view text) {
  InputShapes shapes;
  do {
    // A name may hold colons, brackets and spaces, so it ends only at a colon before a bracket.
    size_t open = text.find('[');
    while (open != std::string_view::npos && !trim(text.substr(0, open), blanks).ends_with(':'))
      open = text.find('[', open + 1);
    const size_t close = text.find(']', open);
    if (close == std::string_view::npos)
      throw malformed_shapes(fmt::format("{} is not a name and a shape", quote(text)));
    const std::string_view head = trim(text.substr(0, open), blanks);
    const std::string_view name = trim(head.substr(0, head.size() - 1), blanks);
    if (name.empty()) throw malformed_shapes("a shape has no name");
    if (!shapes.emplace(name, parse_sizes(text.substr(open + 1, close - open - 1))).second)
      throw malformed_shapes(fmt::format("{} has two shapes", quote(name)));
    text = trim(text.substr(close + 1), separators);
  } while (!text.empty());
  return shapes;
}

TypicalSizes parse_typical_sizes(std::string_view text) {
  TypicalSizes typical;
  do {
    const size_t sign = text.find('=');
    const std::string name(trim(text.substr(0, sign), blanks));
    if (sign == std::string_view::npos || name.empty())
      throw malformed_typical(fmt::format("{} is not a name and its sizes", quote(text)));
    text.remove_prefix(sign + 1);
    if (!typical.emplace(name, take_typical_sizes(text)).second)
      throw malformed_typical(fmt::format("{} is named twice", quote(name)));
  } while (!text.empty());
  return typical;
}

InputValues parse_input_values(std::string_view text) {
  const auto refuse = [](std::string cause) {
    return UserError({.where = "--input-values",
                      .cause = std::move(cause),
                      .cure = R"(write it like "is_training=false keep_prob=1")"});
  };
  InputValues values;
  for (const std::string& entry : split(text, separators)) {
    const size_t sign = entry.rfind('=');
    const std::string name = entry.substr(0, sign);
    const std::optional<double> value =
        sign == std::string::npos ? std::nullopt : parse_value(entry.substr(sign + 1));
    if (name.empty() || !value)
      throw refuse(fmt::format("{} is not a name and a value", quote(entry)));
    if (!values.emplace(name, *value).second)
      throw refuse(fmt::format("{} has two values", quote(name)));
  }
  if (values.empty()) throw refuse("it names no input");
  return values;
}

}  // namespace burnish
