// Carries out a LOAD. It writes the padding, and then asks for a beat in every cycle that it has
// the port, waiting for no answer. A second walk follows the answers, and gathers them into entries.
module vta_reader
  import vta_pkg::*;
#(
    parameter int ENTRY_BITS = 128  // Of the largest entry. A smaller one lies in the low bits.
) (
    input  logic                          clock,
    input  logic                          reset,
    input  logic                          start,
    input  instruction_t                  instruction,  // These two are read at the start.
    input  logic         [           3:0] log_bytes,
    output logic                          busy,
    output logic                          ends,
    output tokens_t                       tokens,
    output logic                          request,
    output address_t                      address,
    input  logic                          granted,
    input  logic                          answered,
    input  beat_t                         answer,
    output logic                          write,
    output logic         [           2:0] memory,
    output logic         [          15:0] index,
    output logic         [ENTRY_BITS-1:0] entry
);
  localparam int BEATS = larger(2, ENTRY_BITS / 64);

  transfer_t transfer;
  assign transfer = instruction.transfer;

  logic padding, pad_write;
  logic [15:0] pad_index;
  vta_pad pad (
      .clock,
      .reset,
      .start,
      .transfer,
      .active(padding),
      .write (pad_write),
      .index (pad_index)
  );

  logic asking, unused_ends_entry, unused_ends_row;
  logic [8:0] unused_beat;
  vta_walk requests (
      .clock,
      .reset,
      .start,
      .transfer,
      .log_bytes,
      .step      (granted),
      .active    (asking),
      .address,
      .beat      (unused_beat),
      .ends_entry(unused_ends_entry),
      .ends_row  (unused_ends_row)
  );

  logic waiting, ends_entry, ends_row;
  logic [8:0] beat;
  address_t answer_address;
  vta_walk answers (
      .clock,
      .reset,
      .start,
      .transfer,
      .log_bytes,
      .step   (answered),
      .active (waiting),
      .address(answer_address),
      .beat,
      .ends_entry,
      .ends_row
  );

  logic [BEATS*64-1:0] gathered;
  logic [15:0] next_index, x_pads, row_pads;

  logic unused;
  assign unused = ^{instruction.opcode, answer_address, beat, gathered};

  assign x_pads = 16'(transfer.x_pad_0) + 16'(transfer.x_pad_1);
  assign request = asking && !padding;
  assign ends = busy && !padding && !waiting;
  assign entry = gathered[ENTRY_BITS-1:0];

  always_ff @(posedge clock) begin
    write <= pad_write || (answered && ends_entry);
    index <= padding ? pad_index : next_index;
    if (answered) begin
      gathered[64*beat[$clog2(BEATS)-1:0]+:64] <= answer >> {answer_address[2:0], 3'b0};
      if (ends_entry) next_index <= next_index + 16'd1 + (ends_row ? row_pads : '0);
    end
    if (ends) busy <= 1'b0;
    if (start) begin
      busy <= 1'b1;
      tokens <= instruction.tokens;
      memory <= transfer.memory;
      gathered <= (BEATS * 64)'(1'b0);  // The padding.
      row_pads <= x_pads;
      next_index <= transfer.sram_base + 16'(transfer.y_pad_0) * (transfer.x_size + x_pads) +
          16'(transfer.x_pad_0);
    end
    if (reset) begin
      busy  <= 1'b0;
      write <= 1'b0;
    end
  end
endmodule
