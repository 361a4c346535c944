// Declaring commands and their flags. CLI11 finds the values, and our own functions read them, so
// that every complaint has the same form.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "support/error.h"

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace burnish::cli {

// The command line is at fault, rather than what it names.
class UsageError : public UserError {
 public:
  using UserError::UserError;
};

enum class Format : uint8_t { text, json };

using Text = const std::string&;

class Flag {
 public:
  explicit Flag(CLI::Option* option) : option_(option) {}

  void require() const;
  void expect(int count) const;
  void when_given(const std::function<void(Text name)>& note) const;

 private:
  CLI::Option* option_;
};

class Command {
 public:
  explicit Command(CLI::App* app) : app_(app) {}

  // The example is what follows the program's name.
  Command add(Text name, Text summary, Text example) const;
  void require_subcommand() const;

  void argument(Text name, std::string& value, Text help) const;
  Flag arguments(Text name, std::vector<std::string>& values, Text help) const;
  Flag toggle(Text names, bool& value, Text help) const;
  // With no help, it is hidden.
  Flag flag(Text names, Text placeholder, Text help, const std::function<void(Text)>& read) const;

  void does(std::function<void()> action) const;

  // Adds --json, and keeps `options` alive for the flags that fill it.
  template <class Options>
  void does(const std::shared_ptr<Options>& options, void (*action)(const Options&, Format)) const {
    const auto is_json = std::make_shared<bool>(false);
    toggle("--json", *is_json, "Print the result as one JSON object");
    does([=] { action(*options, *is_json ? Format::json : Format::text); });
  }

  // The same, for a command that has no result to print.
  template <class Options>
  void does(const std::shared_ptr<Options>& options, void (*action)(const Options&)) const {
    does([=] { action(*options); });
  }

 private:
  CLI::App* app_;
};

struct Executable {
  std::string name;
  std::string summary;
  std::vector<std::string> examples;
  void (*add_commands)(const Command& root);
};

// Does what the words after the program's name say. Every failure becomes a message, and this
// returns the exit status.
int execute(const Executable& program, const std::vector<std::string>& words);

}  // namespace burnish::cli
