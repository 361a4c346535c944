// Runs the loops of a GEMM or an ALU instruction, a step a cycle. It can take the next instruction
// during the last step, so no cycle is lost between the two.
module vta_sequencer
  import vta_pkg::*;
#(
    parameter int UOP_INDEX = 13,
    parameter int INP_INDEX = 11,
    parameter int WGT_INDEX = 10,
    parameter int ACC_INDEX = 11,
    localparam int SRC_INDEX = larger(INP_INDEX, ACC_INDEX)
) (
    input  logic                         clock,
    input  logic                         reset,
    input  instruction_t                 instruction,
    input  logic                         start,
    output logic                         ready,
    output step_t                        step,
    output logic         [UOP_INDEX-1:0] uop_index,
    output logic         [ACC_INDEX-1:0] dst_offset,
    output logic         [SRC_INDEX-1:0] src_offset,
    output logic         [WGT_INDEX-1:0] wgt_offset
);
  localparam int COUNT_BITS = 14;

  // Where each field begins.
  localparam int CLEARS = 7;
  localparam int UOP_BEGIN = CLEARS + 1;
  localparam int UOP_END = UOP_BEGIN + UOP_INDEX;
  localparam int OUTER = UOP_END + UOP_INDEX + 1;
  localparam int INNER = place(OUTER + COUNT_BITS, COUNT_BITS);
  localparam int OUTER_DST = place(INNER + COUNT_BITS, ACC_INDEX);
  localparam int INNER_DST = place(OUTER_DST + ACC_INDEX, ACC_INDEX);
  // A GEMM goes on thus,
  localparam int OUTER_INP = place(INNER_DST + ACC_INDEX, INP_INDEX);
  localparam int INNER_INP = place(OUTER_INP + INP_INDEX, INP_INDEX);
  localparam int OUTER_WGT = place(INNER_INP + INP_INDEX, WGT_INDEX);
  localparam int INNER_WGT = place(OUTER_WGT + WGT_INDEX, WGT_INDEX);
  // and an ALU instruction thus.
  localparam int OUTER_SRC = place(INNER_DST + ACC_INDEX, ACC_INDEX);
  localparam int INNER_SRC = place(OUTER_SRC + ACC_INDEX, ACC_INDEX);
  localparam int ALU_OP = place(INNER_SRC + ACC_INDEX, 3);
  localparam int USE_IMM = ALU_OP + 3;
  localparam int IMM = place(USE_IMM + 1, 16);

  if (INNER_WGT + WGT_INDEX > 128 || IMM + 16 > 128 || ACC_INDEX + SRC_INDEX + WGT_INDEX > 32)
  begin : g_too_large
    $error("The scratchpads' indices do not fit an instruction, or a micro-op.");
  end

  typedef struct packed {
    logic [ACC_INDEX-1:0] dst;
    logic [SRC_INDEX-1:0] src;
    logic [WGT_INDEX-1:0] wgt;
  } offsets_t;

  logic [127:0] bits;
  logic is_alu, is_empty, last_uop, last_inner, last_outer;
  logic [UOP_INDEX-1:0] uop_begin;
  logic [UOP_INDEX:0] uop_end;
  logic [COUNT_BITS-1:0] inner_count, inner_left, outer_left;
  offsets_t outer_stride, inner_stride, outer_offset, next_outer, offset;
  step_t current;

  logic unused;
  assign unused = ^bits;

  assign bits = instruction;
  assign is_alu = instruction.opcode == OP_ALU;
  assign is_empty = bits[OUTER+:COUNT_BITS] == '0 || bits[INNER+:COUNT_BITS] == '0 ||
      bits[UOP_END+:UOP_INDEX+1] <= {1'b0, bits[UOP_BEGIN+:UOP_INDEX]};

  assign last_uop = {1'b0, uop_index} + 1'b1 == uop_end;
  assign last_inner = inner_left == COUNT_BITS'(1);
  assign last_outer = outer_left == COUNT_BITS'(1);

  always_comb begin
    step = current;
    step.last = !current.writes || (last_uop && last_inner && last_outer);
  end

  assign ready = !step.valid || step.last;
  assign {dst_offset, src_offset, wgt_offset} = offset;
  assign next_outer.dst = outer_offset.dst + outer_stride.dst;
  assign next_outer.src = outer_offset.src + outer_stride.src;
  assign next_outer.wgt = outer_offset.wgt + outer_stride.wgt;

  always_ff @(posedge clock) begin
    if (start) begin
      current.valid <= 1'b1;
      current.writes <= !is_empty;
      current.last <= 1'b0;
      current.is_alu <= is_alu;
      current.clears <= bits[CLEARS];
      current.alu_op <= bits[ALU_OP+:3];
      current.use_imm <= bits[USE_IMM];
      current.imm <= bits[IMM+:16];
      current.tokens <= instruction.tokens;
      uop_begin <= bits[UOP_BEGIN+:UOP_INDEX];
      uop_index <= bits[UOP_BEGIN+:UOP_INDEX];
      uop_end <= bits[UOP_END+:UOP_INDEX+1];
      outer_left <= bits[OUTER+:COUNT_BITS];
      inner_left <= bits[INNER+:COUNT_BITS];
      inner_count <= bits[INNER+:COUNT_BITS];
      outer_stride.dst <= bits[OUTER_DST+:ACC_INDEX];
      inner_stride.dst <= bits[INNER_DST+:ACC_INDEX];
      outer_stride.src <= is_alu ? SRC_INDEX'(bits[OUTER_SRC+:ACC_INDEX])
                                 : SRC_INDEX'(bits[OUTER_INP+:INP_INDEX]);
      inner_stride.src <= is_alu ? SRC_INDEX'(bits[INNER_SRC+:ACC_INDEX])
                                 : SRC_INDEX'(bits[INNER_INP+:INP_INDEX]);
      outer_stride.wgt <= bits[OUTER_WGT+:WGT_INDEX];
      inner_stride.wgt <= bits[INNER_WGT+:WGT_INDEX];
      outer_offset <= '0;
      offset <= '0;
    end else if (ready) begin
      current <= '0;
    end else if (!last_uop) begin
      uop_index <= uop_index + 1'b1;
    end else if (!last_inner) begin
      uop_index  <= uop_begin;
      inner_left <= inner_left - 1'b1;
      offset.dst <= offset.dst + inner_stride.dst;
      offset.src <= offset.src + inner_stride.src;
      offset.wgt <= offset.wgt + inner_stride.wgt;
    end else begin
      uop_index <= uop_begin;
      inner_left <= inner_count;
      outer_left <= outer_left - 1'b1;
      outer_offset <= next_outer;
      offset <= next_outer;
    end
    if (reset) current <= '0;
  end
endmodule
