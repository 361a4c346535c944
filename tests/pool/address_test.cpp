#include "pool/net/address.h"

#include <gmock/gmock.h>

#include "support/errors.h"

namespace burnish {
namespace {

TEST(Address, IsReadInEveryUsualSpelling) {
  for (const auto& [text, spelt] : {std::pair{"board", "board:9190"},
                                    {"board.lan:1", "board.lan:1"},
                                    {"0.0.0.0:65535", "0.0.0.0:65535"},
                                    {"::1", "[::1]:9190"},
                                    {"[::1]", "[::1]:9190"},
                                    {"[fe80::1%eth0]:80", "[fe80::1%eth0]:80"}})
    EXPECT_EQ(to_string(parse_address(text, 9190)), spelt);
  for (const char* text : {"", ":9190", "board:", "board:0", "board:65536", "board:x", "[::1",
                           "[]:1", "tcp://board:1", "a b"})
    EXPECT_THAT([&] { parse_address(text, 9190); }, Refuses("HOST:PORT")) << text;
}

TEST(Address, ANameThatLooksLikeLoopbackIsNot) {
  for (const char* host : {"127.0.0.1", "127.8.9.10", "::1"}) EXPECT_TRUE(is_loopback(host));
  for (const char* host : {"127.example.com", "0.0.0.0", "::", "10.127.0.1"})
    EXPECT_FALSE(is_loopback(host));
}

}  // namespace
}  // namespace burnish
