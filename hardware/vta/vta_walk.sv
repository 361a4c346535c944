// Steps through the beats of a transfer's rows in DRAM. An entry smaller than a beat has one to
// itself.
module vta_walk
  import vta_pkg::*;
(
    input  logic            clock,
    input  logic            reset,
    input  logic            start,
    input  transfer_t       transfer,   // These two are read at the start.
    input  logic      [3:0] log_bytes,  // Of an entry.
    input  logic            step,
    output logic            active,
    output address_t        address,
    output logic      [8:0] beat,       // Within its entry.
    output logic            ends_entry,
    output logic            ends_row
);
  address_t row_address;
  logic [27:0] offset, next_offset, row_bytes, stride_bytes;
  logic [11:0] entry_mask;
  logic [15:0] rows_left;

  logic unused;
  assign unused = ^transfer;

  assign address = row_address + address_t'(offset);
  assign next_offset = offset + 28'(entry_mask[2:0]) + 28'd1;
  assign beat = offset[11:3] & entry_mask[11:3];
  assign ends_entry = (next_offset[11:0] & entry_mask) == '0;
  assign ends_row = next_offset == row_bytes;

  always_ff @(posedge clock) begin
    if (start) begin
      active <= transfer.x_size != '0 && transfer.y_size != '0;
      row_address <= address_t'(transfer.dram_base) << log_bytes;
      row_bytes <= 28'(transfer.x_size) << log_bytes;
      stride_bytes <= 28'(transfer.x_stride) << log_bytes;
      entry_mask <= ~(12'hfff << log_bytes);
      rows_left <= transfer.y_size;
      offset <= '0;
    end else if (step && ends_row) begin
      active <= rows_left != 16'd1;
      row_address <= row_address + address_t'(stride_bytes);
      rows_left <= rows_left - 1'b1;
      offset <= '0;
    end else if (step) begin
      offset <= next_offset;
    end
    if (reset) active <= 1'b0;
  end
endmodule
