// The order and widths of the fields, said once for encoding, decoding and checking that they fit.
// Each visit_fields() calls visit(name, member, bits) from the lowest bit up.
#pragma once

#include <algorithm>

#include "runtime/vta/isa.h"

namespace burnish::vta {

inline constexpr int opcode_bits = 3;
inline constexpr int head_bits = opcode_bits + 4;  // The tokens follow the opcode.
inline constexpr int sram_base_bits = 16;

// Fields follow each other, except that one that would straddle the halves begins the second.
struct Cursor {
  int position = 0;

  int take(int bits) {
    if (position < 64 && position + bits > 64) position = 64;
    position += bits;
    return position - bits;
  }
};

void visit_fields(const Config&, Tokens& tokens, const auto& visit) {
  visit("pop_prev", tokens.pop_prev, 1);
  visit("pop_next", tokens.pop_next, 1);
  visit("push_prev", tokens.push_prev, 1);
  visit("push_next", tokens.push_next, 1);
}

void visit_fields(const Config&, Transfer& transfer, const auto& visit) {
  visit("memory", transfer.memory, 3);
  visit("sram_base", transfer.sram_base, sram_base_bits);
  visit("dram_base", transfer.dram_base, 32);
  visit("y_size", transfer.y_size, 16);
  visit("x_size", transfer.x_size, 16);
  visit("x_stride", transfer.x_stride, 16);
  visit("y_pad_0", transfer.y_pad_0, 4);
  visit("y_pad_1", transfer.y_pad_1, 4);
  visit("x_pad_0", transfer.x_pad_0, 4);
  visit("x_pad_1", transfer.x_pad_1, 4);
}

void visit_nest(const Config& config, Nest& nest, Memory source, const auto& visit) {
  visit("uop_begin", nest.uop_begin, config.log_depth(Memory::uop));
  visit("uop_end", nest.uop_end, config.log_depth(Memory::uop) + 1);
  visit("the outer count", nest.outer.count, 14);
  visit("the inner count", nest.inner.count, 14);
  visit("the outer dst stride", nest.outer.dst, config.log_depth(Memory::acc));
  visit("the inner dst stride", nest.inner.dst, config.log_depth(Memory::acc));
  visit("the outer src stride", nest.outer.src, config.log_depth(source));
  visit("the inner src stride", nest.inner.src, config.log_depth(source));
}

void visit_fields(const Config& config, Gemm& gemm, const auto& visit) {
  visit("reset", gemm.reset, 1);
  visit_nest(config, gemm.nest, Memory::inp, visit);
  visit("the outer wgt stride", gemm.nest.outer.wgt, config.log_depth(Memory::wgt));
  visit("the inner wgt stride", gemm.nest.inner.wgt, config.log_depth(Memory::wgt));
}

void visit_fields(const Config& config, Alu& alu, const auto& visit) {
  bool unused = false;
  visit("reset", unused, 1);
  visit_nest(config, alu.nest, Memory::acc, visit);
  visit("op", alu.op, 3);
  visit("use_imm", alu.use_imm, 1);
  auto imm = static_cast<uint16_t>(alu.imm);
  visit("imm", imm, 16);
  alu.imm = static_cast<int16_t>(imm);
}

void visit_fields(const Config&, Finish&, const auto&) {}

void visit_fields(const Config& config, MicroOp& uop, const auto& visit) {
  const int acc_bits = config.log_depth(Memory::acc);
  visit("a micro-op's dst", uop.dst, acc_bits);
  visit("a micro-op's src", uop.src, std::max(config.log_depth(Memory::inp), acc_bits));
  visit("a micro-op's wgt", uop.wgt, config.log_depth(Memory::wgt));
}

}  // namespace burnish::vta
