#include "runtime/params.h"

#include <gtest/gtest.h>

#include "support/errors.h"

namespace burnish {
namespace {

class ParamsFile : public testing::Test {
 protected:
  std::string write(std::string_view weights) const {
    ParamsWriter writer(library);
    writer.append(std::as_bytes(std::span(weights)));
    std::string written = writer.finish();
    writer.commit();
    return written;
  }

  std::span<const std::byte> open() {
    file = open_params(library);
    return weights_in(file->text(), {.weights_bytes = 4, .params_hash = hash.c_str()});
  }

  std::optional<MappedFile> file;
  TempDir folder;
  Path library = folder.path() / "model.so";
  Path path = folder.path() / "model.so.params";
  std::string hash = write("abcd");
};

TEST_F(ParamsFile, HoldsTheWeightsAligned) {
  const void* weights = open().data();
  EXPECT_EQ(std::string_view(static_cast<const char*>(weights), 4), "abcd");
  EXPECT_EQ(reinterpret_cast<uintptr_t>(weights) % abi::alignment_bytes, 0);
}

TEST_F(ParamsFile, OutlivesAWriteThatIsAbandoned) {
  const std::string before = read_file(path);
  ParamsWriter(library).finish();
  EXPECT_EQ(read_file(path), before);
}

TEST_F(ParamsFile, LiesBesideTheLibraryThatALinkNames) {
  write_file(library, "");
  std::filesystem::create_symlink(library, folder.path() / "link.so");
  EXPECT_TRUE(std::filesystem::equivalent(params_path(folder.path() / "link.so"), path));
}

TEST_F(ParamsFile, IsRefusedUnlessItIsTheLibrarysOwn) {
  const auto opening = [&] { open(); };
  std::string whole = read_file(path);
  write("abce");
  EXPECT_THAT(opening, Refuses("another library"));
  for (const size_t size : {size_t{0}, size_t{10}, whole.size() - 1}) {
    write_file(path, whole.substr(0, size));
    EXPECT_THAT(opening, Refuses("truncated"));
  }
  write_file(path, whole.replace(8, 1, "\2"));
  EXPECT_THAT(opening, Refuses("version 2"));
  write_file(path, "something else");
  EXPECT_THAT(opening, Refuses("not a file of weights"));
  std::filesystem::remove(path);
  EXPECT_THAT(opening, Refuses("missing", "together"));
}

}  // namespace
}  // namespace burnish
