#include "support/error.h"

#include <fmt/format.h>

#include <utility>

namespace burnish {
namespace {

std::string sentence(const Diagnosis& diagnosis) {
  std::string text = diagnosis.where.empty() ? "" : diagnosis.where + ": ";
  text += diagnosis.cause;
  if (!diagnosis.cure.empty()) text += "; " + diagnosis.cure;
  return text;
}

std::string_view base_name(std::string_view path) {
  return path.substr(path.find_last_of("/\\") + 1);
}

}  // namespace

UserError::UserError(Diagnosis diagnosis)
    : std::runtime_error(sentence(diagnosis)), diagnosis_(std::move(diagnosis)) {}

UserError UserError::within(std::string_view place) const {
  Diagnosis outer = diagnosis_;
  outer.where =
      fmt::format("{}{}{}", place, place.empty() || outer.where.empty() ? "" : ": ", outer.where);
  return UserError(std::move(outer));
}

InternalError::InternalError(std::string_view what, std::source_location where)
    : std::logic_error(
          fmt::format("{} ({}:{})", what, base_name(where.file_name()), where.line())) {}

}  // namespace burnish
