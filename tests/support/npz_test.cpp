// tests/python/test_cli.py exchanges these files with NumPy itself.
#include "support/npz.h"

#include <gmock/gmock.h>

#include "support/elements.h"
#include "support/errors.h"
#include "support/npy.h"
#include "support/random.h"

namespace burnish {
namespace {

using testing::ElementsAre;
using namespace std::string_literals;

Tensor parse(const std::string& header, const std::string& elements) {
  const std::string file =
      "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + elements;
  return read_npy(file);
}

TEST(Npy, ReadsFortranOrderAndBigEndian) {
  const Tensor tensor = parse("{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }",
                              "\0\1\0\4\0\2\0\5\0\3\1\0"s);
  EXPECT_THAT(tensor.shape(), ElementsAre(2, 3));
  EXPECT_THAT(tensor.elements<int16_t>(), ElementsAre(1, 2, 3, 4, 5, 256));
}

TEST(Npy, RefusesWhatIsNotPlainNumbers) {
  const auto parsing = [](const std::string& type, const std::string& shape) {
    return [=] {
      parse("{'descr': " + type + ", 'fortran_order': False, 'shape': " + shape + "}", "");
    };
  };
  EXPECT_THAT(parsing("'|O'", "()"), Refuses("Python objects"));
  EXPECT_THAT(parsing("'<c8'", "()"), Refuses("'c8'"));
  EXPECT_THAT(parsing("[('x', '<f4')]", "()"), Refuses("records"));
  for (const char* shape :
       {"(-1,)", "(x,)", "(1", "", "(99999999999,)", "(4294967296, 4294967296)"})
    EXPECT_THAT(parsing("'<f4'", shape), Refuses("damaged")) << shape;
  EXPECT_THAT([] { parse("{}", ""); }, Refuses("damaged"));
}

class Npz : public testing::Test {
 protected:
  void write(const std::vector<NamedTensor>& arrays) {
    AtomicFile file(path_);
    write_npz(file, arrays);
    file.commit();
  }

  TempDir folder_;
  Path path_ = folder_.path() / "arrays.npz";
};

TEST_F(Npz, KeepsEveryTypeShapeAndName) {
  Random random(1);
  std::vector<NamedTensor> arrays;
  const std::vector<std::vector<int64_t>> shapes{{}, {5}, {0, 3}, {2, 3, 4}};
  for (int type = 0; type <= static_cast<int>(DType::f64); ++type) {
    arrays.push_back({"entrée/" + std::to_string(type) + ":0",
                      Tensor(static_cast<DType>(type), shapes[type % shapes.size()])});
    fill_uniform(arrays.back().tensor, random, 0, 2);
  }
  write(arrays);

  const std::vector<NamedTensor> read = read_npz(path_);
  ASSERT_EQ(read.size(), arrays.size());
  for (size_t i = 0; i < read.size(); ++i) {
    const Tensor& written = arrays[i].tensor;
    EXPECT_EQ(read[i].name, arrays[i].name);
    EXPECT_EQ(read[i].tensor.dtype(), written.dtype());
    ASSERT_EQ(read[i].tensor.shape(), written.shape());
    for (int64_t j = 0; j < written.size(); ++j)
      EXPECT_EQ(load_element(read[i].tensor, j), load_element(written, j));
  }
}

TEST_F(Npz, NoticesDamage) {
  write({{"x", Tensor(DType::f32, {1000})}});
  std::string contents = read_file(path_);
  for (size_t size = 2; size < contents.size(); size += 97) {
    write_file(path_, contents.substr(0, size));
    EXPECT_THAT([&] { read_npz(path_); }, Refuses("arrays.npz", "truncated")) << size;
  }
  contents[contents.size() / 2] = 1;
  write_file(path_, contents);
  EXPECT_THAT([&] { read_npz(path_); }, Refuses("array 'x'", "damaged"));
}

}  // namespace
}  // namespace burnish
