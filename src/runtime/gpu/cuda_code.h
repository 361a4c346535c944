// A routine's code for CUDA: machine code for one kind of GPU, and PTX, from which the driver makes
// that for any later one.
//
//   the cubin, the PTX, a zero byte, and the cubin's length as a little-endian int64
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace burnish::gpu {

struct CudaCode {
  static CudaCode in(std::string_view code) {
    int64_t length = 0;
    code.remove_suffix(sizeof length);
    std::memcpy(&length, code.data() + code.size(), sizeof length);
    return {code.substr(0, length), code.substr(length, code.size() - length - 1)};
  }

  std::string joined() const {
    const int64_t length = std::ssize(cubin);
    return std::string(cubin).append(ptx).append(1, '\0').append(
        reinterpret_cast<const char*>(&length), sizeof length);
  }

  std::string_view cubin;
  std::string_view ptx;
};

}  // namespace burnish::gpu
