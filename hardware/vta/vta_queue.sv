// Instructions, first in and first out. One reaches the head two cycles after it is pushed.
module vta_queue
  import vta_pkg::*;
#(
    parameter int LOG_DEPTH = 9
) (
    input  logic         clock,
    input  logic         reset,
    input  logic         push,
    input  instruction_t pushed,
    output logic         full,
    output logic         empty,
    output logic         has_head,
    output instruction_t head,
    input  logic         pop
);
  logic [LOG_DEPTH:0] written, taken, count;
  logic advance;

  assign count = written - taken + (LOG_DEPTH + 1)'(has_head);
  assign full = count[LOG_DEPTH];
  assign empty = count == '0;
  assign advance = written != taken && (!has_head || pop);

  vta_ram #(
      .WIDTH     (128),
      .INDEX_BITS(LOG_DEPTH)
  ) ram (
      .clock,
      .write      (push),
      .write_index(written[LOG_DEPTH-1:0]),
      .write_data (pushed),
      .read       (advance),
      .read_index (taken[LOG_DEPTH-1:0]),
      .read_data  (head)
  );

  always_ff @(posedge clock) begin
    if (push) written <= written + 1'b1;
    if (advance) taken <= taken + 1'b1;
    has_head <= advance || (has_head && !pop);
    if (reset) begin
      written <= '0;
      taken <= '0;
      has_head <= 1'b0;
    end
  end
endmodule
