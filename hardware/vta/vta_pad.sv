// Names the entries of a LOAD's padding, one a cycle. It takes one more to step over each row.
module vta_pad
  import vta_pkg::*;
(
    input  logic             clock,
    input  logic             reset,
    input  logic             start,
    input  transfer_t        transfer,  // Read at the start.
    output logic             active,
    output logic             write,
    output logic      [15:0] index
);
  logic [16:0] row, column, width, height, first_row, end_row, first_column, stride;
  logic [15:0] x_size;
  logic at_data;

  logic unused;
  assign unused = ^transfer;

  assign at_data = row >= first_row && row < end_row && column == first_column;
  assign stride = at_data ? 17'(x_size) : 17'd1;
  assign write = active && !at_data;

  always_ff @(posedge clock) begin
    if (start) begin
      active <= transfer.x_size != '0 && ({transfer.y_pad_0, transfer.y_pad_1} != '0 ||
          (transfer.y_size != '0 && {transfer.x_pad_0, transfer.x_pad_1} != '0));
      width <= 17'(transfer.x_pad_0) + 17'(transfer.x_size) + 17'(transfer.x_pad_1);
      height <= 17'(transfer.y_pad_0) + 17'(transfer.y_size) + 17'(transfer.y_pad_1);
      first_row <= 17'(transfer.y_pad_0);
      end_row <= 17'(transfer.y_pad_0) + 17'(transfer.y_size);
      first_column <= 17'(transfer.x_pad_0);
      x_size <= transfer.x_size;
      index <= transfer.sram_base;
      row <= '0;
      column <= '0;
    end else if (active) begin
      index <= index + stride[15:0];
      column <= column + stride;
      if (column + stride == width) begin
        active <= row + 1'b1 != height;
        row <= row + 1'b1;
        column <= '0;
      end
    end
    if (reset) active <= 1'b0;
  end
endmodule
