#include "target/vta/vta.h"

#include <fmt/format.h>

#include "runtime/vta/config_file.h"
#include "support/text.h"
#include "target/options.h"

namespace burnish::vta {
namespace {

constexpr std::string_view host_kind = "llvm";

// "LOG_BLOCK" is -log-block.
std::string option_of(const Key& key) {
  std::string name(key.name);
  for (char& letter : name) letter = letter == '_' ? '-' : static_cast<char>(letter - 'A' + 'a');
  return name;
}

int number_in(const std::string& option, const std::string& text, int least, int most) {
  return static_cast<int>(parse_within("-" + option, text, least, most));
}

Model model_named(const std::string& name) {
  if (name == "sim") return Model::sim;
  if (name == "tsim") return Model::tsim;
  throw UserError({.cause = fmt::format("there is no model of VTA called {}", quote(name)),
                   .cure = "give -model=sim for the fast simulator, or -model=tsim for the RTL"});
}

Vta from_options(TargetOptions options) {
  Vta vta;
  std::vector<std::string> known = split(cpu_options, " ");
  const auto take = [&](const std::string& name) {
    known.push_back(name);
    return options.extract(name);
  };
  if (const auto file = take("config")) vta.config = read_config(to_path(file.mapped()));
  if (const auto model = take("model")) vta.model = model_named(model.mapped());
  if (const auto count = take("virtual-threads"))
    vta.virtual_threads = number_in(count.key(), count.mapped(), 1, Vta::most_virtual_threads);
  for (const Key& key : config_keys())
    if (const auto value = take(option_of(key)))
      vta.config.*key.member = number_in(value.key(), value.mapped(), key.least, key.most);
  if (!options.empty()) {
    const std::string& name = options.begin()->first;
    throw UserError({.cause = fmt::format("there is no option {}", quote("-" + name)),
                     .cure = fmt::format("the nearest is '-{}'", nearest(name, known))});
  }
  validate(vta.config);
  return vta;
}

// Those that differ from the defaults.
std::string options_of(const Vta& vta) {
  const Vta usual;
  std::string text;
  for (const Key& key : config_keys())
    if (vta.config.*key.member != usual.config.*key.member)
      text += fmt::format(" -{}={}", option_of(key), vta.config.*key.member);
  if (vta.virtual_threads != usual.virtual_threads)
    text += fmt::format(" -virtual-threads={}", vta.virtual_threads);
  return text;
}

}  // namespace

Parsed parse_target(std::string_view text) {
  const std::vector<std::string> words = split(text, " \t\r\n");
  if (words.empty() || words[0] != "vta") return {nullptr, std::string(text)};

  std::string host(host_kind);
  TargetOptions options;
  for (const std::string& word : std::span(words).subspan(1)) {
    const size_t equals = word.find('='), start = word.find_first_not_of('-');
    if (start == 0 || equals == std::string::npos || equals + 1 == word.size())
      throw UserError({.cause = fmt::format("{} is not an option with a value", quote(word)),
                       .cure = "write options as in 'vta -config=vta_config.json -model=tsim'"});
    const std::string name = word.substr(start, equals - start);
    const std::string value = unquoted(word.substr(equals + 1));
    if (is_listed(cpu_options, name))
      host += " " + word;
    else if (!options.emplace(name, value).second)
      throw UserError(
          {.cause = fmt::format("{} is given twice", quote("-" + name)), .cure = "give it once"});
  }
  return {std::make_shared<const Vta>(from_options(std::move(options))), host};
}

std::string spell_target(const Vta& vta, std::string_view host) {
  return fmt::format("vta{}{}{}", vta.model == Model::tsim ? " -model=tsim" : "", options_of(vta),
                     host.substr(host_kind.size()));
}

std::string hardware_key(const Vta& vta) { return "vta" + options_of(vta); }

}  // namespace burnish::vta
