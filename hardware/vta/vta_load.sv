// The load module, with the input and weight scratchpads that it fills.
module vta_load
  import vta_pkg::*;
#(
    parameter int LOG_BATCH = 0,
    parameter int LOG_BLOCK = 4,
    parameter int INP_INDEX = 11,
    parameter int WGT_INDEX = 10,
    localparam int INP_BITS = 8 << (LOG_BATCH + LOG_BLOCK),
    localparam int WGT_BITS = 8 << (2 * LOG_BLOCK)
) (
    input  logic                         clock,
    input  logic                         reset,
    input  instruction_t                 instruction,
    input  logic                         start,
    output logic                         idle,
    output logic                         ends,
    output tokens_t                      tokens,       // Of the instruction that ends.
    output logic                         request,
    output address_t                     address,
    input  logic                         granted,
    input  logic                         answered,
    input  beat_t                        answer,
    input  logic                         read_operands,
    input  logic         [INP_INDEX-1:0] inp_index,
    input  logic         [WGT_INDEX-1:0] wgt_index,
    output logic         [ INP_BITS-1:0] inp,
    output logic         [ WGT_BITS-1:0] wgt
);
  localparam int ENTRY_BITS = larger(INP_BITS, WGT_BITS);

  logic busy, write;
  logic [2:0] memory;
  logic [3:0] log_bytes;
  logic [15:0] index;
  logic [ENTRY_BITS-1:0] entry;

  logic unused;
  assign unused = ^index;

  assign idle = !busy;
  assign log_bytes = instruction.transfer.memory == MEM_WGT ? 4'(2 * LOG_BLOCK)
                                                            : 4'(LOG_BATCH + LOG_BLOCK);

  vta_reader #(.ENTRY_BITS(ENTRY_BITS)) reader (.*);

  vta_ram #(
      .WIDTH     (INP_BITS),
      .INDEX_BITS(INP_INDEX)
  ) inputs (
      .clock,
      .write      (write && memory == MEM_INP),
      .write_index(index[INP_INDEX-1:0]),
      .write_data (entry[INP_BITS-1:0]),
      .read       (read_operands),
      .read_index (inp_index),
      .read_data  (inp)
  );

  vta_ram #(
      .WIDTH     (WGT_BITS),
      .INDEX_BITS(WGT_INDEX)
  ) weights (
      .clock,
      .write      (write && memory == MEM_WGT),
      .write_index(index[WGT_INDEX-1:0]),
      .write_data (entry[WGT_BITS-1:0]),
      .read       (read_operands),
      .read_index (wgt_index),
      .read_data  (wgt)
  );
endmodule
