#include "codegen/llvm/arm32.h"

#include <array>
#include <bit>
#include <utility>

#include "codegen/llvm/builder.h"

namespace burnish::llvm {
namespace {

Type element_of(Type type) {
  return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type;
}

// Zero for floats.
unsigned bits_of(Value value) {
  Type element = element_of(LLVMTypeOf(value));
  return LLVMGetTypeKind(element) == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(element) : 0;
}

// Unsigned, of 64 bits: a turn for each bit by which the dividend is longer than the divisor.
Value emit_long_division(const Module& module) {
  Type integer = module.integer_type(64);
  Value function = module.add_function("divide", {integer, integer}, integer);
  const Builder b(module, function);
  Value dividend = LLVMGetParam(function, 0), divisor = LLVMGetParam(function, 1);
  const auto leading_zeros = [&](Value x) {
    return b.intrinsic("llvm.ctlz", {integer}, {x, module.integer(0, 1)});
  };
  Value zero = module.integer(0), one = module.integer(1);
  Value longer = LLVMBuildSub(b, leading_zeros(divisor), leading_zeros(dividend), "");
  Value first_shift = b.intrinsic("llvm.smax", {integer}, {longer, zero});

  LLVMBasicBlockRef before = b.block(), loop = b.begin_block("loop");
  Value shift = LLVMBuildPhi(b, integer, ""), rest = LLVMBuildPhi(b, integer, ""),
        quotient = LLVMBuildPhi(b, integer, "");
  Value multiple = LLVMBuildShl(b, divisor, shift, "");
  Value fits = LLVMBuildICmp(b, LLVMIntUGE, rest, multiple, "");
  Value result =
      LLVMBuildOr(b, LLVMBuildShl(b, quotient, one, ""), LLVMBuildZExt(b, fits, integer, ""), "");
  const auto carry = [&](Value phi, std::array<Value, 2> values) {
    std::array sources{before, loop};
    LLVMAddIncoming(phi, values.data(), sources.data(), 2);
  };
  carry(shift, {first_shift, LLVMBuildSub(b, shift, one, "")});
  carry(rest, {dividend, LLVMBuildSelect(b, fits, LLVMBuildSub(b, rest, multiple, ""), rest, "")});
  carry(quotient, {zero, result});
  LLVMBasicBlockRef done = b.add_block("done");
  LLVMBuildCondBr(b, LLVMBuildIsNull(b, shift, ""), done, loop);
  LLVMPositionBuilderAtEnd(b, done);
  LLVMBuildRet(b, result);
  return function;
}

// Respells one instruction. Everything that it makes has that instruction's lanes.
class Respeller {
 public:
  Respeller(const Module& module, Value instruction, Value& long_division)
      : module_(module),
        b_(Builder::before(module, instruction)),
        instruction_(instruction),
        lanes_(lanes_of(instruction)),
        long_division_(long_division) {}

  // Null if it may stay.
  Value replacement() {
    switch (LLVMGetInstructionOpcode(instruction_)) {
      case LLVMUDiv: return divide(/*is_signed=*/false, /*wants_remainder=*/false);
      case LLVMSDiv: return divide(/*is_signed=*/true, /*wants_remainder=*/false);
      case LLVMURem: return divide(/*is_signed=*/false, /*wants_remainder=*/true);
      case LLVMSRem: return divide(/*is_signed=*/true, /*wants_remainder=*/true);
      case LLVMUIToFP: return bits_of(operand(0)) == 64 ? unsigned_to_real(operand(0)) : nullptr;
      case LLVMSIToFP: return bits_of(operand(0)) == 64 ? signed_to_real(operand(0)) : nullptr;
      case LLVMCall: return intrinsic_replacement();
      default: return nullptr;
    }
  }

 private:
  Value intrinsic_replacement() const {
    const auto calls = [&](std::string_view name) {
      Value callee = LLVMIsAFunction(LLVMGetCalledValue(instruction_));
      return callee &&
             LLVMGetIntrinsicID(callee) == LLVMLookupIntrinsicID(name.data(), name.size());
    };
    const bool is_wide = bits_of(instruction_) == 64;
    if (calls("llvm.roundeven")) return nearest(operand(0));
    if (calls("llvm.floor")) return floor(operand(0));
    if (calls("llvm.ceil")) return LLVMBuildFNeg(b_, floor(LLVMBuildFNeg(b_, operand(0), "")), "");
    if (is_wide && calls("llvm.fptoui.sat")) return real_to_unsigned(operand(0));
    if (is_wide && calls("llvm.fptosi.sat")) return real_to_signed(operand(0));
    return nullptr;
  }

