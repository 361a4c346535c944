// `burnish report`: a log as one HTML page, which has no script and loads nothing.
#pragma once

#include <string>
#include <string_view>

#include "tune/log/records.h"

namespace burnish {

std::string to_page(const Log& log, std::string_view title);

}  // namespace burnish
