// A queue of tokens is their count. It is as wide as a program's length, so it cannot fill.
module vta_tokens (
    input  logic clock,
    input  logic reset,
    input  logic push,
    input  logic pop,
    output logic available
);
  logic [31:0] count;

  assign available = count != '0;

  always_ff @(posedge clock) count <= reset ? '0 : count + 32'(push) - 32'(pop);
endmodule