  // At this size a float has no bits left for a fraction, so adding it rounds.
  Value nearest(Value x) const {
    Value size = unary("llvm.fabs", x), whole = real(x, is_double(x) ? 0x1p52 : 0x1p23);
    Value rounded = binary(LLVMFSub, binary(LLVMFAdd, size, whole), whole);
    return select(LLVMBuildFCmp(b_, LLVMRealOLT, size, whole, ""),
                  b_.intrinsic("llvm.copysign", {LLVMTypeOf(x)}, {rounded, x}), x);
  }

  Value floor(Value x) const {
    Value rounded = nearest(x);
    return select(LLVMBuildFCmp(b_, LLVMRealOGT, rounded, x, ""),
                  binary(LLVMFSub, rounded, real(x, 1)), rounded);
  }

  // Each way rounds once. For a float, the bits that do not fit in 32 leave a trace in the last.
  Value unsigned_to_real(Value x) const {
    Type type = LLVMTypeOf(instruction_);
    const auto low_half = [&](Value wide) {
      return LLVMBuildUIToFP(b_, resize(wide, 32), type, "");
    };
    Value high = binary(LLVMLShr, x, integer(32));
    if (is_double(instruction_))
      return binary(LLVMFAdd, binary(LLVMFMul, low_half(high), real(instruction_, 0x1p32)),
                    low_half(x));
    Value excess =
        binary(LLVMSub, integer(64),
               b_.intrinsic("llvm.ctlz", {LLVMTypeOf(x)}, {high, module_.integer(0, 1)}));
    Value kept = binary(LLVMLShr, x, excess);
    Value trace = LLVMBuildICmp(b_, LLVMIntNE, binary(LLVMShl, kept, excess), x, "");
    Value scale = binary(LLVMShl, binary(LLVMAdd, excess, integer(127)), integer(23));
    return binary(LLVMFMul, low_half(binary(LLVMOr, kept, resize(trace, 64))),
                  LLVMBuildBitCast(b_, resize(scale, 32), type, ""));
  }

  Value signed_to_real(Value x) const {
    Value size = unsigned_to_real(negated_if(is_negative(x), x));
    return select(is_negative(x), LLVMBuildFNeg(b_, size, ""), size);
  }

  Value real_to_unsigned(Value x) const {
    const auto half = [&](Value value) {
      return b_.intrinsic("llvm.fptoui.sat", {integer_type(32), LLVMTypeOf(x)}, {value});
    };
    Value high = half(binary(LLVMFMul, x, real(x, 0x1p-32)));
    Value taken = binary(LLVMFMul, LLVMBuildUIToFP(b_, high, LLVMTypeOf(x), ""), real(x, 0x1p32));
    Value both = binary(LLVMOr, binary(LLVMShl, resize(high, 64), integer(32)),
                        resize(half(binary(LLVMFSub, x, taken)), 64));
    return select(LLVMBuildFCmp(b_, LLVMRealOGE, x, real(x, 0x1p64), ""), integer(-1), both);
  }

  Value real_to_signed(Value x) const {
    Value is_below_zero = LLVMBuildFCmp(b_, LLVMRealOLT, x, real(x, 0), "");
    Value most = select(is_below_zero, integer(INT64_MIN), integer(INT64_MAX));
    Value size = real_to_unsigned(unary("llvm.fabs", x));
    return negated_if(is_below_zero, b_.intrinsic("llvm.umin", {LLVMTypeOf(size)}, {size, most}));
  }

