#include "support/file.h"

#include <gmock/gmock.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "support/cleanup.h"
#include "support/errors.h"
#include "support/program.h"

namespace burnish {
namespace {

namespace fs = std::filesystem;

class Files : public testing::Test {
 protected:
  int64_t entries() const { return std::distance(fs::directory_iterator(folder_.path()), {}); }

  TempDir folder_;
  Path path_ = folder_.path() / "naïve file";
};

TEST_F(Files, ReadBackWhatWasWritten) {
  for (const std::string& contents : {std::string("a\0b", 3), std::string()}) {
    write_file(path_, contents);
    EXPECT_EQ(read_file(path_), contents);
  }
  EXPECT_EQ(entries(), 1);
}

TEST_F(Files, SayWhyTheyCannotBeUsed) {
  EXPECT_THAT([&] { read_file(path_); }, Refuses("naïve file", "no such file"));
  EXPECT_THAT([&] { read_file(folder_.path()); }, Refuses("it is a folder"));
  EXPECT_THAT([&] { write_file(folder_.path(), ""); }, Refuses("it is a folder"));
  EXPECT_THAT([&] { write_file(path_ / "x", ""); }, Refuses("folder does not exist"));
  EXPECT_THAT([&] { write_file("", ""); }, Refuses("cannot write"));
  EXPECT_THAT([&] { return LineFile(path_ / "x"); }, Refuses("folder does not exist"));

  ASSERT_EQ(::mkfifo(path_.c_str(), S_IRWXU), 0);
  EXPECT_THAT([&] { read_file(path_); }, Refuses("a pipe"));
  EXPECT_THAT([&] { write_file(path_, ""); }, Refuses("a pipe"));
}

TEST_F(Files, AreUntouchedUntilTheCommit) {
  write_file(path_, "old");
  {
    AtomicFile file(path_);
    file.append(std::as_bytes(std::span("new", 3)));
    EXPECT_EQ(read_file(file.path()), "new");
  }
  EXPECT_EQ(read_file(path_), "old");
  EXPECT_EQ(entries(), 1);
}

TEST_F(Files, KeepTheirLinksAndPermissionsWhenReplaced) {
  const Path link = folder_.path() / "link";
  const fs::perms secret = fs::perms::owner_read | fs::perms::owner_write;
  write_file(path_, "old");
  fs::permissions(path_, secret);
  fs::create_symlink(path_, link);
  write_file(link, "new");
  EXPECT_EQ(read_file(path_), "new");
  EXPECT_EQ(fs::status(path_).permissions(), secret);
}

TEST_F(Files, GrowByWholeLines) {
  write_file(path_, "one\ntw");
  LineFile file(path_);
  file.append("three");
  file.append("four");
  EXPECT_EQ(read_file(path_), "one\ntw\nthree\nfour\n");
}

TEST_F(Files, ThatAreTemporaryGoWithTheirOwner) {
  Path inside;
  {
    const TempDir folder;
    inside = folder.path() / "file";
    write_file(inside, "");
  }
  EXPECT_FALSE(fs::exists(inside.parent_path()));
}

using FilesDeathTest = Files;

TEST_F(FilesDeathTest, ThatAreTemporaryGoOnAnInterrupt) {
  const auto interrupted = [&] {
    std::signal(SIGINT, SIG_DFL);
    exit_on_interrupt();
    ::setenv("TMPDIR", folder_.path().c_str(), 1);
    const TempDir inner;
    const AtomicFile file(path_);
    write_file(folder_.path() / "kept", "");
    ::kill(::getpid(), SIGINT);
    ::pause();
  };
  // The forked child inherits the fixture's folder, which is not its to remove.
  discharge_temporary(folder_.path());
  EXPECT_EXIT(interrupted(), testing::ExitedWithCode(130), "");
  EXPECT_EQ(entries(), 1);
}

}  // namespace
}  // namespace burnish
