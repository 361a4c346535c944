#include "codegen/gpu/source.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "codegen/gpu/arithmetic.h"
#include "codegen/gpu/dialect.h"
#include "codegen/gpu/expression.h"
#include "ir/effects.h"
#include "ir/instructions.h"
#include "support/error.h"

namespace burnish::gpu {
namespace {

constexpr int64_t most_small_elements = int64_t{1} << 30;

// OpenCL emulates these with barriers, and its compilers are slow over many copies of one. A
// loop of asynchronous copies must be unrolled all the same: PoCL would put barriers of its own in
// it, which it gets wrong under a condition.
bool joins_a_warp(const Stmt& stmt) {
  const auto* intrinsic = stmt.as<Intrinsic>();
  return intrinsic ? intrinsic->instruction != Instruction::copy_async
                   : std::ranges::any_of(parts_of(stmt), joins_a_warp);
}

// What the launches of a function have in common.
struct Setting {
  const Function& function;
  const Dialect& dialect;
  std::set<Buffer> misaligned;
  bool is_large;
  std::vector<std::pair<Buffer, Index>> scratch;  // What is allocated now, and its offset.
};

class LaunchWriter {
 public:
  explicit LaunchWriter(const Setting& setting)
      : setting_(setting), dialect_(setting.dialect), out_(setting.is_large) {}

  std::string write(const For& blocks, Routine& routine) {
    std::vector<std::string> parameters;
    for (const Buffer& buffer : setting_.function.buffers) {
      const bool is_read_only = !writes_to(blocks.body, buffer);
      const Array& array = arrays_[buffer] = {out_.fresh(buffer.name()), "GLOBAL",
                                              !setting_.misaligned.contains(buffer)};
      parameters.push_back(
          parameter(fmt::format("{}{}", is_read_only ? "const " : "", element_name(buffer.dtype())),
                    array.name));
    }
    parameters.push_back(parameter("u8", "scratch"));
    for (const Var& symbol : setting_.function.symbols)
      parameters.push_back("i64 " + out_.bind_symbol(symbol));
    for (const auto& [buffer, offset] : setting_.scratch)
      place(buffer, "GLOBAL", "scratch + " + out_.wide_index(offset));
    bind(blocks.var, "BLOCK");
    emit(blocks.body);

    routine.threads = threads_;
    routine.shared_bytes = most_shared_bytes_ + exchange_bytes_ * threads_;
    const auto declare = [](bool is_used, std::string_view format, const auto& argument) {
      return is_used && !format.empty() ? "  " + fmt::format(fmt::runtime(format), argument) + "\n"
                                        : "";
    };
    // With sm_80's instructions in software, PoCL 3.1's optimiser gets some kernels wrong.
    const bool emulates_sm_80 =
        dialect_.emulates_warps && (has_copies_ || exchange_bytes_ == emulated_mma_bytes);
    return (emulates_sm_80 ? "__attribute__((optnone))\n" : "") +
           fmt::format(fmt::runtime(dialect_.kernel), fmt::arg("name", routine.name),
                       fmt::arg("threads", threads_)) +
           fmt::format("(\n    {}) {{\n", fmt::join(parameters, ",\n    ")) +
           declare(most_shared_bytes_ > 0, dialect_.shared_pool,
                   most_shared_bytes_ / gpu_vector_bytes) +
           declare(exchange_bytes_ > 0, dialect_.exchange, exchange_bytes_ * threads_ / 4) +
           declare(has_copies_, dialect_.copies, 0) + out_.text() + "}\n\n";
  }

 private:
  std::string parameter(const std::string& type, const std::string& name) {
    const auto spell = [&](std::string_view format) {
      return fmt::format(fmt::runtime(format), fmt::arg("type", type), fmt::arg("name", name));
    };
    if (!dialect_.binding.empty()) out_.line(spell(dialect_.binding));
    return spell(dialect_.parameter);
  }

  void place(const Buffer& buffer, std::string_view space, const std::string& address) {
    const Array& array = arrays_[buffer] = {out_.fresh(buffer.name()), space, true};
    out_.line(fmt::format("{0} {1}* const {2} = ({0} {1}*)({3});", space,
                          element_name(buffer.dtype()), array.name, address));
  }

  void bind(const Var& var, std::string_view value) {
    out_.line(fmt::format("const {} {} = {};", out_.index_type(), out_.bind(var), value));
  }

