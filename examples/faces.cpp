// Usage: faces_cpp DETECTOR PHOTOGRAPH
//
// The detector takes float32[1, 3, height, width], and gives scores [1, N, 2] and boxes [1, N, 4].
#include <burnish.hpp>
#include <iostream>

#include "photograph.h"

namespace {

constexpr const char* wrong_form = "the model is not a face detector of this form";

void require(bool holds, const char* otherwise) {
  if (!holds) throw std::runtime_error(otherwise);
}

bool is_table(const DLTensor& tensor, int64_t columns) {
  return tensor.dtype.code == kDLFloat && tensor.dtype.bits == 32 && tensor.ndim == 3 &&
         tensor.shape[2] == columns;
}

void find_faces(const std::string& detector, const std::string& path) {
  const burnish::runtime::Model model(detector);
  const BurnishPort port = model.inputs().at(0);
  require(port.ndim == 4 && port.shape[2] > 0 && port.shape[3] > 0, wrong_form);

  const Size size{static_cast<int>(port.shape[3]), static_cast<int>(port.shape[2])};
  std::vector<float> planes(size_t{3} * size.height * size.width);
  const Size photograph = read_photograph(path.c_str(), size, planes.data());
  require(photograph.width > 0, "cannot read the photograph");

  burnish::runtime::Session session(model);
  session.set_input(0, burnish::runtime::view(planes.data(), {1, 3, size.height, size.width}));
  session.run();
  const DLTensor scores = session.output(0), boxes = session.output(1);
  require(is_table(scores, 2) && is_table(boxes, 4) && scores.shape[1] == boxes.shape[1],
          wrong_form);
  print_faces(static_cast<float*>(scores.data), static_cast<const float*>(boxes.data),
              static_cast<int>(scores.shape[1]), photograph);
  std::cout << "in " << session.time().median_ms << " ms\n";
}

}  // namespace

int main(int argc, char** argv) {
  try {
    require(argc == 3, "give a compiled detector and a photograph");
    find_faces(argv[1], argv[2]);
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
  }
}
