// cuda_tensors LIBRARY: runs a model of one float32 input and output on tensors in the GPU's
// memory, in two sessions.
#include <burnish.h>
#include <cuda.h>

#include <array>
#include <cstdio>
#include <cstdlib>

namespace {

void expect(bool holds) {
  if (holds) return;
  std::fprintf(stderr, "failed: %s\n", burnish_last_error());
  std::exit(1);  // NOLINT(concurrency-mt-unsafe)
}

size_t count_elements(const BurnishPort& port) {
  size_t count = 1;
  for (int axis = 0; axis < port.ndim; ++axis) count *= port.shape[axis];
  return count;
}

DLTensor on_gpu(const BurnishPort& port, CUdeviceptr* address) {
  expect(cuMemAlloc(address, 4 * count_elements(port)) == CUDA_SUCCESS);
  return {reinterpret_cast<void*>(*address),  // NOLINT(performance-no-int-to-ptr)
          {kDLCUDA, 0},
          port.ndim,
          port.dtype,
          const_cast<int64_t*>(port.shape),
          nullptr,
          0};
}

}  // namespace

int main(int /*count*/, char** words) {
  CUcontext context = nullptr;
  expect(cuInit(0) == CUDA_SUCCESS && cuDevicePrimaryCtxRetain(&context, 0) == CUDA_SUCCESS &&
         cuCtxPushCurrent(context) == CUDA_SUCCESS);
  BurnishModel* model = nullptr;
  BurnishPort in, out;
  expect(!burnish_model_load(words[1], &model) && !burnish_model_input(model, 0, &in) &&
         !burnish_model_output(model, 0, &out));
  CUdeviceptr x = 0, y = 0;
  const DLTensor input = on_gpu(in, &x), output = on_gpu(out, &y);
  std::array<BurnishSession*, 2> sessions{};
  for (BurnishSession*& session : sessions)
    expect(!burnish_session_create(model, &session) &&
           !burnish_session_set_input(session, 0, &input) &&
           !burnish_session_set_output(session, 0, &output) && !burnish_session_run(session));
  DLTensor result;
  expect(!burnish_session_get_output(sessions[0], 0, &result));
  expect(result.data == output.data && result.device.device_type == kDLCUDA);
  expect(burnish_session_set_device(sessions[0], 1) == BURNISH_ERROR &&
         !burnish_session_run(sessions[0]));
  for (BurnishSession* session : sessions) burnish_session_free(session);
  burnish_model_free(model);
  expect(cuMemFree(x) == CUDA_SUCCESS && cuMemFree(y) == CUDA_SUCCESS);
}
