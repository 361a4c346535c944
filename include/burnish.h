/* Burnish's runtime: loads what `burnish compile` wrote, and runs it.
 *
 *   BurnishModel* model;
 *   BurnishSession* session;
 *   DLTensor scores;
 *   if (burnish_model_load("model.tar", &model) || burnish_session_create(model, &session) ||
 *       burnish_session_set_input(session, 0, &image) || burnish_session_run(session) ||
 *       burnish_session_get_output(session, 0, &scores))
 *     fprintf(stderr, "%s\n", burnish_last_error());
 *
 * A model holds code and weights, and any number of threads may use it at once. A session holds
 * inputs, outputs, working memory and threads, and is for one caller at a time. Text is UTF-8.
 * A child that was forked between two calls may go on using both, unless a GPU has been used.
 *
 * A call that fails changes none of its results, except that a new handle is set to NULL. The model
 * and the session stay usable. No call throws, prints or ends the process.
 */
#ifndef BURNISH_H
#define BURNISH_H

/* NOLINTBEGIN(modernize-use-using): this is C. */

#include <stdint.h>

#if defined(__has_include)
#if __has_include(<dlpack/dlpack.h>)
#include <dlpack/dlpack.h>
#endif
#endif
#ifndef DLPACK_DLPACK_H_
#include "burnish/dlpack.h"
#endif

#ifndef BURNISH_API
#define BURNISH_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct BurnishModel BurnishModel;
typedef struct BurnishSession BurnishSession;

/* What a library exports as NAME_module. The header that `burnish compile` writes declares it. */
typedef struct BurnishModule BurnishModule;

typedef enum BurnishStatus {
  BURNISH_OK = 0,
  BURNISH_ERROR = 1, /* A file, an argument or an input is at fault. */
  BURNISH_OUT_OF_MEMORY = 2,
  BURNISH_INTERNAL_ERROR = 3
} BurnishStatus;

/* An input or an output. Its pointers last as long as the model. */
typedef struct BurnishPort {
  const char* name;
  DLDataType dtype; /* A boolean has code 6, which is kDLBool, and 8 bits. */
  int ndim;
  const int64_t* shape; /* A dimension that is known only at run time is below zero. */
} BurnishPort;

/* Milliseconds for one run. */
typedef struct BurnishTiming {
  double mean_ms;
  double median_ms;
  double std_ms;
  double min_ms;
  double max_ms;
} BurnishTiming;

/* Such as "0.1.0". */
BURNISH_API const char* burnish_version(void);

/* What went wrong in this thread's last failed call, and what to do about it. It lasts until the
 * thread's next failure. Empty if there has been none. */
BURNISH_API const char* burnish_last_error(void);

/* ---- Models ---- */

/* Loads a .so, .dll or .dylib, a .tar, or the folder that a .tar was unpacked into. */
BURNISH_API BurnishStatus burnish_model_load(const char* path, BurnishModel** model);

/* Uses a model that is linked into the program. */
BURNISH_API BurnishStatus burnish_model_from_module(const BurnishModule* module,
                                                    BurnishModel** model);

/* Its sessions keep what they need of it. NULL is allowed. */
BURNISH_API void burnish_model_free(BurnishModel* model);

/* Zero for NULL. */
BURNISH_API int burnish_model_input_count(const BurnishModel* model);
BURNISH_API int burnish_model_output_count(const BurnishModel* model);

BURNISH_API BurnishStatus burnish_model_input(const BurnishModel* model, int index,
                                              BurnishPort* port);
BURNISH_API BurnishStatus burnish_model_output(const BurnishModel* model, int index,
                                               BurnishPort* port);

/* ---- Sessions ---- */

/* Sessions of one model share its weights, and may run at the same time. */
BURNISH_API BurnishStatus burnish_session_create(const BurnishModel* model,
                                                 BurnishSession** session);

/* NULL is allowed. */
BURNISH_API void burnish_session_free(BurnishSession* session);

/* How many threads a run uses, the caller's among them: up to 1024. Zero, the default, is one for
 * each physical core that the process may use. Sessions that run at once should divide those. */
BURNISH_API BurnishStatus burnish_session_set_threads(BurnishSession* session, int threads);

/* For a model that was compiled for cuda or opencl: which of those devices to use. Default: 0. */
BURNISH_API BurnishStatus burnish_session_set_device(BurnishSession* session, int device_id);

/* Every later run reads the tensor's elements where they lie, so they must outlast those runs, and
 * may change between them. The DLTensor itself and its shape need not last.
 *
 * It must be in CPU memory, row-major without gaps, aligned to one element, and of the model's
 * type. One that lies in this session's own outputs is copied, so a state can be fed back.
 *
 * For a model that was compiled for cuda, inputs and the memory for outputs may be kDLCUDA too. A
 * run waits for what the default stream holds, and has ended when it returns. */
BURNISH_API BurnishStatus burnish_session_set_input(BurnishSession* session, int index,
                                                    const DLTensor* tensor);
BURNISH_API BurnishStatus burnish_session_set_input_by_name(BurnishSession* session,
                                                            const char* name,
                                                            const DLTensor* tensor);

/* Optional: has later runs write an output into the caller's memory, which must not overlap an
 * input or another output. A run fails unless the output has this shape. NULL undoes it. */
BURNISH_API BurnishStatus burnish_session_set_output(BurnishSession* session, int index,
                                                     const DLTensor* tensor);
BURNISH_API BurnishStatus burnish_session_set_output_by_name(BurnishSession* session,
                                                             const char* name,
                                                             const DLTensor* tensor);

/* The first run starts the threads and reads the weights in, so it is the slowest. Later ones
 * allocate nothing, unless a shape changes or depends on the data. */
BURNISH_API BurnishStatus burnish_session_run(BurnishSession* session);

/* Describes an output of the last run, with no copy. Its elements and shape last until the session
 * next runs or is freed. Its strides are NULL. */
BURNISH_API BurnishStatus burnish_session_get_output(const BurnishSession* session, int index,
                                                     DLTensor* tensor);
BURNISH_API BurnishStatus burnish_session_get_output_by_name(const BurnishSession* session,
                                                             const char* name, DLTensor* tensor);

/* Runs once to warm up, and then takes `repeat` samples, each the mean of `number` runs. */
BURNISH_API BurnishStatus burnish_session_time(BurnishSession* session, int number, int repeat,
                                               BurnishTiming* timing);

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-use-using) */

#endif
