// An interpreter that works on columns. The innermost axes of a stage are taken a few thousand
// points at a time, and each node of an expression is one tight loop over those points, so the cost
// of walking the expression is spread too thin to matter even for a hundred million weights.
#include "ir/evaluate.h"

#include <algorithm>

#include "ir/atom.h"
#include "support/half.h"

namespace burnish {
namespace {

constexpr int64_t most_points = 2048;

using Column = std::vector<Scalar>;

// Calls `use` with the elements of `tensor` as a span of their own type.
template <class Use>
void with_elements(const Tensor& tensor, Use use) {
  switch (tensor.dtype()) {
    case DType::boolean:
    case DType::u8: return use(tensor.elements<uint8_t>());
    case DType::i8: return use(tensor.elements<int8_t>());
    case DType::i16: return use(tensor.elements<int16_t>());
    case DType::u16: return use(tensor.elements<uint16_t>());
    case DType::i32: return use(tensor.elements<int32_t>());
    case DType::u32: return use(tensor.elements<uint32_t>());
    case DType::i64:
    case DType::u64: return use(tensor.elements<int64_t>());
    case DType::f16: return use(tensor.elements<Float16>());
    case DType::bf16: return use(tensor.elements<BFloat16>());
    case DType::f32: return use(tensor.elements<float>());
    case DType::f64: return use(tensor.elements<double>());
  }
}

template <class T>
Scalar widen(T element) {
  if constexpr (!std::is_integral_v<T>)
    return {.real = static_cast<double>(element)};
  else
    return {.integer = element};
}

template <class T>
T narrow(Scalar value) {
  if constexpr (!std::is_integral_v<T>)
    return static_cast<T>(value.real);
  else
    return static_cast<T>(value.integer);
}

// Steps through every point of `axes`, in row-major order.
template <class Visit>
void for_each_point(std::span<const Var> axes, std::map<Var, int64_t>& point, const Visit& visit) {
  if (axes.empty()) return visit();
  for (int64_t i = 0; i < axes[0].extent().constant(); ++i) {
    point[axes[0]] = i;
    for_each_point(axes.subspan(1), point, visit);
  }
}

class Interpreter {
 public:
  explicit Interpreter(const Memory& memory) : memory_(memory) {}

  // The last `inner` axes vary along a column; the others are the same all down it.
  void run(const Stage& stage, size_t inner) {
    const std::span axes(stage.axes);
    for_each_point(axes.last(inner), uniform_, [&] {
      for (const Var& axis : axes.last(inner))
        varying_[axis].push_back({.integer = uniform_[axis]});
      ++points_;
    });
    for_each_point(axes.first(axes.size() - inner), uniform_, [&] {
      Values values;
      for (const Write& write : stage.writes) store(write, values);
    });
  }

 private:
  using Values = std::map<Expr, Column>;

  void store(const Write& write, Values& values) {
    const Column positions = column(write.buffer.position(write.indices));
    const Column &value = column(write.value, values), &wanted = column(write.condition, values);
    with_elements(memory_.at(write.buffer), [&]<class T>(std::span<T> elements) {
      for (size_t i = 0; i < points_; ++i)
        if (wanted[i].integer != 0) elements[positions[i].integer] = narrow<T>(value[i]);
    });
  }

  Column column(const Index& index) {
    int64_t offset = index.offset();
    Column sum(points_);
    const auto add = [&](int64_t coefficient, const Column& atom) {
      for (size_t i = 0; i < points_; ++i) sum[i].integer += coefficient * atom[i].integer;
    };
    for (const Term& term : index.terms()) {
      if (term.atom->kind != AtomKind::var)
        add(term.coefficient, column(*term.atom));
      else if (const auto found = varying_.find(Var(term.atom)); found != varying_.end())
        add(term.coefficient, found->second);
      else
        offset += term.coefficient * uniform_.at(Var(term.atom));
    }
    for (Scalar& each : sum) each.integer += offset;
    return sum;
  }

  Column column(const AtomNode& atom) {
    Column result = column(atom.operands[0]);
    for (const Index& operand : std::span(atom.operands).subspan(1)) {
      const Column other = column(operand);
      for (size_t i = 0; i < points_; ++i)
        result[i].integer = fold_atom(atom.kind, result[i].integer, other[i].integer);
    }
    return result;
  }

