#include "support/process.h"

#include <gmock/gmock.h>

#include <csignal>

#include "support/errors.h"

namespace burnish {
namespace {

using Result = Channel::Result;

Deadline soon() { return Deadline::clock::now() + std::chrono::milliseconds(20); }

TEST(Programs, GetTheirArgumentsAsTheyAre) {
  EXPECT_EQ(run_program({"printf", "%s|", "a b", "$HOME", "é;"}).output, "a b|$HOME|é;|");
}

TEST(Programs, ReportHowTheyEnded) {
  const ProgramResult result = run_program({"sh", "-c", "cat; echo out; echo err >&2; exit 3"});
  EXPECT_EQ(result.output, "out\nerr\n");
  EXPECT_EQ(to_string(result.status), "exit status 3");
  EXPECT_EQ(run_program({"sh", "-c", "kill $$"}).status.signal, SIGTERM);
  EXPECT_THAT([] { run_program({"no such program"}); }, Refuses("no such program", "cannot start"));
}

TEST(Programs, AreFound) {
  EXPECT_TRUE(find_program("sh").has_value());
  EXPECT_FALSE(find_program("no such program").has_value());
  EXPECT_EQ(own_executable().filename(), "support_test");
}

TEST(Child, TalksOverItsPipes) {
  Child child({"cat"});
  const std::string sent = "hello";
  std::string received(sent.size(), ' ');
  EXPECT_EQ(child.channel().write(std::as_bytes(std::span(sent)), no_deadline), Result::done);
  EXPECT_EQ(child.channel().read(std::as_writable_bytes(std::span(received)), no_deadline),
            Result::done);
  EXPECT_EQ(received, sent);
}

TEST(Child, ThatHangsCostsOnlyTheDeadline) {
  Child child({"sleep", "1000"});
  std::vector<std::byte> more_than_a_pipe_holds(size_t{4} << 20);
  EXPECT_EQ(child.channel().read(more_than_a_pipe_holds, soon()), Result::timed_out);
  EXPECT_EQ(child.channel().write(more_than_a_pipe_holds, soon()), Result::timed_out);
  EXPECT_EQ(child.stop().signal, SIGKILL);
}

TEST(Child, ThatEndsClosesTheChannelAndKeepsItsStatus) {
  Child child({"sh", "-c", "exit 7"});
  std::vector<std::byte> byte(1);
  EXPECT_EQ(child.channel().read(byte, no_deadline), Result::closed);
  EXPECT_EQ(child.stop().code, 7);
  EXPECT_EQ(child.channel().write(byte, no_deadline), Result::closed);
}

TEST(Child, TakesItsOwnChildrenWithIt) {
  Child child({"sh", "-c", "sleep 1000 & echo; wait"});
  std::vector<std::byte> byte(1);
  ASSERT_EQ(child.channel().read(byte, no_deadline), Result::done);
  child.stop();
  EXPECT_EQ(child.channel().read(byte, no_deadline),
            Result::closed);  // The sleeper held the pipe open too.
}

}  // namespace
}  // namespace burnish