  ExpressionWriter expressions() { return {out_, arrays_}; }

  void emit(const Stmt& stmt) {
    std::visit([&](const auto& node) { emit(node); }, stmt.node().value);
  }

  void emit(const Block& block) {
    for (const Stmt& step : block.steps) emit(step);
  }

  void emit(const For& loop) {
    if (loop.kind == LoopKind::thread) {
      threads_ = loop.extent.constant();
      bind(loop.var, "THREAD");
      return emit(loop.body);
    }
    if (loop.kind == LoopKind::vector && ExpressionWriter::fits(*loop.body.as<Store>(), loop.var))
      return ExpressionWriter(out_, arrays_, loop.var).emit(*loop.body.as<Store>());
    const std::string extent = out_.index(loop.extent), name = out_.bind(loop.var);
    if (loop.kind != LoopKind::serial && !(dialect_.emulates_warps && joins_a_warp(loop.body)))
      out_.line("#pragma unroll");
    out_.block(fmt::format("for ({0} {1} = 0; {1} < {2}; ++{1})", out_.index_type(), name, extent),
               [&] { emit(loop.body); });
  }

  void emit(const Store& store) { expressions().emit(store); }

  void emit(const If& branch) {
    out_.block(fmt::format("if ({})", expressions().scalar(branch.condition)),
               [&] { emit(branch.then); });
    if (!branch.otherwise.is_empty()) out_.block("else", [&] { emit(branch.otherwise); });
  }

  void emit(const Let& let) {
    expressions().bind_position(let.var, let.position);
    emit(let.body);
  }

  void emit(const Allocate& allocate) {
    const Buffer& buffer = allocate.buffer;
    const int64_t used_bytes = shared_bytes_;
    if (allocate.storage == Storage::shared) {
      place(buffer, "SHARED", fmt::format("pool + {}", used_bytes / gpu_vector_bytes));
      shared_bytes_ += round_up(buffer.span_bytes(), gpu_vector_bytes).constant();
      most_shared_bytes_ = std::max(most_shared_bytes_, shared_bytes_);
    } else {
      ensure(allocate.storage == Storage::stack, "a thread allocates shared memory or registers");
      const Array& array = arrays_[buffer] = {out_.fresh(buffer.name())};
      out_.line(fmt::format("{} {}[{}];", element_name(buffer.dtype()), array.name,
                            buffer.span().constant()));
    }
    emit(allocate.body);
    shared_bytes_ = used_bytes;
  }

  void emit(const Intrinsic& intrinsic) {
    const auto& [instruction, places, values] = intrinsic;
    const auto call = [&](std::string_view name) {
      std::vector<std::string> addresses;
      for (const Load& operand : places) addresses.push_back("&" + expressions().element(operand));
      out_.line(fmt::format("{}({});", name, fmt::join(addresses, ", ")));
    };
    switch (instruction) {
      case Instruction::shuffle: return emit_shuffle(places[0], values[0], values[1]);
      case Instruction::mma:
        need_exchange(emulated_mma_bytes);
        return call(values[0].dtype() == DType::f16 ? "mma_f16" : "mma_bf16");
      case Instruction::load_matrices:
      case Instruction::load_transposed:
        need_exchange(emulated_mma_bytes);
        return call(to_string(instruction));
      case Instruction::copy_async: return emit_copy(places[0], places[1], values[0]);
      case Instruction::commit_copies: has_copies_ = true; return call("commit_copies");
      case Instruction::await_copies:
        return out_.line(fmt::format("await_copies({});", as_index(values[0]).value().constant()));
      default: throw InternalError("a GPU has no such instruction");
    }
  }

  void emit_shuffle(const Load& to, const Expr& value, const Expr& mask) {
    need_exchange(emulated_shuffle_bytes);
    const DType type = value.dtype();
    const std::string bits = spell_bits(type, expressions().scalar(value));
    const auto word = [&](const std::string& own) {
      return out_.define("u32", fmt::format("shuffle_word((u32)({}), {})", own,
                                            as_index(mask).value().constant()));
    };
    std::string other = word(bits);
    if (size_bytes(type) == 8) other += fmt::format(" | (u64){} << 32", word(bits + " >> 32"));
    out_.line(fmt::format("{} = {};", expressions().element(to), spell_from_bits(type, other)));
  }

