// The commands, after their flags are read. Each prints its result to standard output.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "driver/compile.h"
#include "driver/tune.h"
#include "runner/run.h"
#include "support/file.h"

namespace burnish::cli {

// What `run` and `inspect` are given: a file of any kind, and how to read it if it is a model.
struct Subject {
  CompileOptions compile;
  std::optional<std::string> model_flag;  // One that was given, and only makes sense for a model.

  const std::string& name() const { return compile.source.model; }
};

struct SubjectToRun {
  Subject subject;
  RunOptions run;
};

struct LogOptions {
  std::vector<std::string> logs;
  std::optional<Path> output;
};

void tune_command(const TuneOptions& options, Format format);
void compile_command(const CompileOptions& options, Format format);
void run_command(const SubjectToRun& given, Format format);
void inspect_command(const Subject& subject, Format format);
void best_command(const LogOptions& options);
void merge_command(const LogOptions& options);
void compare_command(const LogOptions& options, Format format);
void report_command(const LogOptions& options);
void doctor_command();

}  // namespace burnish::cli