  const Column& column(const Expr& x, Values& values) {
    if (const auto found = values.find(x); found != values.end()) return found->second;
    const Overloaded cases{
        [&](const Constant& known) { return Column(points_, known.value); },
        [&](const IndexValue& value) { return column(value.index); },
        [&](const Load& read) { return gather(read, x); },
        [&](const Apply& apply) { return applied(apply, x.dtype(), values); },
        [&](const Lookup& found) { return look_up(found, values); },
        [&](const Reduced& total) { return fold(*total.reduction)[total.component]; }};
    return values.emplace(x, std::visit(cases, x.node().value)).first->second;
  }

  // Both sides of a guard are computed here, so a read outside the buffer gives zero.
  Column gather(const Load& read, const Expr& x) {
    const auto [known, is_new] = positions_.try_emplace(x);
    if (is_new) known->second = read.buffer.position(read.indices);
    Column result = column(known->second);
    with_elements(memory_.at(read.buffer), [&]<class T>(std::span<T> elements) {
      for (Scalar& each : result)
        each = widen(static_cast<size_t>(each.integer) < elements.size() ? elements[each.integer]
                                                                         : T{});
    });
    return result;
  }

  Column applied(const Apply& apply, DType type, Values& values) {
    std::vector<const Scalar*> arguments;
    for (const Expr& argument : apply.arguments)
      arguments.push_back(column(argument, values).data());
    Column result(points_);
    compute(apply.fn, type, apply.arguments.back().dtype(), arguments, result);
    return result;
  }

  Column look_up(const Lookup& found, Values& values) {
    Column positions = column(found.position, values);
    const int64_t last = found.var.extent().constant() - 1;
    for (Scalar& each : positions)
      each.integer = std::max<int64_t>(std::min(each.integer, last), 0);
    varying_[found.var] = std::move(positions);
    Values inside;
    return column(found.body, inside);
  }

  std::vector<Column> fold(const Reduction& reduction) {
    // The running totals enter the combining expressions as nodes whose columns are given.
    const Exprs totals = identity_of(reduction);
    Exprs previous;
    std::vector<Column> columns;
    for (const Expr& total : totals) {
      Values none;
      columns.push_back(column(total, none));
      previous.push_back(load(Buffer("total", total.dtype(), {}), {}));
    }
    const Exprs next = combine(reduction.reducer, previous, reduction.sources);
    for_each_point(reduction.axes, uniform_, [&] {
      Values values;
      for (size_t i = 0; i < next.size(); ++i) values.emplace(previous[i], std::move(columns[i]));
      for (size_t i = 0; i < next.size(); ++i) columns[i] = column(next[i], values);
    });
    return columns;
  }

  const Memory& memory_;
  size_t points_ = 0;
  std::map<Var, int64_t> uniform_;
  std::map<Var, Column> varying_;
  std::map<Expr, Index> positions_;
};

}  // namespace

void evaluate(const Stage& stage, const Memory& memory) {
  if (std::ranges::any_of(stage.axes, [](const Var& axis) { return axis.extent() == 0; })) return;
  size_t inner = 0;
  int64_t points = 1;
  for (; inner < stage.axes.size(); ++inner) {
    const int64_t extent = stage.axes[stage.axes.size() - 1 - inner].extent().constant();
    if (points * extent > most_points) break;
    points *= extent;
  }
  if (inner == stage.axes.size() || points * 8 > most_points)
    return Interpreter(memory).run(stage, inner);

  // The next axis is too long for a column and those inside it are too short, so cut it.
  const size_t cut = stage.axes.size() - 1 - inner;
  const Index extent = stage.axes[cut].extent();
  const int64_t piece = most_points / points;
  const Var outer = Var::axis("outer", ceil_div(extent, piece)),
            within = Var::axis("within", piece);
  const Index position = outer * piece + within;
  Rewriter rewriter({{stage.axes[cut], position}});
  Stage pieces{stage.axes, rewrite(stage.writes, rewriter)};
  for (Write& write : pieces.writes) write.condition = write.condition && is_less(position, extent);
  pieces.axes[cut] = within;
  pieces.axes.insert(pieces.axes.begin() + static_cast<ptrdiff_t>(cut), outer);
  Interpreter(memory).run(pieces, inner + 1);
}

Expr element_of(const Tensor& tensor, int64_t position) {
  Scalar value{};
  with_elements(tensor, [&](auto elements) { value = widen(elements[position]); });
  return constant(tensor.dtype(), value);
}

void set_element(const Tensor& tensor, int64_t position, Scalar value) {
  with_elements(tensor,
                [&]<class T>(std::span<T> elements) { elements[position] = narrow<T>(value); });
}

}  // namespace burnish
