/* What Intel's manual says that its dot products and tile instructions do. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static float from_bfloat16(uint16_t half) {
  const uint32_t bits = (uint32_t)half << 16;
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

void vpdpbusd(int32_t* totals, const uint8_t* a, const int8_t* b, int lanes) {
  for (int i = 0; i < 4 * lanes; ++i) totals[i / 4] += a[i] * b[i];
}

void vpdpwssd(int32_t* totals, const int16_t* a, const int16_t* b, int lanes) {
  for (int i = 0; i < 2 * lanes; ++i) totals[i / 2] += a[i] * b[i];
}

void dpbf16ps(float* totals, const uint16_t* a, const uint16_t* b, int lanes) {
  for (int i = 2 * lanes; i-- > 0;) totals[i / 2] += from_bfloat16(a[i]) * from_bfloat16(b[i]);
}

typedef union {
  uint8_t u8[64];
  int8_t i8[64];
  uint16_t bf16[32];
  int32_t i32[16];
  float f32[16];
} Row;

static _Thread_local Row tiles[8][16];
static _Thread_local struct {
  uint8_t palette, start_row, reserved[14];
  uint16_t bytes[16];
  uint8_t rows[16];
} shapes;

/* The processor faults on a tile that has not been given a shape. */
static int rows_of(uint8_t tile) {
  if (shapes.palette != 1 || tile >= 8 || shapes.rows[tile] == 0) abort();
  return shapes.rows[tile];
}

void ldtilecfg(const void* given) {
  memcpy(&shapes, given, sizeof shapes);
  for (int i = 0; i < 14; ++i)
    if (shapes.reserved[i] != 0) abort();
  for (int i = 0; i < 16; ++i)
    if (shapes.bytes[i] > (i < 8 ? 64 : 0) || shapes.rows[i] > (i < 8 ? 16 : 0)) abort();
}

void tilerelease(void) { memset(&shapes, 0, sizeof shapes); }

void tilezero(uint8_t tile) { memset(tiles[tile], 0, rows_of(tile) * sizeof(Row)); }

void tileloadd64(uint8_t tile, const char* base, int64_t stride) {
  for (int row = 0; row < rows_of(tile); ++row)
    memcpy(&tiles[tile][row], base + row * stride, shapes.bytes[tile]);
}

void tilestored64(uint8_t tile, char* base, int64_t stride) {
  for (int row = 0; row < rows_of(tile); ++row)
    memcpy(base + row * stride, &tiles[tile][row], shapes.bytes[tile]);
}

static void check_product(uint8_t totals, uint8_t a, uint8_t b) {
  if (totals == a || totals == b || a == b || rows_of(totals) != rows_of(a) ||
      shapes.bytes[a] != 4 * rows_of(b) || shapes.bytes[totals] != shapes.bytes[b])
    abort();
}

void tdpbusd(uint8_t totals, uint8_t a, uint8_t b) {
  check_product(totals, a, b);
  for (int m = 0; m < rows_of(totals); ++m)
    for (int k = 0; k < rows_of(b); ++k)
      for (int i = 0; i < shapes.bytes[b]; ++i)
        tiles[totals][m].i32[i / 4] += tiles[a][m].u8[4 * k + i % 4] * tiles[b][k].i8[i];
}

void tdpbf16ps(uint8_t totals, uint8_t a, uint8_t b) {
  check_product(totals, a, b);
  for (int m = 0; m < rows_of(totals); ++m)
    for (int k = 0; k < rows_of(b); ++k)
      for (int i = 0; i < shapes.bytes[b] / 2; ++i)
        tiles[totals][m].f32[i / 2] +=
            from_bfloat16(tiles[a][m].bf16[2 * k + i % 2]) * from_bfloat16(tiles[b][k].bf16[i]);
}
