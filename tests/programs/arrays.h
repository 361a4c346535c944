/* The files input_N and output_N: a rank and a shape of 64-bit integers, and then the floats. */
#ifndef ARRAYS_H
#define ARRAYS_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct Array {
  int64_t rank;
  int64_t shape[8];
  float* data;
} Array;

static size_t count_of(int64_t rank, const int64_t* shape) {
  size_t count = 1;
  for (int64_t axis = 0; axis < rank; ++axis) count *= (size_t)shape[axis];
  return count;
}

static FILE* open_numbered(const char* stem, int index, const char* mode) {
  char name[32];
  snprintf(name, sizeof name, "%s_%d", stem, index);
  FILE* file = fopen(name, mode);
  if (file == NULL) abort();
  return file;
}

static void read_all(void* place, size_t width, size_t count, FILE* file) {
  if (fread(place, width, count, file) != count) abort();
}

static Array read_input(int index) {
  FILE* file = open_numbered("input", index, "rb");
  Array array;
  read_all(&array.rank, sizeof(int64_t), 1, file);
  read_all(array.shape, sizeof(int64_t), (size_t)array.rank, file);
  array.data = malloc(sizeof(float) * count_of(array.rank, array.shape));
  read_all(array.data, sizeof(float), count_of(array.rank, array.shape), file);
  fclose(file);
  return array;
}

static void write_output(int index, int64_t rank, const int64_t* shape, const void* data) {
  FILE* file = open_numbered("output", index, "wb");
  fwrite(&rank, sizeof(int64_t), 1, file);
  fwrite(shape, sizeof(int64_t), (size_t)rank, file);
  fwrite(data, sizeof(float), count_of(rank, shape), file);
  fclose(file);
}

#endif
