// What a step makes of an accumulator. A GEMM's sums go through the ALU's own adders.
module vta_alu
  import vta_pkg::*;
#(
    parameter int LANES = 16
) (
    input  step_t                step,
    input  logic  [LANES*32-1:0] dst,
    input  logic  [LANES*32-1:0] src,
    input  logic  [LANES*32-1:0] sums,
    output logic  [LANES*32-1:0] result
);
  function automatic logic [31:0] apply(input logic [2:0] op, input logic signed [31:0] a,
                                        input logic signed [31:0] b);
    case (op)
      ALU_ADD: apply = a + b;
      ALU_MIN: apply = a < b ? a : b;
      ALU_MAX: apply = a < b ? b : a;
      ALU_SHR: apply = b < 0 ? a <<< -b : a >>> b;
      ALU_MUL: apply = a * b;
      default: apply = a;
    endcase
  endfunction

  logic unused;
  assign unused = ^step;

  logic [2:0] op;
  logic [LANES*32-1:0] operand;
  assign op = step.is_alu ? step.alu_op : ALU_ADD;
  assign operand = !step.is_alu ? sums : step.use_imm ? {LANES{32'($signed(step.imm))}} : src;

  always_comb
    for (int i = 0; i < LANES; i++)
      result[32*i+:32] = step.clears && !step.is_alu ? '0
                                                     : apply(op, dst[32*i+:32], operand[32*i+:32]);
endmodule
