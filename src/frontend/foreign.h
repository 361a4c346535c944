// Recognises the files that people take for a model that Burnish can read.
#pragma once

#include <string_view>

namespace burnish {

// Throws a UserError that says what the file is, if its first bytes show that it is something else.
void refuse_foreign(std::string_view contents);

}  // namespace burnish
