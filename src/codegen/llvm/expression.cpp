#include "codegen/llvm/expression.h"

#include "codegen/llvm/arithmetic.h"
#include "codegen/llvm/dot.h"
#include "codegen/math.h"
#include "support/error.h"

namespace burnish::llvm {

Value ExpressionEmitter::emit(const Expr& x) {
  if (const auto found = emitted_.find(x); found != emitted_.end()) return found->second;
  Value value = emit_new(x);
  emitted_.emplace(x, value);
  return value;
}

void ExpressionEmitter::emit(const Store& store) {
  for (const Write& write : store.writes) emit(write.value);
  for (const Write& write : store.writes) {
    Value value = emit(write.value);
    const bool may_spill = store.may_spill && lanes_of(emit(write.condition)) == 0;
    const auto make = [&](ExpressionEmitter& inside) -> Value {
      memory_.store(write, value, inside.lanes(), may_spill);
      return nullptr;
    };
    if (as_boolean(write.condition))
      make(*this);
    else
      where(emit(write.condition), make, nullptr);
  }
}

Value ExpressionEmitter::emit_new(const Expr& x) {
  const Overloaded cases{
      [&](const Constant& known) {
        return emit_constant(builder_.module(), x.dtype(), known.value);
      },
      [&](const IndexValue& value) { return scopes_.index(value.index); },
      [&](const Load& read) { return memory_.load(read, lanes()); },
      [&](const Lookup& lookup) { return emit_lookup(lookup); },
      [&](const Reduced&) -> Value { throw InternalError("reductions have become loops"); },
      [&](const Apply& apply) {
        if (apply.fn == Fn::guard) return emit_guard(apply);
        const Target& target = builder_.module().target();
        if (apply.fn == Fn::add && lanes_)
          if (const auto dot = DotProduct::find(apply.arguments[1], lanes_->var, target))
            return dot->add_to(emit(apply.arguments[0]), builder_, memory_);
        if (!is_native_cast(apply, x.dtype(), target))
          if (const std::optional<Expr> expanded = expand(apply, x.dtype())) return emit(*expanded);
        Values arguments;
        for (const Expr& argument : apply.arguments) arguments.push_back(emit(argument));
        return emit_apply(builder_, apply, x.dtype(), arguments);
      }};
  return std::visit(cases, x.node().value);
}

Value ExpressionEmitter::emit_guard(const Apply& guard) {
  Value condition = emit(guard.arguments[0]);
  const auto arm = [&](int i) {
    return [&, i](ExpressionEmitter& inside) { return inside.emit(guard.arguments[i]); };
  };
  if (lanes_of(condition) == 0) {
    ExpressionEmitter other = *this;
    return where(condition, arm(1), [&] { return arm(2)(other); });
  }
  const DType type = guard.arguments[1].dtype();
  const auto nothing = [&] { return LLVMConstNull(builder_.module().type_of(type)); };
  Value then = where(condition, arm(1), nothing);
  Value otherwise = where(LLVMBuildNot(builder_, condition, ""), arm(2), nothing);
  return emit_apply(builder_, {Fn::select, guard.arguments}, type, {condition, then, otherwise});
}

Value ExpressionEmitter::emit_position(const Expr& position, const Var& axis) {
  Value value = emit(position);
  for (const auto& [name, bound] : {std::pair{"llvm.smin", axis.extent() - 1}, {"llvm.smax", 0}})
    value = builder_.intrinsic(name, {LLVMTypeOf(value)},
                               {value, builder_.splat(scopes_.index(bound), lanes_of(value))});
  return value;
}

Value ExpressionEmitter::emit_lookup(const Lookup& lookup) {
  scopes_.enter(lookup.var, emit_position(lookup.position, lookup.var));
  Value value = ExpressionEmitter(*this).emit(lookup.body);
  scopes_.leave();
  return value;
}

Value ExpressionEmitter::where(Value condition, const std::function<Value(ExpressionEmitter&)>& use,
                               const std::function<Value()>& otherwise) const {
  // What is emitted inside is not known outside.
  ExpressionEmitter inside = *this;
  if (lanes_of(condition) != 0) {
    inside.lanes_->mask = LLVMBuildAnd(builder_, memory_.mask_of(*lanes_), condition, "");
    condition =
        builder_.intrinsic("llvm.vector.reduce.or", {LLVMTypeOf(condition)}, {inside.lanes_->mask});
  }
  return builder_.branch(condition, [&] { return use(inside); }, otherwise);
}

}  // namespace burnish::llvm