  void emit_copy(const Load& to, const Load& from, const Expr& is_inside) {
    const Array& source = arrays_.at(from.buffer);
    const std::string test = expressions().scalar(is_inside), place = expressions().element(to);
    const std::string first = fmt::format("{} + ({} ? {} : 0)", source.name, test,
                                          out_.index(from.buffer.position(from.indices)));
    if (source.is_aligned)
      return out_.line(fmt::format("copy_async(&{}, {}, {});", place, first, test));
    out_.line(fmt::format("for (int i = 0; i < {}; ++i) (&{})[i] = {} ? ({})[i] : 0;",
                          gpu_vector_bytes / size_bytes(from.buffer.dtype()), place, test, first));
  }

  void need_exchange(int64_t bytes) {
    if (dialect_.emulates_warps) exchange_bytes_ = std::max(exchange_bytes_, bytes);
  }

  void emit(const Barrier& /*barrier*/) { out_.line("BARRIER();"); }
  static void emit(const Prefetch& /*prefetch*/) {}
  static void emit(const TileProduct& /*product*/) {
    throw InternalError("a GPU has no such tiles");
  }

  const Setting& setting_;
  const Dialect& dialect_;
  Writer out_;
  Arrays arrays_;
  int64_t threads_ = 1;
  int64_t shared_bytes_ = 0;
  int64_t most_shared_bytes_ = 0;
  int64_t exchange_bytes_ = 0;  // For each thread.
  bool has_copies_ = false;
};

void write_launches(const Stmt& stmt, Setting& setting, const Index& scratch_offset,
                    OffloadedCode& code) {
  if (const auto* blocks = stmt.as<For>()) {
    ensure(blocks->kind == LoopKind::block, "a GPU's outermost loops are launches");
    Routine routine{fmt::format("{}_{}", setting.function.name, code.routines.size()),
                    blocks->extent};
    std::ranges::replace(routine.name, '-', '_');
    code.source += LaunchWriter(setting).write(*blocks, routine);
    code.routines.push_back(std::move(routine));
  } else if (const auto* allocate = stmt.as<Allocate>()) {
    setting.scratch.emplace_back(allocate->buffer, scratch_offset);
    write_launches(allocate->body, setting, scratch_offset + scratch_bytes(*allocate), code);
    setting.scratch.pop_back();
  } else {
    for (const Stmt& part : parts_of(stmt)) write_launches(part, setting, scratch_offset, code);
  }
}

// Regions, ports and weights are aligned, but a part of a concatenation may start anywhere.
std::set<Buffer> find_misaligned(const Program& program, int64_t number) {
  std::set<Buffer> misaligned;
  for (const Step& step : program.steps)
    for (size_t i = 0; step.function == number && i < step.buffers.size(); ++i)
      if (mod(step.buffers[i].offset_bytes, gpu_vector_bytes) != 0)
        misaligned.insert(program.functions[number].buffers[i]);
  return misaligned;
}

// No index of a kernel is much larger than this.
Index largest_size(const Function& function) {
  Index largest = floor_div(scratch_bytes(function.body), 4);
  for (const Buffer& buffer : function.buffers) largest = max(largest, buffer.span());
  return largest;
}

// As a number from the data may be: the end of a slice that goes all the way, say.
bool may_be_large(const Var& symbol) {
  const Interval bounds = symbol.bounds();
  return bounds.low <= -most_small_elements || bounds.high >= most_small_elements;
}

}  // namespace

OffloadedCode write_source(const Program& program, int64_t function, GpuApi api) {
  const Function& kernel = program.functions[function];
  const Index largest = largest_size(kernel);
  Setting setting{kernel, dialect_of(api), find_misaligned(program, function),
                  largest.typical() >= most_small_elements ||
                      std::ranges::any_of(kernel.symbols, may_be_large)};
  OffloadedCode code{.source = std::string(setting.dialect.prelude) + "\n"};
  write_launches(setting.function.body, setting, 0, code);
  // Sizes far beyond the typical ones would overflow. They ask for more blocks than any GPU has,
  // and the runtime then says why it refuses them.
  if (!setting.is_large)
    for (Routine& routine : code.routines)
      routine.blocks =
          routine.blocks + min(floor_div(largest, most_small_elements), 1) * (int64_t{1} << 32);
  return code;
}

}  // namespace burnish::gpu
