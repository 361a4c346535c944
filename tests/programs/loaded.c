/* Usage: loaded FILE THREADS. Runs a model through burnish.h. */
#include <burnish.h>

#include "arrays.h"

static void check(BurnishStatus status) {
  if (status == BURNISH_OK) return;
  fprintf(stderr, "%s\n", burnish_last_error());
  exit(1);
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  BurnishModel* model;
  BurnishSession* session;
  check(burnish_model_load(argv[1], &model));
  check(burnish_session_create(model, &session));
  check(burnish_session_set_threads(session, (int)strtol(argv[2], NULL, 10)));
  for (int i = 0; i < burnish_model_input_count(model); ++i) {
    BurnishPort port;
    check(burnish_model_input(model, i, &port));
    Array array = read_input(i);
    const DLTensor tensor = {array.data, {kDLCPU, 0}, port.ndim, port.dtype, array.shape, NULL, 0};
    check(burnish_session_set_input_by_name(session, port.name, &tensor));
  }
  check(burnish_session_run(session));
  for (int i = 0; i < burnish_model_output_count(model); ++i) {
    DLTensor tensor;
    check(burnish_session_get_output(session, i, &tensor));
    write_output(i, tensor.ndim, tensor.shape, tensor.data);
  }
  burnish_session_free(session);
  burnish_model_free(model);
  return 0;
}
