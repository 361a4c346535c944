#include "codegen/llvm/standalone.h"

#include "codegen/llvm/builder.h"
#include "codegen/llvm/host.h"
#include "codegen/standalone.h"
#include "runtime/abi.h"

namespace burnish::llvm {
namespace {

// The positions of an ArenaLayout's fields, as they are stored.
enum Stored : uint8_t {
  end_size = abi::broken_requirement + 1,
  arena_size,
  scratch_size,
  first_output
};

// An abi::Caller, and then what its functions need. All are pointers, but for the last two.
enum Field : uint8_t {
  slots_field,
  reserve_field,
  deliver_field,
  refuse_field,
  outputs_field,
  base_field,
  capacities_field,
  used_field,
  limit_field,
  status_field,
};

class SmallFunction {
 public:
  SmallFunction(const Module& module, const std::string& name, const std::vector<Type>& parameters,
                Type result = nullptr)
      : function(module.add_function(name, parameters, result)),
        b(module, function),
        pointer(module.pointer_type()),
        integer(module.integer_type(64)),
        module_(module) {}

  Value parameter(unsigned number) const { return LLVMGetParam(function, number); }
  Value number(int64_t value) const { return module_.integer(value); }
  Value array(Type type, size_t count) const {
    return LLVMBuildAlloca(b, LLVMArrayType2(type, count), "");
  }

  Value element(Value array, Type type, Value position) const {
    return LLVMBuildGEP2(b, type, array, &position, 1, "");
  }
  Value offset(Value base, Value bytes) const {
    return element(base, module_.integer_type(8), bytes);
  }
  Value read(Value array, Type type, int64_t position) const {
    return LLVMBuildLoad2(b, type, element(array, type, number(position)), "");
  }
  void write(Value array, Value position, Value value) const {
    LLVMBuildStore(b, value, element(array, LLVMTypeOf(value), position));
  }
  void write(Value array, int64_t position, Value value) const {
    write(array, number(position), value);
  }

  Value compare(LLVMIntPredicate relation, Value x, Value y) const {
    return LLVMBuildICmp(b, relation, x, y, "");
  }
  void return_if(Value condition, Value result) const {
    b.run_if(condition, [&] {
      LLVMBuildRet(b, result);
      LLVMPositionBuilderAtEnd(b, b.add_block("unreached"));
    });
  }

  Type state_type() const {
    std::vector<Type> fields(used_field, pointer);
    fields.insert(fields.end(), status_field + 1 - used_field, integer);
    return LLVMStructTypeInContext(module_.context(), fields.data(), fields.size(), 0);
  }
  Value get(Value state, Field field) const {
    return LLVMBuildLoad2(b, field < used_field ? pointer : integer,
                          LLVMBuildStructGEP2(b, state_type(), state, field, ""), "");
  }
  void set(Value state, Field field, Value value) const {
    LLVMBuildStore(b, value, LLVMBuildStructGEP2(b, state_type(), state, field, ""));
  }
  void fail(Value state, RunStatus status) const {
    set(state, status_field, number(static_cast<int64_t>(status)));
  }

  Value finish() const {
    LLVMBuildRetVoid(b);
    return function;
  }

  Value function;
  Builder b;
  Type pointer;
  Type integer;

 private:
  const Module& module_;
};

class StandaloneEmitter {
 public:
  StandaloneEmitter(const Module& module, const Program& program)
      : module_(module),
        program_(program),
        host_(program.host),
        pointer_(module.pointer_type()),
        integer_(module.integer_type(64)) {
    const ArenaLayout layout(program);
    Indices stored{layout.end, layout.arena, layout.scratch};
    for (const Indices* more : {&layout.outputs, &layout.dims})
      stored.insert(stored.end(), more->begin(), more->end());
    stored_count_ = end_size + stored.size();
    lay_out_ = emit_sizes(module, program, "_lay_out", stored);
  }

