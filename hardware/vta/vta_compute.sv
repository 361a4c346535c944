// The compute module, with the micro-op and accumulator scratchpads. A step of a GEMM or of the ALU
// takes four stages, and one enters in every cycle:
//
//   0  read the micro-op
//   1  add the loops' offsets to it; read the input and the weights
//   2  multiply them; read the accumulators
//   3  add, or apply the ALU; write the accumulator and the output
//
// A step that needs the result of the one before it would read it too early, so that is forwarded.
// LOADs and FINISH wait until the pipeline is empty.
module vta_compute
  import vta_pkg::*;
#(
    parameter int LOG_BATCH = 0,
    parameter int LOG_BLOCK = 4,
    parameter int UOP_INDEX = 13,
    parameter int INP_INDEX = 11,
    parameter int WGT_INDEX = 10,
    parameter int ACC_INDEX = 11,
    localparam int LANES = 1 << (LOG_BATCH + LOG_BLOCK),
    localparam int WGT_BITS = 8 << (2 * LOG_BLOCK)
) (
    input  logic                         clock,
    input  logic                         reset,
    input  instruction_t                 instruction,
    output logic                         ready,          // For this instruction.
    input  logic                         start,
    output logic                         idle,
    output logic                         ends,
    output tokens_t                      tokens,         // Of the instruction that ends.
    output logic                         request,
    output address_t                     address,
    input  logic                         granted,
    input  logic                         answered,
    input  beat_t                        answer,
    output logic                         read_operands,
    output logic         [INP_INDEX-1:0] inp_index,
    output logic         [WGT_INDEX-1:0] wgt_index,
    input  logic         [  LANES*8-1:0] inp,
    input  logic         [ WGT_BITS-1:0] wgt,
    output logic                         write_out,
    output logic         [ACC_INDEX-1:0] out_index,
    output logic         [  LANES*8-1:0] out
);
  localparam int SRC_INDEX = larger(INP_INDEX, ACC_INDEX);
  localparam int UOP_BITS = ACC_INDEX + SRC_INDEX + WGT_INDEX;

  logic is_nest, is_load;
  assign is_nest = instruction.opcode == OP_GEMM || instruction.opcode == OP_ALU;
  assign is_load = instruction.opcode == OP_LOAD;

  // LOADs.
  logic loading, load_ends, load_write;
  tokens_t load_tokens;
  logic [2:0] memory;
  logic [3:0] log_bytes;
  logic [15:0] load_index;
  logic [LANES*32-1:0] entry;

  logic unused;
  assign unused = ^load_index;

  assign log_bytes = instruction.transfer.memory == MEM_UOP ? 4'd2 :
      4'(LOG_BATCH + LOG_BLOCK) + (instruction.transfer.memory == MEM_ACC ? 4'd2 : 4'd0);

  vta_reader #(
      .ENTRY_BITS(LANES * 32)
  ) reader (
      .start (start && is_load),
      .busy  (loading),
      .ends  (load_ends),
      .tokens(load_tokens),
      .write (load_write),
      .index (load_index),
      .*
  );

  // Stage 0.
  step_t step_0, step_1, step_2, step_3;
  logic takes_nest;
  logic [UOP_INDEX-1:0] uop_index;
  logic [ACC_INDEX-1:0] dst_offset, dst_offset_1;
  logic [SRC_INDEX-1:0] src_offset, src_offset_1;
  logic [WGT_INDEX-1:0] wgt_offset, wgt_offset_1;
  logic [UOP_BITS-1:0] uop;

  vta_sequencer #(
      .UOP_INDEX(UOP_INDEX),
      .INP_INDEX(INP_INDEX),
      .WGT_INDEX(WGT_INDEX),
      .ACC_INDEX(ACC_INDEX)
  ) sequencer (
      .start(start && is_nest),
      .ready(takes_nest),
      .step (step_0),
      .*
  );

  vta_ram #(
      .WIDTH     (UOP_BITS),
      .INDEX_BITS(UOP_INDEX)
  ) uops (
      .clock,
      .write      (load_write && memory == MEM_UOP),
      .write_index(load_index[UOP_INDEX-1:0]),
      .write_data (entry[UOP_BITS-1:0]),
      .read       (step_0.writes),
      .read_index (uop_index),
      .read_data  (uop)
  );

  // Stage 1.
  logic [ACC_INDEX-1:0] dst_1, dst_2, dst_3, src_2;
  logic [SRC_INDEX-1:0] src_1;

  assign dst_1 = uop[0+:ACC_INDEX] + dst_offset_1;
  assign src_1 = uop[ACC_INDEX+:SRC_INDEX] + src_offset_1;
  assign wgt_index = uop[ACC_INDEX+SRC_INDEX+:WGT_INDEX] + wgt_offset_1;
  assign inp_index = src_1[INP_INDEX-1:0];
  assign read_operands = step_1.writes && !step_1.is_alu;

  // Stage 2. The accumulators are kept twice, so that the ALU can read two in a cycle.
  logic [LANES*32-1:0] sums, dst_read, src_read, written;

  vta_gemm #(
      .BATCH(1 << LOG_BATCH),
      .BLOCK(1 << LOG_BLOCK)
  ) gemm (
      .enable(step_2.writes && !step_2.is_alu),
      .*
  );

  vta_ram #(
      .WIDTH     (LANES * 32),
      .INDEX_BITS(ACC_INDEX)
  ) dst_accumulators (
      .clock,
      .write      (write_out),
      .write_index(out_index),
      .write_data (written),
      .read       (step_2.writes),
      .read_index (dst_2),
      .read_data  (dst_read)
  );

  vta_ram #(
      .WIDTH     (LANES * 32),
      .INDEX_BITS(ACC_INDEX)
  ) src_accumulators (
      .clock,
      .write      (write_out),
      .write_index(out_index),
      .write_data (written),
      .read       (step_2.writes && step_2.is_alu),
      .read_index (src_2),
      .read_data  (src_read)
  );

  // Stage 3.
  logic forward_dst, forward_src;
  logic [LANES*32-1:0] result, last_result;

  vta_alu #(
      .LANES(LANES)
  ) alu (
      .step(step_3),
      .dst (forward_dst ? last_result : dst_read),
      .src (forward_src ? last_result : src_read),
      .*
  );

  assign write_out = step_3.writes || (load_write && memory != MEM_UOP);
  assign out_index = loading ? load_index[ACC_INDEX-1:0] : dst_3;

  always_comb
    for (int i = 0; i < LANES; i++) begin
      written[32*i+:32] = !loading ? result[32*i+:32] :
          memory == MEM_ACC8 ? 32'($signed(entry[8*i+:8])) : entry[32*i+:32];
      out[8*i+:8] = written[32*i+:8];
    end

  always_ff @(posedge clock) begin
    {step_1, step_2, step_3} <= reset ? '0 : {step_0, step_1, step_2};
    {dst_offset_1, src_offset_1, wgt_offset_1} <= {dst_offset, src_offset, wgt_offset};
    {dst_2, dst_3} <= {dst_1, dst_2};
    src_2 <= src_1[ACC_INDEX-1:0];
    forward_dst <= step_3.writes && dst_3 == dst_2;
    forward_src <= step_3.writes && dst_3 == src_2;
    last_result <= result;
  end

  // FINISH begins and ends in one cycle.
  assign idle = !(loading || step_0.valid || step_1.valid || step_2.valid || step_3.valid);
  assign ready = is_nest ? takes_nest && !loading : idle;
  assign ends = load_ends || (step_3.valid && step_3.last) || (start && !is_nest && !is_load);
  assign tokens = loading ? load_tokens : idle ? instruction.tokens : step_3.tokens;
endmodule
