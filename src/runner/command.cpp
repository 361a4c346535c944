#include "runner/command.h"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <cerrno>
#include <cstdio>
#include <new>
#include <system_error>

#include "runner/foreign_flags.h"
#include "runner/report.h"
#include "support/program.h"
#include "support/text.h"

namespace burnish::cli {
namespace {

enum Status : uint8_t { done = 0, failed = 1, wrong_usage = 2 };

const std::string& program_name(const CLI::App& command) {
  return command.get_parent() ? program_name(*command.get_parent()) : command.get_name();
}

// CLI11 would only list the words that were left over. It also takes "--flag=" to mean that the
// next word is the value.
void check_spelling(const CLI::App& command, std::span<const std::string> words) {
  std::vector<std::string> names;
  for (const CLI::Option* option : command.get_options())
    for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
  for (const std::string& word : words) {
    if (word == "--") return;
    if (!word.starts_with("--")) continue;
    const std::string name = word.substr(0, word.find('='));
    if (std::ranges::count(names, name) == 0)
      throw UsageError(
          {.cause = fmt::format("'{}' has no flag {}", command.get_name(), quote(name)),
           .cure = fmt::format("the nearest is {}", nearest(name, names))});
    if (word == name + "=")
      throw UsageError({.where = name, .cause = "it has no value", .cure = "give one"});
  }
}

const CLI::App& find_command(const CLI::App& app, const std::string& name) {
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) {
    if (command->get_name() == name) return *command;
    names.push_back(command->get_name());
  }
  throw UsageError({.cause = fmt::format("there is no command {}", quote(name)),
                    .cure = fmt::format("the nearest is {}", quote(nearest(name, names)))});
}

void parse_and_run(const Executable& program, const std::vector<std::string>& words) {
  CLI::App app(program.summary, program.name);
  app.set_version_flag("--version", program.name + " " BURNISH_VERSION, "Print the version");
  app.set_help_flag("-h,--help", "Print this help");
  app.get_formatter()->column_width(36);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.group("Commands");
  app.require_subcommand(1);
  program.add_commands(Command(&app));
  std::string footer = "Example:";
  for (const std::string& example : program.examples)
    footer += fmt::format("\n  {} {}", program.name, example);
  app.footer(footer);

  std::string name = program.name;
  const auto see_help = [&] { return fmt::format("see '{} --help'", name); };
  const std::vector<std::string> ours = without_foreign_flags(words);
  if (ours.empty()) throw UsageError({.cause = "no command is given", .cure = see_help()});
  const CLI::App* command = &app;
  for (const std::string& word : ours) {
    if (word.starts_with('-') || command->get_subcommands({}).empty()) break;
    command = &find_command(*command, word);
    name += " " + word;
  }
  check_spelling(*command, command == &app ? std::vector{ours[0]} : ours);
  try {
    app.parse(std::vector(ours.rbegin(), ours.rend()));
  } catch (const CLI::Success& help_or_version) {
    app.exit(help_or_version);
  } catch (const CLI::ParseError& error) {
    throw UsageError({.cause = error.what(), .cure = see_help()});
  }
}

Status complain(Status status, std::string_view message) {
  std::fflush(stdout);
  std::fputs(fmt::format("error: {}\n", printable_lines(message)).c_str(), stderr);
  return status;
}

}  // namespace

void Flag::require() const { option_->required(); }

void Flag::expect(int count) const { option_->expected(count); }

void Flag::when_given(const std::function<void(Text)>& note) const {
  option_->each([note, name = option_->get_name()](Text /*value*/) { note(name); });
}

Command Command::add(Text name, Text summary, Text example) const {
  CLI::App* command = app_->add_subcommand(name, summary);
  command->footer(fmt::format("Example:\n  {} {}", program_name(*app_), example));
  command->allow_windows_style_options(false);  // Or a path could be taken for a flag.
  return Command(command);
}

void Command::require_subcommand() const { app_->require_subcommand(1); }

void Command::argument(Text name, std::string& value, Text help) const {
  app_->add_option(name, value, help)->type_name("")->required();
}

Flag Command::arguments(Text name, std::vector<std::string>& values, Text help) const {
  return Flag(app_->add_option(name, values, help)->type_name("")->required());
}

Flag Command::toggle(Text names, bool& value, Text help) const {
  return Flag(app_->add_flag(names, value, help));
}

Flag Command::flag(Text names, Text placeholder, Text help,
                   const std::function<void(Text)>& read) const {
  const auto read_or_complain = [read, name = names.substr(names.rfind("--"))](Text text) {
    try {
      read(text);
    } catch (const UserError& error) {
      throw UsageError((error.diagnosis().where.empty() ? error.within(name) : error).diagnosis());
    }
  };
  CLI::Option* option =
      app_->add_option_function<std::string>(names, read_or_complain, help)->type_name(placeholder);
  return Flag(help.empty() ? option->group("") : option);
}

void Command::does(std::function<void()> action) const { app_->callback(std::move(action)); }

int execute(const Executable& program, const std::vector<std::string>& words) {
  try {
    exit_on_interrupt();
    parse_and_run(program, words);
    if (std::fflush(stdout) != 0)
      throw std::system_error(errno, std::generic_category(), "standard output");
    return done;
  } catch (const UsageError& error) {
    return complain(wrong_usage, error.what());
  } catch (const UserError& error) {
    return complain(failed, error.what());
  } catch (const std::bad_alloc&) {
    return complain(failed, "out of memory; use smaller shapes, or a machine with more");
  } catch (const std::system_error& error) {
    // A reader such as `head` has seen all that it wants.
    return error.code() == std::errc::broken_pipe ? failed : complain(failed, error.what());
  } catch (const std::exception& error) {
    return complain(failed, fmt::format("this is a bug in Burnish, which is worth reporting: {}",
                                        error.what()));
  }
}

}  // namespace burnish::cli
