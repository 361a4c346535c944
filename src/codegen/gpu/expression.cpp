#include "codegen/gpu/expression.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "codegen/gpu/arithmetic.h"
#include "ir/lanes.h"
#include "ir/rewrite.h"
#include "support/error.h"

namespace burnish::gpu {
namespace {

const std::string& of_lane(const std::vector<std::string>& names, int64_t lane) {
  return names[names.size() == 1 ? 0 : lane];
}

std::string_view words_name(int64_t bytes) {
  return bytes == 4 ? "u32" : bytes == 8 ? "u32x2" : "u32x4";
}

// A comparison of two indices needs no more bits than they have.
std::optional<std::string> compare_indices(const Apply& apply, Writer& out) {
  if (apply.fn != Fn::less && apply.fn != Fn::less_equal && apply.fn != Fn::equal)
    return std::nullopt;
  const std::optional<Index> a = as_index(apply.arguments[0]), b = as_index(apply.arguments[1]);
  if (!a || !b) return std::nullopt;
  const std::array sides{out.any_index(*a), out.any_index(*b)};
  return spell_apply(apply, DType::boolean, sides);
}

}  // namespace

bool ExpressionWriter::fits(const Store& store, const Var& lane) {
  return std::ranges::none_of(store.writes, [&](const Write& write) {
    return depends_on(write.condition, lane) || lanes_part(write.value, lane);
  });
}

int64_t ExpressionWriter::lanes_of(const Expr& x) const {
  return lane_ && depends_on(x, *lane_) ? lane_->extent().constant() : 1;
}

Index ExpressionWriter::in_lane(const Index& index, int64_t lane) const {
  return lane_ ? substitute(index, {{*lane_, lane}}) : index;
}

ExpressionWriter::Names ExpressionWriter::emit(const Expr& x) {
  if (const auto found = emitted_.find(x); found != emitted_.end()) return found->second;
  const Overloaded cases{
      [&](const Constant& known) { return Names{spell_constant(x.dtype(), known.value)}; },
      [&](const IndexValue& value) {
        Names names;
        for (int64_t lane = 0; lane < lanes_of(x); ++lane)
          names.push_back(out_.define("i64", out_.wide_index(in_lane(value.index, lane))));
        return names;
      },
      [&](const Load& read) { return emit_load(read); },
      [&](const Lookup& found) {
        bind_position(found.var, found.position);
        return ExpressionWriter(*this).emit(found.body);
      },
      [&](const Reduced&) -> Names { throw InternalError("reductions have become loops"); },
      [&](const Apply& apply) {
        if (apply.fn == Fn::guard) return emit_guard(x);
        if (const std::optional<Expr> expanded = expand_for_gpu(apply, x.dtype()))
          return emit(*expanded);
        if (x.dtype() == DType::boolean && lanes_of(x) == 1)
          if (const std::optional<std::string> test = compare_indices(apply, out_))
            return Names{out_.define("bool", *test)};
        return emit_apply(apply, x.dtype());
      }};
  return emitted_[x] = std::visit(cases, x.node().value);
}

ExpressionWriter::Names ExpressionWriter::emit_apply(const Apply& apply, DType type) {
  std::vector<Names> arguments;
  for (const Expr& argument : apply.arguments) arguments.push_back(emit(argument));
  Names results;
  for (int64_t lane = 0; lane < std::ssize(std::ranges::max(arguments, {}, &Names::size)); ++lane) {
    Names own;
    for (const Names& argument : arguments) own.push_back(of_lane(argument, lane));
    results.push_back(out_.define(type_name(type), spell_apply(apply, type, own)));
  }
  return results;
}

ExpressionWriter::Names ExpressionWriter::emit_guard(const Expr& x) {
  const Exprs& arguments = x.as<Apply>()->arguments;
  const std::string condition = scalar(arguments[0]);
  Names results(lanes_of(x));
  for (std::string& result : results) result = out_.fresh("t");
  out_.line(fmt::format("{} {};", type_name(x.dtype()), fmt::join(results, ", ")));
  // What is written inside is not known outside.
  const auto arm = [&](const Expr& value) {
    const Names names = ExpressionWriter(*this).emit(value);
    for (int64_t lane = 0; lane < std::ssize(results); ++lane)
      out_.line(fmt::format("{} = {};", results[lane], of_lane(names, lane)));
  };
  out_.block(fmt::format("if ({})", condition), [&] { arm(arguments[1]); });
  out_.block("else", [&] { arm(arguments[2]); });
  return results;
}

void ExpressionWriter::bind_position(const Var& axis, const Expr& position) {
  const std::string given = scalar(position),
                    last = out_.define("i64", out_.index(axis.extent() - 1));
  out_.line(fmt::format("const {0} {1} = {2} < 0 || {3} < 0 ? 0 : {2} < {3} ? {2} : {3};",
                        out_.index_type(), out_.bind(axis), given, last));
}

std::string ExpressionWriter::element(const Load& place) {
  return fmt::format("{}[{}]", arrays_.at(place.buffer).name,
                     out_.index(place.buffer.position(place.indices)));
}

std::optional<std::string> ExpressionWriter::as_words(const Load& place) {
  const Array& array = arrays_.at(place.buffer);
  if (!lane_ || !array.is_aligned || !is_whole_vector(place, *lane_)) return std::nullopt;
  const int64_t size = size_bytes(place.buffer.dtype()), bytes = size * lane_->extent().constant();
  if (size > 4 || (bytes != 4 && bytes != 8 && bytes != 16)) return std::nullopt;
  return fmt::format("*({} {}*)&{}", array.space, words_name(bytes),
                     element({place.buffer, substitute(place.indices, {{*lane_, 0}})}));
}

ExpressionWriter::Names ExpressionWriter::emit_load(const Load& read) {
  const DType type = read.buffer.dtype();
  const int64_t lanes = lanes_of(load(read)), size = size_bytes(type);
  const std::optional<std::string> words = lanes > 1 ? as_words(read) : std::nullopt;
  const std::string whole = words ? out_.define(words_name(lanes * size), *words) : "";
  Names names;
  for (int64_t lane = 0; lane < lanes; ++lane) {
    std::string value;
    if (words) {
      std::string bits =
          lanes * size == 4 ? whole : fmt::format("{}.{}", whole, "xyzw"[lane * size / 4]);
      if (lane * size % 4 != 0) bits += fmt::format(" >> {}", lane * size % 4 * 8);
      value = spell_from_bits(type, bits);
    } else {
      Indices indices;
      for (const Index& index : read.indices) indices.push_back(in_lane(index, lane));
      value = element({read.buffer, indices}) + (type == DType::boolean ? " != 0" : "");
    }
    names.push_back(out_.define(type_name(type), value));
  }
  return names;
}

void ExpressionWriter::emit(const Store& store) {
  std::vector<Names> values;
  std::vector<std::string> conditions;
  for (const Write& write : store.writes) {
    values.push_back(emit(write.value));
    conditions.push_back(scalar(write.condition));
  }
  for (size_t i = 0; i < values.size(); ++i) {
    const auto make = [&] { emit_write(store.writes[i], values[i]); };
    if (as_boolean(store.writes[i].condition).value_or(false))
      make();
    else
      out_.block(fmt::format("if ({})", conditions[i]), make);
  }
}

void ExpressionWriter::emit_write(const Write& write, const Names& values) {
  const DType type = write.buffer.dtype();
  const int64_t lanes = lane_ ? lane_->extent().constant() : 1, size = size_bytes(type);
  const std::optional<std::string> place = as_words({write.buffer, write.indices});
  Names words((lanes * size + 3) / 4);
  for (int64_t lane = 0; lane < lanes; ++lane) {
    if (place) {
      const std::string bits = (size < 4 ? "(u32)" : "") + spell_bits(type, of_lane(values, lane));
      const int64_t shift = lane * size % 4 * 8;
      words[lane * size / 4] += shift == 0 ? bits : fmt::format(" | {} << {}", bits, shift);
      continue;
    }
    Indices indices;
    for (const Index& index : write.indices) indices.push_back(in_lane(index, lane));
    out_.line(fmt::format("{} = {};", element({write.buffer, indices}), of_lane(values, lane)));
  }
  if (place)
    out_.line(fmt::format("{} = {}({});", *place,
                          words.size() == 1   ? ""
                          : words.size() == 2 ? "pair"
                                              : "quad",
                          fmt::join(words, ", ")));
}

}  // namespace burnish::gpu
