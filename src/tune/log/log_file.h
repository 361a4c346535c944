// A tuning log as text: one versioned JSON object a line.
#pragma once

#include <string>
#include <string_view>

#include "support/file.h"
#include "tune/log/records.h"

namespace burnish {

// One line, without its end.
std::string to_json(const Record& record);
std::string to_json(const Heat& heat);
std::string to_json(const ModelVerdict& verdict);

// Each distinct line once, in an order that depends on nothing but the lines.
std::string to_sorted_text(const Log& log);

// Whether a file that starts with these bytes is meant as a tuning log, ours or TVM's.
bool looks_like_records(std::string_view contents);

// Lines that cannot be used are skipped, with a notice for each kind. A file that holds nothing
// else, such as one of TVM's logs, is a UserError.
Log read_log(const Path& path);

// Throws a UserError if the file holds another's text, or trials that are not in `source`.
void require_replaceable(const Path& path, const Log& source);

// The log of a run, on disk and in memory. Other runs may append to it too.
class Journal {
 public:
  // Creates the file if it is missing, and refuses it as read_log() does.
  explicit Journal(const Path& path) : file_(path), log_(read_log(path)) {}

  const Log& log() const { return log_; }

  // Each is with the system when it returns, so it outlasts the process.
  void write(const Record& record);
  void write(const Heat& heat);
  void write(const ModelVerdict& verdict);

  // Takes in what other runs have written, and returns it.
  Log catch_up();

 private:
  LineFile file_;
  Log log_;
};

}  // namespace burnish
