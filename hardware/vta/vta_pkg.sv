// The instruction set, as far as it is the same in every configuration.
package vta_pkg;
  localparam int ADDRESS_BITS = 48;
  typedef logic [ADDRESS_BITS-1:0] address_t;  // Of a byte in DRAM.
  typedef logic [63:0] beat_t;

  localparam logic [2:0] OP_LOAD = 0, OP_STORE = 1, OP_GEMM = 2, OP_FINISH = 3, OP_ALU = 4;
  localparam logic [2:0] MEM_UOP = 0, MEM_WGT = 1, MEM_INP = 2, MEM_ACC = 3, MEM_ACC8 = 5;
  localparam logic [2:0] ALU_MIN = 0, ALU_MAX = 1, ALU_ADD = 2, ALU_SHR = 3, ALU_MUL = 4;

  // The modules, in the order in which tokens link them.
  localparam int LOAD = 0, COMPUTE = 1, STORE = 2, MODULES = 3;

  typedef struct packed {
    logic push_next;
    logic push_prev;
    logic pop_next;
    logic pop_prev;
  } tokens_t;

  typedef struct packed {
    logic [3:0]  x_pad_1;
    logic [3:0]  x_pad_0;
    logic [3:0]  y_pad_1;
    logic [3:0]  y_pad_0;
    logic [15:0] x_stride;
    logic [15:0] x_size;
    logic [15:0] y_size;
    logic [5:0]  spare;
    logic [31:0] dram_base;
    logic [15:0] sram_base;
    logic [2:0]  memory;
  } transfer_t;

  // GEMM and ALU lay out the bits of `transfer` in their own way: see vta_sequencer.
  typedef struct packed {
    transfer_t  transfer;
    tokens_t    tokens;
    logic [2:0] opcode;
  } instruction_t;

  // What one step of a GEMM or an ALU instruction is to do.
  typedef struct packed {
    logic        valid;
    logic        writes;   // An empty nest has one step, which does not.
    logic        last;     // Of its instruction.
    logic        is_alu;
    logic        clears;
    logic [2:0]  alu_op;
    logic        use_imm;
    logic [15:0] imm;
    tokens_t     tokens;
  } step_t;

  // Where a field begins, if the one before it ends at `free`. None straddles the two halves.
  function automatic int place(input int free, input int bits);
    place = free < 64 && free + bits > 64 ? 64 : free;
  endfunction

  function automatic int larger(input int a, input int b);
    larger = a > b ? a : b;
  endfunction
endpackage