  Value arena_bytes() const {
    const SmallFunction r(module_, program_.name + "_arena_bytes", {pointer_}, integer_);
    LLVMBuildRet(r.b, LLVMBuildAdd(r.b, checked_end(r, r.parameter(0), r.number(-1)),
                                   r.number(abi::alignment_bytes), ""));
    return r.function;
  }

  Value run(Value entry, Value weights) const {
    Type size_type = module_.size_type(), status_type = module_.integer_type(32);
    const SmallFunction r(module_, program_.name + "_run",
                          {pointer_, pointer_, pointer_, pointer_, pointer_, size_type},
                          status_type);
    Value dims = r.parameter(0), inputs = r.parameter(1), outputs = r.parameter(2),
          shapes = r.parameter(3), memory = r.parameter(4);
    const auto status = [&](RunStatus value) {
      return module_.integer(static_cast<int64_t>(value), 32);
    };
    Value state = LLVMBuildAlloca(r.b, r.state_type(), "");
    Value args =
        r.array(pointer_, abi::first_tensor_arg + host_.inputs.size() + host_.outputs.size());
    Value slots = r.array(pointer_, host_.slot_count),
          capacities = r.array(integer_, host_.slot_count);

    Value end = checked_end(r, dims, status(RunStatus::bad_sizes));
    Value lead =
        LLVMBuildAnd(r.b, LLVMBuildNeg(r.b, LLVMBuildPtrToInt(r.b, memory, integer_, ""), ""),
                     r.number(abi::alignment_bytes - 1), "");
    Value limit =
        LLVMBuildSub(r.b, LLVMBuildZExtOrBitCast(r.b, r.parameter(5), integer_, ""), lead, "");
    r.return_if(
        LLVMBuildOr(r.b, LLVMBuildIsNull(r.b, memory, ""), r.compare(LLVMIntSLT, limit, end), ""),
        status(RunStatus::arena_too_small));
    Value base = r.offset(memory, lead);
    r.b.call(lay_out_, {dims, base});
    const auto place = [&](int64_t stored) {
      return r.offset(base, r.read(base, integer_, stored));
    };

    for (int slot = 0; slot < host_.slot_count; ++slot) r.write(capacities, slot, r.number(-1));
    const Values fields{slots, reserve(),  deliver(), refuse(), outputs,
                        base,  capacities, end,       limit,    r.number(0)};
    for (size_t i = 0; i < fields.size(); ++i) r.set(state, static_cast<Field>(i), fields[i]);

    Values values{weights, place(arena_size), place(scratch_size), dims, state};
    for (int64_t i = 0; i < std::ssize(host_.inputs); ++i)
      values.push_back(r.read(inputs, pointer_, i));
    for (int64_t i = 0; i < std::ssize(host_.outputs); ++i) {
      values.push_back(place(first_output + i));
      r.write(outputs, i, values.back());
    }
    for (int64_t i = 0; i < std::ssize(values); ++i) r.write(args, i, values[i]);
    r.b.run_if(LLVMBuildIsNotNull(r.b, shapes, ""), [&] {
      for (int64_t i = 0; i < std::ssize(host_.outputs); ++i)
        r.write(shapes, i, shape_of(r, base, i));
    });

    r.b.call(entry, {args, r.number(0), r.number(1), LLVMConstNull(pointer_)});
    LLVMBuildRet(r.b, LLVMBuildTrunc(r.b, r.get(state, status_field), status_type, ""));
    return r.function;
  }

 private:
  // ArenaLayout::end. The function returns `refusal` if the model cannot take these sizes.
  Value checked_end(const SmallFunction& r, Value dims, Value refusal) const {
    Value stored = r.array(integer_, stored_count_);
    if (!host_.symbols.empty()) r.return_if(LLVMBuildIsNull(r.b, dims, ""), refusal);
    for (int64_t i = 0; i < std::ssize(host_.symbols); ++i) {
      const Interval bounds = host_.symbols[i].bounds();
      Value size = r.read(dims, integer_, i);
      r.return_if(r.compare(LLVMIntSLT, size, r.number(bounds.low)), refusal);
      r.return_if(r.compare(LLVMIntSGT, size, r.number(bounds.high)), refusal);
    }
    r.b.call(lay_out_, {dims, stored});
    r.return_if(
        r.compare(LLVMIntSGE, r.read(stored, integer_, abi::broken_requirement), r.number(0)),
        refusal);
    return r.read(stored, integer_, end_size);
  }

