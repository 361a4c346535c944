/* What Intel's manual says that its dot products and tile instructions do. It is for one
 * thread, and freestanding, as a model's library must be. */
#include <stddef.h>
#include <stdint.h>

static void copy(void* to, const void* from, size_t bytes) {
  while (bytes-- > 0) ((char*)to)[bytes] = from ? ((const char*)from)[bytes] : 0;
}

static float from_bfloat16(uint16_t half) {
  const uint32_t bits = (uint32_t)half << 16;
  float value;
  copy(&value, &bits, sizeof value);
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

static Row tiles[8][16];
static struct {
  uint8_t palette, start_row, reserved[14];
  uint16_t bytes[16];
  uint8_t rows[16];
} shapes;

/* The processor faults on a tile that has not been given a shape. */
static int rows_of(uint8_t tile) {
  if (shapes.palette != 1 || tile >= 8 || shapes.rows[tile] == 0) __builtin_trap();
  return shapes.rows[tile];
}

void ldtilecfg(const void* given) {
  copy(&shapes, given, sizeof shapes);
  for (int i = 0; i < 14; ++i)
    if (shapes.reserved[i] != 0) __builtin_trap();
  for (int i = 0; i < 16; ++i)
    if (shapes.bytes[i] > (i < 8 ? 64 : 0) || shapes.rows[i] > (i < 8 ? 16 : 0)) __builtin_trap();
}

void tilerelease(void) { copy(&shapes, NULL, sizeof shapes); }

void tilezero(uint8_t tile) { copy(tiles[tile], NULL, rows_of(tile) * sizeof(Row)); }

void tileloadd64(uint8_t tile, const char* base, int64_t stride) {
  for (int row = 0; row < rows_of(tile); ++row)
    copy(&tiles[tile][row], base + row * stride, shapes.bytes[tile]);
}

void tilestored64(uint8_t tile, char* base, int64_t stride) {
  for (int row = 0; row < rows_of(tile); ++row)
    copy(base + row * stride, &tiles[tile][row], shapes.bytes[tile]);
}

static void check_product(uint8_t totals, uint8_t a, uint8_t b) {
  if (totals == a || totals == b || a == b || rows_of(totals) != rows_of(a) ||
      shapes.bytes[a] != 4 * rows_of(b) || shapes.bytes[totals] != shapes.bytes[b])
    __builtin_trap();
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
