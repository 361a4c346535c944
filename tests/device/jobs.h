// Jobs for the modules of fixtures/faulty.cpp, and a real worker to run them.
#pragma once

#include "device/device.h"
#include "support/file.h"

namespace burnish {

inline const std::vector<std::string> worker_command{BURNISH_COMMAND, "worker"};

inline std::unique_ptr<Link> real_worker() { return link_to_worker(worker_command); }

// It triples x[i] = i % 7.
inline Job faulty_job(const std::string& module, int threads = 2) {
  const Tensor x(DType::f32, {300'000});
  for (int64_t i = 0; i < x.size(); ++i) x.elements<float>()[i] = static_cast<float>(i % 7);
  return {.library = Blob::of(MappedFile(BURNISH_FIXTURES "/faulty.so").bytes()),
          .module = module,
          .weights = Blob::of(Tensor::of<float>(DType::f32, {1}, {3})),
          .inputs = {Blob::of(x)},
          .threads = threads};
}

}  // namespace burnish
