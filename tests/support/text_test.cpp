#include "support/text.h"

#include <gmock/gmock.h>

#include "support/hash.h"

namespace burnish {
namespace {

TEST(Printable, KeepsLettersAndEscapesWhatATerminalObeys) {
  EXPECT_EQ(printable("conv/é 模型 🙂"), "conv/é 模型 🙂");
  EXPECT_EQ(printable("a\x1b[2J\n\x7f"), R"(a\x1b[2J\x0a\x7f)");
  EXPECT_EQ(printable("\xc2\x9b"), R"(\xc2\x9b)");          // The one-character form of ESC [.
  EXPECT_EQ(printable("\xe2\x80\x8f"), R"(\xe2\x80\x8f)");  // The right-to-left mark.
}

TEST(Printable, EscapesWhatIsNotUtf8) {
  EXPECT_EQ(printable("\xff\x80"), R"(\xff\x80)");
  EXPECT_EQ(printable("\xc0\xaf"), R"(\xc0\xaf)");          // Overlong.
  EXPECT_EQ(printable("\xed\xa0\x80"), R"(\xed\xa0\x80)");  // A surrogate.
  EXPECT_EQ(printable("\xe6\xa8"), R"(\xe6\xa8)");          // Cut short.
}

TEST(Quote, ShortensBetweenCharacters) {
  const std::string start(199, 'a');
  EXPECT_EQ(quote(start + "éé"), "'" + start + "...'");
  EXPECT_EQ(quote_all(split("a b c", " ")), "'a', 'b' and 'c'");
}

TEST(Nearest, TakesTheFewestEdits) {
  const std::vector<std::string> names{"mask", "data", "data_lengths"};
  EXPECT_EQ(nearest("DTA", names), "data");
  EXPECT_EQ(nearest("data_len", names), "data");
  EXPECT_EQ(nearest("data_length", names), "data_lengths");
}

TEST(Text, IsSplitParsedAndFormatted) {
  EXPECT_THAT(split(",a, b,,", ", "), testing::ElementsAre("a", "b"));
  EXPECT_EQ(parse_integer("-12"), -12);
  for (const char* text : {"", "1x", " 1", "1.0", "9223372036854775808"})
    EXPECT_EQ(parse_integer(text), std::nullopt) << text;
  EXPECT_EQ(format_bytes(1), "1 byte");
  EXPECT_EQ(format_bytes(3 << 19), "1.5 MiB");
}

TEST(Hash, IsXxh3) {
  EXPECT_EQ(hash_hex(""), "99aa06d3014798d86001c324468d497f");  // From xxHash's own test vectors.
}

}  // namespace
}  // namespace burnish
