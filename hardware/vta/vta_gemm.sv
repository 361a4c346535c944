// sums[b][o] = the sum over i of inp[b][i] * wgt[o][i], a cycle later.
module vta_gemm #(
    parameter int BATCH = 1,
    parameter int BLOCK = 16
) (
    input  logic                      clock,
    input  logic                      enable,
    input  logic [ BATCH*BLOCK*8-1:0] inp,
    input  logic [ BLOCK*BLOCK*8-1:0] wgt,
    output logic [BATCH*BLOCK*32-1:0] sums
);
  localparam int SUM_BITS = 16 + $clog2(BLOCK);

  function automatic logic [31:0] dot(input logic [BLOCK*8-1:0] x, input logic [BLOCK*8-1:0] w);
    logic signed [SUM_BITS-1:0] sum;
    sum = '0;
    for (int i = 0; i < BLOCK; i++)
      sum = sum + SUM_BITS'($signed(x[8*i+:8])) * SUM_BITS'($signed(w[8*i+:8]));
    dot = 32'(sum);
  endfunction

  always_ff @(posedge clock)
    if (enable)
      for (int b = 0; b < BATCH; b++)
        for (int o = 0; o < BLOCK; o++)
          sums[32*(BLOCK*b+o)+:32] <= dot(inp[BLOCK*8*b+:BLOCK*8], wgt[BLOCK*8*o+:BLOCK*8]);
endmodule