  Value shape_of(const SmallFunction& r, Value base, int64_t output) const {
    int64_t position = first_output + std::ssize(host_.outputs);
    for (const Buffer& earlier : std::span(host_.outputs).first(output))
      position += std::ssize(earlier.shape());
    return r.element(base, integer_, r.number(position));
  }

  // A slot that outgrows its place moves to the arena's free end, with room to double if there is.
  Value reserve() const {
    const SmallFunction r(module_, program_.name + "_reserve", {pointer_, integer_, integer_});
    Value state = r.parameter(0), slot = r.parameter(1), bytes = r.parameter(2);
    Value capacities = r.get(state, capacities_field);
    Value capacity = r.read(r.element(capacities, integer_, slot), integer_, 0);
    r.return_if(r.compare(LLVMIntSLE, bytes, capacity), nullptr);

    Value used = r.get(state, used_field);
    Value left = LLVMBuildSub(r.b, r.get(state, limit_field), used, "");
    Value doubled = LLVMBuildShl(r.b, capacity, r.number(1), "");
    Value wanted = r.b.intrinsic("llvm.smax", {integer_},
                                 {bytes, r.b.intrinsic("llvm.smin", {integer_}, {doubled, left})});
    r.b.run_if(
        r.compare(LLVMIntSLE, bytes, left),
        [&] {
          Value end = LLVMBuildAdd(r.b, LLVMBuildAdd(r.b, used, wanted, ""),
                                   r.number(abi::alignment_bytes - 1), "");
          r.write(r.get(state, slots_field), slot, r.offset(r.get(state, base_field), used));
          r.write(capacities, slot, wanted);
          r.set(state, used_field, LLVMBuildAnd(r.b, end, r.number(-abi::alignment_bytes), ""));
        },
        [&] {
          r.write(r.get(state, slots_field), slot, LLVMConstNull(pointer_));
          r.fail(state, RunStatus::arena_too_small);
        });
    return r.finish();
  }

  Value deliver() const {
    const SmallFunction r(module_, program_.name + "_deliver",
                          {pointer_, integer_, pointer_, pointer_});
    Value state = r.parameter(0), output = r.parameter(1);
    r.write(r.get(state, outputs_field), output, r.parameter(2));
    for (int64_t i = 0; i < std::ssize(host_.outputs); ++i) {
      if (!host_.is_delivered(host_.outputs[i])) continue;
      r.b.run_if(r.compare(LLVMIntEQ, output, r.number(i)), [&] {
        Value shape = shape_of(r, r.get(state, base_field), i);
        for (int64_t axis = 0; axis < std::ssize(host_.outputs[i].shape()); ++axis)
          r.write(shape, axis, r.read(r.parameter(3), integer_, axis));
      });
    }
    return r.finish();
  }

  Value refuse() const {
    const SmallFunction r(module_, program_.name + "_refuse", {pointer_, integer_});
    r.fail(r.parameter(0), RunStatus::bad_data);
    return r.finish();
  }

  const Module& module_;
  const Program& program_;
  const HostProgram& host_;
  Type pointer_;
  Type integer_;
  size_t stored_count_;
  Value lay_out_;
};

}  // namespace

void emit_standalone(const Module& module, const Program& program, Value entry, Value weights) {
  const StandaloneEmitter emitter(module, program);
  module.export_symbol(emitter.arena_bytes());
  module.export_symbol(emitter.run(entry, weights));
}

}  // namespace burnish::llvm
