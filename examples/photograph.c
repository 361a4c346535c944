#include "photograph.h"

#include <math.h>
#include <stdio.h>

#define STB_IMAGE_IMPLEMENTATION
#define STBI_ONLY_JPEG
#define STBI_ONLY_PNG
#include <stb_image.h>

static const float least_score = 0.7f;
static const float most_overlap = 0.3f;

struct Size read_photograph(const char* path, struct Size size, float* planes) {
  struct Size own = {0, 0};
  unsigned char* pixels = stbi_load(path, &own.width, &own.height, NULL, 3);
  if (pixels == NULL) return (struct Size){0, 0};
  for (int colour = 0; colour < 3; ++colour)
    for (int y = 0; y < size.height; ++y)
      for (int x = 0; x < size.width; ++x) {
        const size_t row = (size_t)((y + 0.5) * own.height / size.height);
        const size_t column = (size_t)((x + 0.5) * own.width / size.width);
        *planes++ = (float)(pixels[3 * (row * own.width + column) + colour] - 127) / 128;
      }
  stbi_image_free(pixels);
  return own;
}

static float area(float left, float top, float right, float bottom) {
  return fmaxf(right - left, 0) * fmaxf(bottom - top, 0);
}

/* Intersection over union. */
static float overlap(const float* a, const float* b) {
  const float both =
      area(fmaxf(a[0], b[0]), fmaxf(a[1], b[1]), fminf(a[2], b[2]), fminf(a[3], b[3]));
  return both / (area(a[0], a[1], a[2], a[3]) + area(b[0], b[1], b[2], b[3]) - both);
}

void print_faces(float* scores, const float* boxes, int count, struct Size photograph) {
  const float width = (float)photograph.width, height = (float)photograph.height;
  while (count > 0) {
    int best = 0;
    for (int i = 0; i < count; ++i)
      if (scores[2 * i + 1] > scores[2 * best + 1]) best = i;
    if (!(scores[2 * best + 1] >= least_score)) return;
    const float* box = boxes + 4 * best;
    printf("a face from (%.0f, %.0f) to (%.0f, %.0f), with a score of %.3f\n", box[0] * width,
           box[1] * height, box[2] * width, box[3] * height, scores[2 * best + 1]);
    for (int i = 0; i < count; ++i)
      if (i == best || overlap(box, boxes + 4 * i) > most_overlap) scores[2 * i + 1] = 0;
  }
}