  Value divide(bool is_signed, bool wants_remainder) {
    const Target& target = module_.target();
    const unsigned bits = bits_of(instruction_);
    if (bits <= 32 && (target.arch == Arch::thumbv7em || target.has("hwdiv-arm"))) return frozen();
    // LLVM multiplies for a narrow constant, and shifts for a power of two.
    if (Value known = LLVMIsAConstantInt(operand(1))) {
      if (std::has_single_bit(uint64_t{LLVMConstIntGetZExtValue(known)})) return nullptr;
      if (bits <= 32) return frozen();
    }

    Value x = operand(0), y = operand(1);
    const auto size_of = [&](Value value) {
      return is_signed ? negated_if(is_negative(value), value) : value;
    };
    Value quotient = bits <= 32 ? narrow_quotient(size_of(x), size_of(y))
                                : wide_quotient(size_of(x), size_of(y));
    if (is_signed) quotient = negated_if(is_negative(binary(LLVMXor, x, y)), quotient);
    return wants_remainder ? binary(LLVMSub, x, binary(LLVMMul, quotient, y)) : quotient;
  }

  // The same instruction, where the strength reduction of loops cannot see it. That runs later, and
  // would widen it to a 64-bit division.
  Value frozen() const {
    return LLVMBuildFreeze(
        b_, binary(LLVMGetInstructionOpcode(instruction_), operand(0), operand(1)), "");
  }

  // A double has enough bits never to round up to the next whole number.
  Value narrow_quotient(Value x, Value y) const {
    const auto exact = [&](Value value) {
      return LLVMBuildUIToFP(b_, value, widen(module_.type_of(DType::f64), lanes_), "");
    };
    return LLVMBuildFPToUI(b_, binary(LLVMFDiv, exact(x), exact(y)), LLVMTypeOf(x), "");
  }

  Value wide_quotient(Value x, Value y) {
    if (long_division_ == nullptr) long_division_ = emit_long_division(module_);
    Type integer = module_.integer_type(64);
    if (lanes_ == 0) return b_.call(long_division_, {x, y}, integer);
    Value result = x;
    for (int64_t i = 0; i < lanes_; ++i) {
      Value lane = module_.integer(i, 32);
      Value quotient = b_.call(
          long_division_,
          {LLVMBuildExtractElement(b_, x, lane, ""), LLVMBuildExtractElement(b_, y, lane, "")},
          integer);
      result = LLVMBuildInsertElement(b_, result, quotient, lane, "");
    }
    return result;
  }

  static bool is_double(Value x) {
    return LLVMGetTypeKind(element_of(LLVMTypeOf(x))) == LLVMDoubleTypeKind;
  }

  Value operand(unsigned number) const { return LLVMGetOperand(instruction_, number); }
  Type integer_type(int bits) const { return widen(module_.integer_type(bits), lanes_); }
  Value integer(int64_t value) const { return b_.splat(module_.integer(value), lanes_); }
  Value real(Value like, double value) const {
    return b_.splat(LLVMConstReal(element_of(LLVMTypeOf(like)), value), lanes_);
  }
  Value resize(Value x, int bits) const {
    return LLVMBuildIntCast2(b_, x, integer_type(bits), 0, "");
  }
  Value unary(std::string_view name, Value x) const {
    return b_.intrinsic(name, {LLVMTypeOf(x)}, {x});
  }
  Value binary(LLVMOpcode opcode, Value x, Value y) const {
    return LLVMBuildBinOp(b_, opcode, x, y, "");
  }
  Value select(Value condition, Value x, Value y) const {
    return LLVMBuildSelect(b_, condition, x, y, "");
  }
  Value is_negative(Value x) const {
    return LLVMBuildICmp(b_, LLVMIntSLT, x, LLVMConstNull(LLVMTypeOf(x)), "");
  }
  Value negated_if(Value condition, Value x) const {
    return select(condition, LLVMBuildNeg(b_, x, ""), x);
  }

  const Module& module_;
  Builder b_;
  Value instruction_;
  int64_t lanes_;
  Value& long_division_;  // Made when it is first needed.
};

}  // namespace

void respell_for_arm32(const Module& module) {
  Values instructions;
  for (Value f = LLVMGetFirstFunction(module.get()); f; f = LLVMGetNextFunction(f))
    for (auto* block = LLVMGetFirstBasicBlock(f); block; block = LLVMGetNextBasicBlock(block))
      for (Value one = LLVMGetFirstInstruction(block); one; one = LLVMGetNextInstruction(one))
        instructions.push_back(one);

  Value long_division = nullptr;
  for (Value instruction : instructions) {
    if (Value better = Respeller(module, instruction, long_division).replacement()) {
      LLVMReplaceAllUsesWith(instruction, better);
      LLVMInstructionEraseFromParent(instruction);
    }
  }
}

}  // namespace burnish::llvm
