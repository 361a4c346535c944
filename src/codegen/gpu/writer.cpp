#include "codegen/gpu/writer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace burnish::gpu {

std::string_view type_name(DType type) {
  constexpr std::array names{"bool", "i8",  "i16", "i32", "i64", "u8", "u16",
                             "u32",  "u64", "u16", "u16", "f32", "f64"};
  return names.at(static_cast<size_t>(type));
}

std::string_view element_name(DType type) {
  return type == DType::boolean ? "u8" : type_name(type);
}

std::string integer_literal(int64_t value) {
  if (value > INT32_MIN && value <= INT32_MAX) return std::to_string(value);
  return fmt::format("(i64)U64({:#x})", static_cast<uint64_t>(value));
}

void Writer::line(std::string_view text) {
  text_.append(2 * scopes_.size(), ' ').append(text).append("\n");
}

std::string Writer::fresh(std::string_view hint) {
  std::string name;
  for (const char letter : hint.substr(0, 16))
    if (letter >= 'a' && letter <= 'z') name += letter;
  return fmt::format("{}_{}", name.empty() ? "v" : name, names_++);
}

std::string Writer::define(std::string_view type, std::string_view value) {
  std::string name = fmt::format("t{}", names_++);
  line(fmt::format("const {} {} = {};", type, name, value));
  return name;
}

std::string Writer::bind(const Var& var) {
  return vars_.insert_or_assign(var, Name{fresh(var.name()), is_large_}).first->second.text;
}

std::string Writer::bind_symbol(const Var& var) {
  return vars_.insert_or_assign(var, Name{fresh("size"), true}).first->second.text;
}

// Whether no sum of any of its terms can leave 32 bits.
bool Writer::is_small(const Index& index) {
  double reach = std::abs(static_cast<double>(index.offset()));
  for (const auto& [coefficient, atom] : index.terms())
    reach += std::abs(static_cast<double>(coefficient)) *
             static_cast<double>(std::max(-atom->bounds.low, atom->bounds.high));
  return reach <= INT32_MAX;
}

bool Writer::has_large_numbers(const Index& index) {
  const auto is_large = [](int64_t number) { return std::abs(number) >= 1 << 30; };
  return is_large(index.offset()) ||
         std::ranges::any_of(index.terms(), is_large, &Term::coefficient);
}

std::string Writer::spell(const Index& index, bool is_wide) {
  std::string text;
  for (const auto& [coefficient, atom] : index.terms()) {
    const std::string factor = spell(atom, is_wide);
    text += coefficient < 0 ? (text.empty() ? "-" : " - ") : (text.empty() ? "" : " + ");
    const int64_t size = std::abs(coefficient);
    text += size == 1 ? factor : fmt::format("{} * {}", factor, integer_literal(size));
  }
  if (text.empty()) return integer_literal(index.offset());
  if (index.offset() == 0) return text;
  return text + (index.offset() < 0 ? " - " : " + ") + integer_literal(std::abs(index.offset()));
}

std::string Writer::spell(const Atom& atom, bool is_wide) {
  if (atom->kind == AtomKind::var) {
    const Name& name = vars_.at(Var(atom));
    return name.is_wide == is_wide ? name.text : (is_wide ? "(i64)" : "(int)") + name.text;
  }
  if (!is_wide && atom->kind != AtomKind::product && !std::ranges::all_of(atom->operands, is_small))
    return "(int)" + spell(atom, true);
  if (atom->kind == AtomKind::floor_div || atom->kind == AtomKind::mod)
    return divide(*atom, is_wide);
  std::vector<std::string> operands;
  for (const Index& operand : atom->operands)
    operands.push_back(remember(spell(operand, is_wide), is_wide));
  if (atom->kind == AtomKind::product)
    return remember(fmt::format("{}", fmt::join(operands, " * ")), is_wide);
  return remember(fmt::format("{0} {2} {1} ? {0} : {1}", operands[0], operands[1],
                              atom->kind == AtomKind::min ? '<' : '>'),
                  is_wide);
}

std::string Writer::divide(const AtomNode& atom, bool is_wide) {
  const Index &dividend = atom.operands[0], &divisor = atom.operands[1];
  const std::string a = remember(spell(dividend, is_wide), is_wide),
                    b = remember(spell(max(divisor, 1), is_wide), is_wide);
  const bool is_quotient = atom.kind == AtomKind::floor_div;
  if (always_at_most(0, dividend))
    return remember(fmt::format("({0}){1} {3} ({0}){2}", is_wide ? "u64" : "u32", a, b,
                                is_quotient ? '/' : '%'),
                    is_wide);
  return remember(is_quotient ? fmt::format("{0} / {1} - ({0} % {1} < 0)", a, b)
                              : fmt::format("{0} % {1} + ({0} % {1} < 0 ? {1} : 0)", a, b),
                  is_wide);
}

std::string Writer::remember(std::string value, bool is_wide) {
  if (value.find_first_of(" -") == std::string::npos) return value;
  const std::string_view type = is_wide ? "i64" : "int";
  const std::string key = std::string(type) + value;
  for (const auto& scope : scopes_)
    if (const auto found = scope.find(key); found != scope.end()) return found->second;
  return scopes_.back()[key] = define(type, value);
}

}  // namespace burnish::gpu
