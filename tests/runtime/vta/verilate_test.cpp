#include "runtime/vta/verilate.h"

#include <cstdlib>
#include <map>

#include "runtime/vta/examples.h"
#include "support/errors.h"
#include "support/file.h"
#include "support/process.h"

namespace burnish::vta {
namespace {

// Verilator is a script here, with a cache of its own.
class VtaVerilating : public testing::Test {
 protected:
  void SetUp() override {
    for (const char* name : {"PATH", "XDG_CACHE_HOME", "TMPDIR"}) {
      const char* value = std::getenv(name);
      before[name] = value ? std::optional<std::string>(value) : std::nullopt;
      setenv(name, folder.path().c_str(), 1);
    }
  }

  void TearDown() override {
    for (const auto& [name, value] : before) {
      if (value)
        setenv(name.c_str(), value->c_str(), 1);
      else
        unsetenv(name.c_str());
    }
  }

  void install(const std::string& script) const {
    write_file(verilator, "#!/bin/sh\nPATH=/usr/bin:/bin\n" + script);
    std::filesystem::permissions(verilator, std::filesystem::perms::owner_all);
  }

  // Any library will do.
  void install_working() const {
    install(
        "until [ $1 = --Mdir ]; do shift; done; mkdir $2\n"
        "cp '" BURNISH_FIXTURES "/stranger.so' $2/vta.so");
  }

  TempDir folder;
  Path verilator = folder.path() / "verilator";
  std::map<std::string, std::optional<std::string>> before;
};

TEST_F(VtaVerilating, SaysWhatIsMissing) {
  EXPECT_THAT([] { verilated_library({}); }, Refuses("Verilator, which is not installed", "apt"));
  install("echo starting; echo 'make: g++: No such file or directory'; exit 2");
  EXPECT_THAT([] { verilated_library({}); }, Refuses("could not build", "g++: No such file"));
  std::filesystem::create_directory(folder.path() / "a b");
  setenv("TMPDIR", (folder.path() / "a b").c_str(), 1);
  EXPECT_THAT([] { verilated_library({}); }, Refuses("has a space", "set TMPDIR"));
}

TEST_F(VtaVerilating, HappensOnceForEachShapeOfHardware) {
  install_working();
  verilated_library({});
  std::filesystem::remove(verilator);
  EXPECT_NO_THROW(verilated_library({.hw_freq = 200, .dram_latency = 5}));
  EXPECT_THAT([] { verilated_library(second_config); }, Refuses("not installed"));
}

TEST_F(VtaVerilating, ReplacesADamagedLibrary) {
  install_working();
  verilated_library({});
  for (const auto& file : std::filesystem::directory_iterator(folder.path() / "burnish/vta"))
    write_file(file.path(), "damaged");
  verilated_library({});
  std::filesystem::remove(verilator);
  EXPECT_NO_THROW(verilated_library({}));
}

TEST_F(VtaVerilating, NeedsNoCache) {
  install_working();
  write_file(folder.path() / "burnish", "in the folder's way");
  EXPECT_NO_THROW(verilated_library({}));
}

}  // namespace
}  // namespace burnish::vta
