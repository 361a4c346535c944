// A block RAM: one port writes, and the other reads in a cycle. A read of the entry that is being
// written gives its old value.
module vta_ram #(
    parameter int WIDTH = 32,
    parameter int INDEX_BITS = 8
) (
    input  logic                  clock,
    input  logic                  write,
    input  logic [INDEX_BITS-1:0] write_index,
    input  logic [     WIDTH-1:0] write_data,
    input  logic                  read,
    input  logic [INDEX_BITS-1:0] read_index,
    output logic [     WIDTH-1:0] read_data     // Held until the next read.
);
  logic [WIDTH-1:0] entries[2**INDEX_BITS];

  always_ff @(posedge clock) begin
    if (read) read_data <= entries[read_index];
    if (write) entries[write_index] <= write_data;
  end
endmodule
