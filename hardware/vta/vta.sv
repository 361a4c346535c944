// VTA: fetch feeds three modules, which run at once and keep step by tokens.
//
//                     fetch
//          .------------+------------.
//          v            v            v       command queues
//        load <-----> compute <---> store    token queues
//          inp, wgt ->    out ->             scratchpads
//
// The parameters are the keys of vta_config.json.
module vta
  import vta_pkg::*;
#(
    parameter int LOG_BATCH = 0,
    parameter int LOG_BLOCK = 4,
    parameter int LOG_UOP_BUFF_SIZE = 15,
    parameter int LOG_INP_BUFF_SIZE = 15,
    parameter int LOG_WGT_BUFF_SIZE = 18,
    parameter int LOG_ACC_BUFF_SIZE = 17
) (
    input logic clock,
    input logic reset,  // Synchronous.

    // Raise `start` for a cycle, after a reset or while `done`.
    input  logic            start,
    input  address_t        program_address,
    input  logic     [31:0] program_length,   // In instructions.
    output logic            done,

    // DRAM takes a request in each cycle that it is ready. It answers every one, writes too, with
    // its tag, at least a cycle later. The answers for one tag come in order.
    output logic           dram_request,
    input  logic           dram_ready,
    output logic     [1:0] dram_tag,
    output address_t       dram_address,     // A multiple of 8.
    output logic     [7:0] dram_strobe,      // The bytes to write. A read has none.
    output beat_t          dram_data,
    input  logic           dram_answered,
    input  logic     [1:0] dram_answer_tag,
    input  beat_t          dram_answer,

    // For a profiler: the modules in which this cycle is an instruction's first, or its last.
    output logic [MODULES-1:0] begins,
    output logic [MODULES-1:0] ends
);
  localparam int LOG_LANES = LOG_BATCH + LOG_BLOCK;
  localparam int UOP_INDEX = LOG_UOP_BUFF_SIZE - 2;
  localparam int INP_INDEX = LOG_INP_BUFF_SIZE - LOG_LANES;
  localparam int WGT_INDEX = LOG_WGT_BUFF_SIZE - 2 * LOG_BLOCK;
  localparam int ACC_INDEX = LOG_ACC_BUFF_SIZE - LOG_LANES - 2;
  localparam int FETCH = MODULES;  // The port's fourth client.

  // The port. Compute goes first, as its LOADs hold up the GEMM, and fetch last, as it runs ahead.
  logic [FETCH:0] request, granted, answered;
  address_t address[FETCH+1];
  logic [7:0] store_strobe;

  assign dram_request = |request;
  assign dram_tag = request[COMPUTE] ? 2'(COMPUTE) :
      request[STORE] ? 2'(STORE) : request[LOAD] ? 2'(LOAD) : 2'(FETCH);
  assign dram_address = address[dram_tag] & ~address_t'(7);
  assign dram_strobe = dram_tag == 2'(STORE) ? store_strobe : '0;
  assign granted = 4'(dram_request && dram_ready) << dram_tag;
  assign answered = 4'(dram_answered) << dram_answer_tag;

  // An instruction begins when it is at the head of its queue, with its tokens and its module free.
  logic [MODULES-1:0] dispatch, full, empty, has_head, ready, idle, has_prev, has_next;
  instruction_t fetched, head[MODULES];
  tokens_t ending[MODULES];

  vta_fetch fetch (
      .request    (request[FETCH]),
      .address    (address[FETCH]),
      .granted    (granted[FETCH]),
      .answered   (answered[FETCH]),
      .answer     (dram_answer),
      .instruction(fetched),
      .*
  );

  for (genvar m = 0; m < MODULES; m++) begin : g_commands
    vta_queue queue (
        .clock,
        .reset,
        .push    (dispatch[m]),
        .pushed  (fetched),
        .full    (full[m]),
        .empty   (empty[m]),
        .has_head(has_head[m]),
        .head    (head[m]),
        .pop     (begins[m])
    );
    assign begins[m] = has_head[m] && ready[m] && (has_prev[m] || !head[m].tokens.pop_prev) &&
        (has_next[m] || !head[m].tokens.pop_next);
  end

  for (genvar m = 0; m + 1 < MODULES; m++) begin : g_tokens
    vta_tokens forwards (
        .clock,
        .reset    (reset || start),
        .push     (ends[m] && ending[m].push_next),
        .pop      (begins[m+1] && head[m+1].tokens.pop_prev),
        .available(has_prev[m+1])
    );
    vta_tokens backwards (
        .clock,
        .reset    (reset || start),
        .push     (ends[m+1] && ending[m+1].push_prev),
        .pop      (begins[m] && head[m].tokens.pop_next),
        .available(has_next[m])
    );
  end
  assign has_prev[LOAD]  = 1'b1;
  assign has_next[STORE] = 1'b1;

  logic finished;
  always_ff @(posedge clock)
    if (reset || start) finished <= 1'b0;
    else if (begins[COMPUTE] && head[COMPUTE].opcode == OP_FINISH) finished <= 1'b1;
  assign done = finished && &empty && &idle;

  // The modules.
  logic read_operands, write_out;
  logic [INP_INDEX-1:0] inp_index;
  logic [WGT_INDEX-1:0] wgt_index;
  logic [ACC_INDEX-1:0] out_index;
  logic [(8<<LOG_LANES)-1:0] inp, out;
  logic [(8<<2*LOG_BLOCK)-1:0] wgt;

  assign ready[LOAD]  = idle[LOAD];
  assign ready[STORE] = idle[STORE];

  vta_load #(
      .LOG_BATCH(LOG_BATCH),
      .LOG_BLOCK(LOG_BLOCK),
      .INP_INDEX(INP_INDEX),
      .WGT_INDEX(WGT_INDEX)
  ) load (
      .instruction(head[LOAD]),
      .start      (begins[LOAD]),
      .idle       (idle[LOAD]),
      .ends       (ends[LOAD]),
      .tokens     (ending[LOAD]),
      .request    (request[LOAD]),
      .address    (address[LOAD]),
      .granted    (granted[LOAD]),
      .answered   (answered[LOAD]),
      .answer     (dram_answer),
      .*
  );

  vta_compute #(
      .LOG_BATCH(LOG_BATCH),
      .LOG_BLOCK(LOG_BLOCK),
      .UOP_INDEX(UOP_INDEX),
      .INP_INDEX(INP_INDEX),
      .WGT_INDEX(WGT_INDEX),
      .ACC_INDEX(ACC_INDEX)
  ) compute (
      .instruction(head[COMPUTE]),
      .ready      (ready[COMPUTE]),
      .start      (begins[COMPUTE]),
      .idle       (idle[COMPUTE]),
      .ends       (ends[COMPUTE]),
      .tokens     (ending[COMPUTE]),
      .request    (request[COMPUTE]),
      .address    (address[COMPUTE]),
      .granted    (granted[COMPUTE]),
      .answered   (answered[COMPUTE]),
      .answer     (dram_answer),
      .*
  );

  vta_store #(
      .LOG_LANES(LOG_LANES),
      .ACC_INDEX(ACC_INDEX)
  ) store (
      .instruction(head[STORE]),
      .start      (begins[STORE]),
      .idle       (idle[STORE]),
      .ends       (ends[STORE]),
      .tokens     (ending[STORE]),
      .request    (request[STORE]),
      .address    (address[STORE]),
      .data       (dram_data),
      .strobe     (store_strobe),
      .granted    (granted[STORE]),
      .answered   (answered[STORE]),
      .*
  );
endmodule
