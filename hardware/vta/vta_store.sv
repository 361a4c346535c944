// The store module, with the output scratchpad: the accumulators' low bytes. A STORE ends when DRAM
// has answered its last write.
module vta_store
  import vta_pkg::*;
#(
    parameter int LOG_LANES = 4,
    parameter int ACC_INDEX = 11,
    localparam int OUT_BITS = 8 << LOG_LANES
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
    output beat_t                        data,
    output logic         [          7:0] strobe,
    input  logic                         granted,
    input  logic                         answered,
    input  logic                         write_out,
    input  logic         [ACC_INDEX-1:0] out_index,
    input  logic         [ OUT_BITS-1:0] out
);
  localparam int BEATS = larger(2, OUT_BITS / 64);
  localparam logic [7:0] ENTRY_STROBE = OUT_BITS < 64 ? 8'((1 << OUT_BITS / 8 % 8) - 1) : '1;

  logic asking, ends_entry, unused_ends_row;
  logic [8:0] beat;
  vta_walk requests (
      .clock,
      .reset,
      .start,
      .transfer (instruction.transfer),
      .log_bytes(4'(LOG_LANES)),
      .step     (granted),
      .active   (asking),
      .address,
      .beat,
      .ends_entry,
      .ends_row (unused_ends_row)
  );

  // The first entry takes a cycle to read. Each of the others is read as the one before it leaves.
  logic reading_first, read;
  logic [ACC_INDEX-1:0] index;
  logic [OUT_BITS-1:0] entry;
  assign read = reading_first || (granted && ends_entry);
  vta_ram #(
      .WIDTH     (OUT_BITS),
      .INDEX_BITS(ACC_INDEX)
  ) outputs (
      .clock,
      .write      (write_out),
      .write_index(out_index),
      .write_data (out),
      .read,
      .read_index (index),
      .read_data  (entry)
  );

  logic [BEATS*64-1:0] beats;
  logic [31:0] unanswered;

  logic unused;
  assign unused = ^{instruction.opcode, beat};

  assign beats = (BEATS * 64)'(entry);
  assign request = asking && !reading_first;
  assign data = beats[64*beat[$clog2(BEATS)-1:0]+:64] << {address[2:0], 3'b0};
  assign strobe = ENTRY_STROBE << address[2:0];
  assign ends = !idle && !asking && unanswered == '0;

  always_ff @(posedge clock) begin
    reading_first <= start;
    unanswered <= unanswered + 32'(granted) - 32'(answered);
    if (read) index <= index + 1'b1;
    if (ends) idle <= 1'b1;
    if (start) begin
      idle   <= 1'b0;
      tokens <= instruction.tokens;
      index  <= instruction.transfer.sram_base[ACC_INDEX-1:0];
    end
    if (reset) begin
      idle <= 1'b1;
      unanswered <= '0;
    end
  end
endmodule
