#include "codegen/llvm/arithmetic.h"

#include <algorithm>
#include <cmath>

#include "support/error.h"
#include "target/dot.h"

namespace burnish::llvm {
namespace {

Value convert(const Builder& b, DType to, DType from, Value x) {
  Type type = widen(b.module().type_of(to), lanes_of(x));
  if (from == DType::f16)
    x = LLVMBuildBitCast(b, x, widen(LLVMHalfTypeInContext(b.module().context()), lanes_of(x)), "");
  Value zero = LLVMConstNull(LLVMTypeOf(x));
  if (to == DType::boolean)
    return is_float(from) ? LLVMBuildFCmp(b, LLVMRealUNE, x, zero, "")
                          : LLVMBuildICmp(b, LLVMIntNE, x, zero, "");
  if (is_float(from) && is_float(to)) return LLVMBuildFPCast(b, x, type, "");
  if (is_float(from))
    return b.intrinsic(is_signed_integer(to) ? "llvm.fptosi.sat" : "llvm.fptoui.sat",
                       {type, LLVMTypeOf(x)}, {x});
  if (is_float(to))
    return LLVMBuildCast(b, is_signed_integer(from) ? LLVMSIToFP : LLVMUIToFP, x, type, "");
  return LLVMBuildIntCast2(b, x, type, static_cast<LLVMBool>(is_signed_integer(from)), "");
}

// `x < y ? y : x` is one instruction, and passes on a NaN in x. One in y needs a test of its own.
Value extreme(const Builder& b, const Apply& apply, Value x, Value y) {
  Value result = LLVMBuildSelect(
      b, LLVMBuildFCmp(b, apply.fn == Fn::max ? LLVMRealOLT : LLVMRealOGT, x, y, ""), y, x, "");
  if (const auto* known = apply.arguments[1].as<Constant>();
      known && !std::isnan(known->value.real))
    return result;
  return LLVMBuildSelect(b, LLVMBuildFCmp(b, LLVMRealUNO, y, y, ""), y, result, "");
}

Value on_reals(const Builder& b, const Apply& apply, const Values& arguments) {
  Value x = arguments.front(), y = arguments.back();
  const auto intrinsic = [&](std::string_view name) {
    return b.intrinsic(name, {LLVMTypeOf(x)}, arguments);
  };
  switch (apply.fn) {
    case Fn::neg: return LLVMBuildFNeg(b, x, "");
    case Fn::abs: return intrinsic("llvm.fabs");
    case Fn::sqrt: return intrinsic("llvm.sqrt");
    case Fn::floor: return intrinsic("llvm.floor");
    case Fn::ceil: return intrinsic("llvm.ceil");
    case Fn::round: return intrinsic("llvm.roundeven");
    case Fn::fma: return intrinsic("llvm.fmuladd");
    case Fn::add: return LLVMBuildFAdd(b, x, y, "");
    case Fn::sub: return LLVMBuildFSub(b, x, y, "");
    case Fn::mul: return LLVMBuildFMul(b, x, y, "");
    case Fn::div: return LLVMBuildFDiv(b, x, y, "");
    case Fn::min:
    case Fn::max: return extreme(b, apply, x, y);
    case Fn::less: return LLVMBuildFCmp(b, LLVMRealOLT, x, y, "");
    case Fn::less_equal: return LLVMBuildFCmp(b, LLVMRealOLE, x, y, "");
    case Fn::equal: return LLVMBuildFCmp(b, LLVMRealOEQ, x, y, "");
    default: throw InternalError("not a function of floats");
  }
}

// The hardware traps on a divisor of 0, and on -1 with the lowest dividend.
Value divide(const Builder& b, Fn fn, bool is_signed, Value x, Value y, Value one) {
  Value zero = LLVMConstNull(LLVMTypeOf(x));
  Value by_zero = LLVMBuildICmp(b, LLVMIntEQ, y, zero, "");
  Value negates = is_signed ? LLVMBuildICmp(b, LLVMIntEQ, y, LLVMConstAllOnes(LLVMTypeOf(x)), "")
                            : LLVMConstNull(LLVMTypeOf(by_zero));
  Value divisor = LLVMBuildSelect(b, LLVMBuildOr(b, by_zero, negates, ""), one, y, "");
  if (fn == Fn::rem) return LLVMBuildBinOp(b, is_signed ? LLVMSRem : LLVMURem, x, divisor, "");
  Value quotient = LLVMBuildBinOp(b, is_signed ? LLVMSDiv : LLVMUDiv, x, divisor, "");
  return LLVMBuildSelect(b, by_zero, zero,
                         LLVMBuildSelect(b, negates, LLVMBuildNeg(b, x, ""), quotient, ""), "");
}

Value on_integers(const Builder& b, Fn fn, DType type, const Values& arguments) {
  Value x = arguments[0], y = arguments[arguments.size() / 2];
  const bool is_signed = is_signed_integer(type);
  const auto number = [&](int64_t value) {
    return b.splat(emit_constant(b.module(), type, {.integer = value}), lanes_of(x));
  };
  const auto shift = [&](LLVMOpcode opcode) {
    Value fits = LLVMBuildICmp(b, LLVMIntULT, y, number(int64_t{8} * size_bytes(type)), "");
    return LLVMBuildSelect(b, fits, LLVMBuildBinOp(b, opcode, x, y, ""), number(0), "");
  };
  const auto less = [&](Value left, Value right) {
    return LLVMBuildICmp(b, is_signed ? LLVMIntSLT : LLVMIntULT, left, right, "");
  };
  switch (fn) {
    case Fn::neg: return LLVMBuildNeg(b, x, "");
    case Fn::abs: return LLVMBuildSelect(b, less(x, number(0)), LLVMBuildNeg(b, x, ""), x, "");
    case Fn::bit_not: return LLVMBuildNot(b, x, "");
    case Fn::add: return LLVMBuildAdd(b, x, y, "");
    case Fn::sub: return LLVMBuildSub(b, x, y, "");
    case Fn::mul: return LLVMBuildMul(b, x, y, "");
    case Fn::fma: return LLVMBuildAdd(b, LLVMBuildMul(b, x, y, ""), arguments[2], "");
    case Fn::div:
    case Fn::rem: return divide(b, fn, is_signed, x, y, number(1));
    case Fn::min: return LLVMBuildSelect(b, less(x, y), x, y, "");
    case Fn::max: return LLVMBuildSelect(b, less(x, y), y, x, "");
    case Fn::less: return less(x, y);
    case Fn::less_equal: return LLVMBuildNot(b, less(y, x), "");
    case Fn::equal: return LLVMBuildICmp(b, LLVMIntEQ, x, y, "");
    case Fn::bit_and: return LLVMBuildAnd(b, x, y, "");
    case Fn::bit_or: return LLVMBuildOr(b, x, y, "");
    case Fn::bit_xor: return LLVMBuildXor(b, x, y, "");
    case Fn::shift_left: return shift(LLVMShl);
    case Fn::shift_right: return shift(is_signed ? LLVMAShr : LLVMLShr);
    default: throw InternalError("not a function of integers");
  }
}

}  // namespace

Value emit_constant(const Module& module, DType type, Scalar value) {
  if (is_half(type))
    return emit_constant(module, DType::u16,
                         bitcast(DType::u16, constant(type, value)).as<Constant>()->value);
  if (is_float(type)) return LLVMConstReal(module.type_of(type), value.real);
  return LLVMConstInt(module.type_of(type), value.integer,
                      static_cast<LLVMBool>(is_signed_integer(type)));
}

bool is_native_cast(const Apply& apply, DType type, const Target& target) {
  return apply.fn == Fn::cast && apply.arguments[0].dtype() == DType::f16 && type == DType::f32 &&
         widens_float16(target);
}

Value emit_apply(const Builder& builder, const Apply& apply, DType type, Values arguments) {
  const int64_t lanes = lanes_of(*std::ranges::max_element(arguments, {}, lanes_of));
  for (Value& argument : arguments) argument = builder.splat(argument, lanes);
  const DType from = apply.arguments.back().dtype();
  switch (apply.fn) {
    case Fn::select: return LLVMBuildSelect(builder, arguments[0], arguments[1], arguments[2], "");
    case Fn::cast: return convert(builder, type, from, arguments[0]);
    case Fn::bitcast:
      return LLVMBuildBitCast(builder, arguments[0], widen(builder.module().type_of(type), lanes),
                              "");
    default:
      ensure(!is_half(from), "half-precision arithmetic has been widened");
      return is_float(from) ? on_reals(builder, apply, arguments)
                            : on_integers(builder, apply.fn, from, arguments);
  }
}

}  // namespace burnish::llvm
