#include "codegen/llvm/scopes.h"

#include <algorithm>

namespace burnish::llvm {

Scopes::Scopes(const Builder& builder) : builder_(builder), scopes_{{builder.block()}} {
  builder_.begin_block("start");
}

void Scopes::bind_at_entry(const Var& var, Value value) { bindings_[var] = {0, value}; }

void Scopes::enter(const Var& var, Value value) {
  bindings_[var] = {scopes_.size(), value};
  // What varies with the lanes is used at once, so it stays where it is wanted.
  const bool is_hoisted = lanes_of(value) == 0;
  scopes_.push_back({is_hoisted ? builder_.block() : nullptr, var});
  if (is_hoisted) builder_.begin_block("body");
}

void Scopes::leave() {
  bindings_.erase(*scopes_.back().var);
  scopes_.pop_back();
}

bool Scopes::varies(const Index& index) const {
  bool found = false;
  for_each_var(index,
               [&](const Var& var) { found = found || lanes_of(bindings_.at(var).value) != 0; });
  return found;
}

size_t Scopes::depth_of(const Index& index) const {
  size_t depth = 0;
  for_each_var(index, [&](const Var& var) { depth = std::max(depth, bindings_.at(var).depth); });
  return depth;
}

Scopes::Layer Scopes::innermost_layer(const Index& index) const {
  const size_t depth = depth_of(index);
  std::vector<Term> terms;
  for (const Term& term : index.terms())
    if (depth_of(Index(term)) == depth) terms.push_back(term);
  return {depth, Index::sum(std::move(terms), 0)};
}

Value Scopes::index(const Index& index) {
  if (index.is_constant()) return builder_.module().integer(index.constant());
  if (const std::optional<Var> var = index.as_var()) return bindings_.at(*var).value;
  const Layer layer = innermost_layer(index);
  if (varies(index)) return emit_sum(index, layer);
  Value& known = scopes_[layer.depth].indices[index];
  if (!known)
    known = builder_.at_end_of(scopes_[layer.depth].top, [&] { return emit_sum(index, layer); });
  return known;
}

Value Scopes::address(Value base, Type element, const Index& position) {
  const auto step = [&](Value from, const Index& offset) {
    Value distance = index(offset);
    return LLVMBuildGEP2(builder_, element, from, &distance, 1, "");
  };
  if (position == 0) return base;
  if (position.offset() != 0)
    return step(address(base, element, position - position.offset()), position.offset());
  const Layer layer = innermost_layer(position);
  const auto emit = [&] {
    return step(address(base, element, position - layer.terms), layer.terms);
  };
  if (varies(position)) return emit();
  Value& known = scopes_[layer.depth].addresses[{base, element}][position];
  if (!known) known = builder_.at_end_of(scopes_[layer.depth].top, emit);
  return known;
}

Value Scopes::emit_sum(const Index& sum, const Layer& layer) {
  if (sum.offset() != 0) return binary(LLVMAdd, index(sum - sum.offset()), index(sum.offset()));
  const Term& last = layer.terms.terms().back();
  if (sum.terms().size() > 1) {
    Value rest = index(sum - Index(last));
    return binary(LLVMAdd, rest, index(Index(last)));
  }
  if (last.coefficient != 1)
    return binary(LLVMMul, index(Index(Term{1, last.atom})), index(last.coefficient));
  return emit_atom(*last.atom);
}

Value Scopes::emit_atom(const AtomNode& atom) {
  Value a = index(atom.operands[0]);
  if (atom.kind == AtomKind::product) {
    for (const Index& factor : std::span(atom.operands).subspan(1))
      a = binary(LLVMMul, a, index(factor));
    return a;
  }
  const bool divides = atom.kind == AtomKind::floor_div || atom.kind == AtomKind::mod;
  Value b = index(atom.operands[1]);
  const int64_t lanes = std::max(lanes_of(a), lanes_of(b));
  a = builder_.splat(a, lanes);
  b = builder_.splat(b, lanes);
  if (!divides)
    return builder_.intrinsic(atom.kind == AtomKind::min ? "llvm.smin" : "llvm.smax",
                              {LLVMTypeOf(a)}, {a, b});
  // A division may be hoisted above the test that makes its divisor positive.
  if (!atom.operands[1].is_constant())
    b = builder_.intrinsic("llvm.smax", {LLVMTypeOf(b)}, {b, builder_.splat(index(1), lanes)});
  return emit_division(atom, a, b);
}

Value Scopes::emit_division(const AtomNode& atom, Value dividend, Value divisor) const {
  const bool wants_quotient = atom.kind == AtomKind::floor_div;
  const Interval bounds = atom.operands[0].bounds();
  if (bounds.low >= 0) {
    // Narrow division is quicker, and the only kind that vector units have a trick for.
    Type wide = LLVMTypeOf(dividend);
    const bool is_narrow = std::max(bounds.high, atom.operands[1].bounds().high) <= UINT32_MAX;
    Type type = is_narrow ? widen(builder_.module().integer_type(32), lanes_of(dividend)) : wide;
    dividend = LLVMBuildTruncOrBitCast(builder_, dividend, type, "");
    Value result = binary(wants_quotient ? LLVMUDiv : LLVMURem, dividend,
                          LLVMBuildTruncOrBitCast(builder_, divisor, type, ""));
    return LLVMBuildZExtOrBitCast(builder_, result, wide, "");
  }
  // All ones where truncating has rounded up.
  Value remainder = binary(LLVMSRem, dividend, divisor);
  Value went_up = binary(LLVMAShr, remainder, builder_.module().integer(63));
  if (wants_quotient) return binary(LLVMAdd, binary(LLVMSDiv, dividend, divisor), went_up);
  return binary(LLVMAdd, remainder, binary(LLVMAnd, went_up, divisor));
}

Value Scopes::binary(LLVMOpcode opcode, Value a, Value b) const {
  const int64_t lanes = std::max(lanes_of(a), lanes_of(b));
  a = builder_.splat(a, lanes);
  return LLVMBuildBinOp(builder_, opcode, a, builder_.splat(b, lanes), "");
}

}  // namespace burnish::llvm
