/* Usage: faces_c DETECTOR PHOTOGRAPH
 *
 * The detector takes float32[1, 3, height, width], and gives scores [1, N, 2] and boxes [1, N, 4].
 */
#include <burnish.h>
#include <stdio.h>
#include <stdlib.h>

#include "photograph.h"

static void fail(const char* message) {
  fprintf(stderr, "error: %s\n", message);
  exit(1);
}

static void check(BurnishStatus status) {
  if (status != BURNISH_OK) fail(burnish_last_error());
}

static int is_table(DLTensor tensor, int64_t columns) {
  return tensor.dtype.code == kDLFloat && tensor.dtype.bits == 32 && tensor.ndim == 3 &&
         tensor.shape[2] == columns;
}

int main(int argc, char** argv) {
  const char* wrong_form = "the model is not a face detector of this form";
  if (argc != 3) fail("give a compiled detector and a photograph");

  BurnishModel* model;
  BurnishPort port;
  check(burnish_model_load(argv[1], &model));
  check(burnish_model_input(model, 0, &port));
  if (port.ndim != 4 || port.shape[2] < 1 || port.shape[3] < 1) fail(wrong_form);

  const struct Size size = {(int)port.shape[3], (int)port.shape[2]};
  float* planes = malloc(sizeof(float) * 3 * size.height * size.width);
  if (planes == NULL) fail("out of memory");
  const struct Size photograph = read_photograph(argv[2], size, planes);
  if (photograph.width == 0) fail("cannot read the photograph");

  int64_t shape[] = {1, 3, size.height, size.width};
  const DLTensor image = {planes, {kDLCPU, 0}, 4, {kDLFloat, 32, 1}, shape, NULL, 0};
  BurnishSession* session;
  DLTensor scores, boxes;
  check(burnish_session_create(model, &session));
  check(burnish_session_set_input(session, 0, &image));
  check(burnish_session_run(session));
  check(burnish_session_get_output(session, 0, &scores));
  check(burnish_session_get_output(session, 1, &boxes));
  if (!is_table(scores, 2) || !is_table(boxes, 4) || scores.shape[1] != boxes.shape[1])
    fail(wrong_form);
  print_faces(scores.data, boxes.data, (int)scores.shape[1], photograph);

  burnish_session_free(session);
  burnish_model_free(model);
  free(planes);
  return 0;
}
