// An interpreter that works on columns. The innermost axes of a stage are taken a few hundred
// points at a time, and each node of an expression is one tight loop over those points, so the cost
// of walking the expression is spread too thin to matter even for a hundred million weights.
#include "ir/evaluate.h"

#include <algorithm>

#include "ir/atom.h"
#include "support/half.h"
#include "support/parallel.h"

namespace burnish {
namespace {

constexpr int64_t most_points = 512;
constexpr int64_t columns_in_a_deal = 32;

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

  // The last `inner` axes vary along a column; the others are the same all down it. The columns are
  // dealt out among `shares` interpreters, of which this is number `share`.
  void run(const Stage& stage, size_t inner, int64_t share, int64_t shares) {
    const std::span axes(stage.axes);
    inner_ = axes.last(inner);
    for_each_point(inner_, uniform_, [&] {
      for (const Var& axis : inner_) varying_[axis].push_back({.integer = uniform_[axis]});
      ++points_;
    });
    Indices positions;
    for (const Write& write : stage.writes)
      positions.push_back(write.buffer.position(write.indices));
    const int64_t deal = reduction_of(stage.writes) ? 1 : columns_in_a_deal;
    int64_t number = 0;
    for_each_point(axes.first(axes.size() - inner), uniform_, [&] {
      if (number++ / deal % shares != share) return;
      Values values;
      for (size_t i = 0; i < positions.size(); ++i) store(stage.writes[i], positions[i], values);
    });
  }

 private:
  using Values = std::map<Expr, Column>;

  // An index in three parts, of which only the last takes work for each column.
  struct Parts {
    std::vector<Term> uniform;
    Column fixed;  // The constant, and the terms of the inner axes alone.
    std::vector<Term> others;
  };

  void store(const Write& write, const Index& position, Values& values) {
    const Column positions = column(position);
    const Column &value = column(write.value, values), &wanted = column(write.condition, values);
    with_elements(memory_.at(write.buffer), [&]<class T>(std::span<T> elements) {
      for (size_t i = 0; i < points_; ++i)
        if (wanted[i].integer != 0) elements[positions[i].integer] = narrow<T>(value[i]);
    });
  }

  void add_term(const Term& term, Column& sum) {
    const Column atom =
        term.atom->kind == AtomKind::var ? varying_.at(Var(term.atom)) : column(*term.atom);
    for (size_t i = 0; i < points_; ++i) sum[i].integer += term.coefficient * atom[i].integer;
  }

  const Parts& parts_of(const Index& index) {
    if (const auto found = parts_.find(index); found != parts_.end()) return found->second;
    Parts parts{.fixed = Column(points_, {.integer = index.offset()})};
    for (const Term& term : index.terms()) {
      bool is_fixed = true;
      for_each_var(Index(term), [&](const Var& var) {
        is_fixed = is_fixed && std::ranges::count(inner_, var) > 0;
      });
      if (is_fixed)
        add_term(term, parts.fixed);
      else if (term.atom->kind == AtomKind::var && !varying_.contains(Var(term.atom)))
        parts.uniform.push_back(term);
      else
        parts.others.push_back(term);
    }
    return parts_.emplace(index, std::move(parts)).first->second;
  }

  Column column(const Index& index) {
    const Parts& parts = parts_of(index);
    int64_t offset = 0;
    for (const Term& term : parts.uniform) offset += term.coefficient * uniform_.at(Var(term.atom));
    Column sum = parts.fixed;
    for (Scalar& each : sum) each.integer += offset;
    for (const Term& term : parts.others) add_term(term, sum);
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
    Values& known = x.as<Constant>() ? constants_ : values;
    if (const auto found = known.find(x); found != known.end()) return found->second;
    const Overloaded cases{
        [&](const Constant& number) { return Column(points_, number.value); },
        [&](const IndexValue& value) { return column(value.index); },
        [&](const Load& read) { return gather(read, x); },
        [&](const Apply& apply) { return applied(apply, x.dtype(), values); },
        [&](const Lookup& found) { return look_up(found, values); },
        [&](const Reduced& total) { return fold(*total.reduction)[total.component]; }};
    return known.emplace(x, std::visit(cases, x.node().value)).first->second;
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
  std::span<const Var> inner_;
  std::map<Expr, Index> positions_;
  std::map<Index, Parts, IndexOrder> parts_;
  Values constants_;
};

void run_columns(const Stage& stage, size_t inner, const Memory& memory) {
  constexpr int64_t worth_a_thread = 1 << 17;
  const std::shared_ptr<const Reduction> reduction = reduction_of(stage.writes);
  const int64_t work =
      product(extents_of(stage.axes)).constant() *
      (reduction ? product(extents_of(reduction->axes)).constant() : std::ssize(stage.writes));
  const int64_t shares =
      work < 2 * worth_a_thread ? 1 : std::min<int64_t>(work / worth_a_thread, usable_cores());
  for_each_in_parallel(
      shares, [&](int64_t share) { Interpreter(memory).run(stage, inner, share, shares); },
      static_cast<int>(shares));
}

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
  if (inner == stage.axes.size() || points * 4 > most_points)
    return run_columns(stage, inner, memory);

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
  run_columns(pieces, inner + 1, memory);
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
