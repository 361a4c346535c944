// This process as a program: its arguments, its terminal and its end. None of it is for a library.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace burnish {

// The words after the program's name, in UTF-8.
std::vector<std::string> program_arguments(int argc, char** argv);

// From now on an interrupt cleans up, and ends the process with status 130. A request to terminate
// ends it with 128 plus its signal. Call it from main(), before any thread starts.
void exit_on_interrupt();

// For a daemon, which has no other end: a request to terminate calls this, and gives status 0.
void treat_termination_as_success(void (*last_words)());

// Raises the limit on open files and sockets towards `wanted`, and returns how many it may have.
int allow_open_files(int wanted);

// The width of the terminal that standard error is, if it is one that can redraw a line. Zero if
// it does not say.
std::optional<int> terminal_columns();

}  // namespace burnish
