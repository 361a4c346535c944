#include "runner/foreign_flags.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "runner/command.h"
#include "support/console.h"
#include "support/text.h"

namespace burnish::cli {
namespace {

// In a list of names, a final '*' stands for any ending and a final '=' says that a value follows.
struct Harmless {
  std::string_view names;
  std::string_view reason;
};

constexpr auto harmless = std::to_array<Harmless>({
    {"-v -vv -vvv --verbose", "Burnish has one level of detail"},
    {"-O= --opt-level= --pass-config= --disabled-pass=", "Burnish always runs all its passes"},
    {"--print-pass-times --dump-offloads=", "Burnish has no such report"},
    {"--desired-layout=", "Burnish chooses the layouts"},
    {"--cross-compiler= --cross-compiler-options=", "Burnish links for every target itself"},
    {"--target-host=", "a CPU target is its own host"},
    {"--enable-autoscheduler --include-simple-tasks --log-estimated-latency",
     "Burnish has one kind of tuning"},
    {"--cache-line-bytes= --vector-unit-bytes= --max-shared-memory-per-block= "
     "--max-local-memory-per-block= --max-threads-per-block= --max-vthread-extent= --warp-size=",
     "the target describes the hardware"},
    {"--end-to-end", "the time is always that of the whole call"},
    {"--silent", "the log is short, and goes to standard error"},
    {"--no-fork", "Burnish spawns its workers on every system"},
    {"--work-dir=", "a session leaves no files"},
});

struct Refused {
  std::string_view names;
  std::string_view cause;
  std::string_view cure;
};

constexpr auto refused = std::to_array<Refused>({
    {"--mixed-precision*", "Burnish has another name for it", "use --precision fp16 or bf16"},
    {"--target-*", "a target's options go in its string",
     "write --target \"llvm -mcpu=core-avx2\""},
    {"--num-cores", "Burnish has another name for it", "use --threads"},
    {"--config", "Burnish reads no configuration files", "give the flags on the command line"},
    {"--desired-layout-ops", "Burnish chooses the layouts", "leave it out"},
    {"--print-ir-before --print-ir-after", "Burnish writes its passes to files",
     "use --dump-code graph,loops"},
    {"--executor* --runtime*", "a library of Burnish's is self-contained", "leave it out"},
    {"--load-library", "a library of Burnish's needs no other", "leave it out"},
    {"--through-proxy", "Burnish has no proxy",
     "forward the server's port, and give --custom-addr"},
});

// The entry of `names` that `name` matches, or nothing.
std::string match(std::string_view names, std::string_view name) {
  for (const std::string& entry : split(names, " ")) {
    const std::string_view stem = std::string_view(entry).substr(0, entry.find_first_of("*="));
    if (entry.ends_with('*') ? name.starts_with(stem) : name == stem) return entry;
  }
  return "";
}

void refuse_any(std::string_view name) {
  for (const Refused& entry : refused)
    if (!match(entry.names, name).empty())
      throw UsageError({.where = printable(name),
                        .cause = std::string(entry.cause),
                        .cure = std::string(entry.cure)});
}

}  // namespace

std::vector<std::string> without_foreign_flags(const std::vector<std::string>& words) {
  std::vector<std::string> kept;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word == "--") {
      kept.insert(kept.end(), word, words.end());
      break;
    }
    const std::string name = word->starts_with("-O") ? "-O" : word->substr(0, word->find('='));
    const auto entry = std::ranges::find_if(
        harmless, [&](const Harmless& flags) { return !match(flags.names, name).empty(); });
    if (entry == harmless.end()) {
      refuse_any(name);
      kept.push_back(*word);
      continue;
    }
    notice(fmt::format("{} has no effect: {}", name, entry->reason));
    const bool value_follows = match(entry->names, name).ends_with('=') && name == *word;
    if (value_follows && ++word == words.end()) break;
  }
  return kept;
}

}  // namespace burnish::cli
