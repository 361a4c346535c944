/* The part of the examples that is about pictures, and not about Burnish. */
#ifndef PHOTOGRAPH_H
#define PHOTOGRAPH_H

#ifdef __cplusplus
extern "C" {
#endif

struct Size {
  int width;
  int height;
};

/* Reads a JPEG or a PNG, and stretches it over three planes of that size: red, green and blue, each
 * from -1 to 1. Returns the photograph's own size, or zeros if it cannot be read. */
struct Size read_photograph(const char* path, struct Size size, float* planes);

/* Prints the faces, the likeliest first. Each of `count` candidates has two scores, for background
 * and face, and a box: left, top, right and bottom, as fractions. This overwrites the scores. */
void print_faces(float* scores, const float* boxes, int count, struct Size photograph);

#ifdef __cplusplus
}
#endif

#endif
