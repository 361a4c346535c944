// Reads the program from DRAM, and hands each instruction in turn to its module's queue.
module vta_fetch
  import vta_pkg::*;
#(
    parameter int LOG_WINDOW = 6  // It asks for no more instructions than it has room for.
) (
    input  logic                       clock,
    input  logic                       reset,
    input  logic                       start,
    input  address_t                   program_address,
    input  logic         [       31:0] program_length,
    output logic                       request,
    output address_t                   address,
    input  logic                       granted,
    input  logic                       answered,
    input  beat_t                      answer,
    input  logic         [MODULES-1:0] full,
    output logic         [MODULES-1:0] dispatch,
    output instruction_t               instruction
);
  logic [32:0] beats_left;
  logic [LOG_WINDOW+1:0] beats_held;  // Asked for, and not yet dispatched.
  logic has_low_half, has_head, unused_full, unused_empty;
  beat_t low_half;

  assign request = beats_left != '0 && !beats_held[LOG_WINDOW+1];

  vta_queue #(
      .LOG_DEPTH(LOG_WINDOW)
  ) window (
      .clock,
      .reset,
      .push  (answered && has_low_half),
      .pushed({answer, low_half}),
      .full  (unused_full),
      .empty (unused_empty),
      .has_head,
      .head  (instruction),
      .pop   (|dispatch)
  );

  logic [1:0] owner;
  logic is_operand;
  assign is_operand = instruction.transfer.memory == MEM_INP ||
      instruction.transfer.memory == MEM_WGT;
  assign owner = instruction.opcode == OP_STORE ? 2'(STORE) :
      instruction.opcode == OP_LOAD && is_operand ? 2'(LOAD) : 2'(COMPUTE);
  assign dispatch = MODULES'(has_head) << owner & ~full;

  always_ff @(posedge clock) begin
    if (granted) begin
      address <= address + address_t'(8);
      beats_left <= beats_left - 1'b1;
    end
    beats_held <= beats_held + (LOG_WINDOW + 2)'(granted) - (LOG_WINDOW + 2)'({|dispatch, 1'b0});
    if (answered) begin
      low_half <= answer;
      has_low_half <= !has_low_half;
    end
    if (start) begin
      address <= program_address;
      beats_left <= {program_length, 1'b0};
    end
    if (reset) begin
      beats_left <= '0;
      beats_held <= '0;
      has_low_half <= 1'b0;
    end
  end
endmodule
