#include "tune/transfer.h"

#include <gmock/gmock.h>

#include "tune/examples.h"

namespace burnish {
namespace {

using testing::ElementsAre;
using testing::Field;

class Transfer : public testing::Test {
 protected:
  Transfer() { task.sizes = {64, 28}; }

  static Record of_size(int64_t size, Record record) {
    record.key = std::to_string(size);
    record.sizes = {64, size};
    return record;
  }

  Task task = task_of({numbered(0), numbered(10), numbered(20), numbered(40), numbered(80)});
};

TEST_F(Transfer, SeedsAreItsOwnBestAndThenItsNearestNeighbours) {
  Record outdated = verdict(numbered(20), 1, 3, 4);
  outdated.schedule.version = 0;
  Record stranger = of_size(28, verdict(numbered(0), 1, 1, 2));
  stranger.task = "pool";
  const std::vector<Record> earlier{of_size(112, verdict(numbered(10), 1, 1, 2)),
                                    of_size(56, verdict(numbered(75), 2, 1, 2)),
                                    of_size(56, verdict(numbered(40), 1, 1, 2)),
                                    failed(numbered(40), 1),
                                    stranger,
                                    outdated};
  EXPECT_THAT(find_seeds(task, earlier), ElementsAre(2, 4, 1));
}

TEST_F(Transfer, ALessonIsTheTrialsOfTheNearest) {
  const std::vector<Record> earlier{of_size(56, trial(numbered(10), 1, 1)),
                                    of_size(30, trial(numbered(41), 1, 3)),
                                    of_size(30, trial(numbered(19), 1, 2))};
  EXPECT_THAT(find_lesson(task, earlier).value().trials,
              ElementsAre(Field(&Trial::candidate, 2), Field(&Trial::candidate, 3)));
  EXPECT_FALSE(find_lesson(task, {}));
}

TEST_F(Transfer, OnlyANearNeighbourThatGainedLends) {
  const auto loan = [&](int64_t size, double default_ms) {
    const Record lender = of_size(size, verdict(numbered(38), 1, 1, default_ms));
    return borrow(task, {&lender, 1});
  };
  EXPECT_EQ(loan(32, 1.2), 3);
  EXPECT_EQ(loan(32, 1.01), std::nullopt);
  EXPECT_EQ(loan(1000, 1.2), std::nullopt);
  task.base = "1000";
  EXPECT_EQ(loan(1000, 1.01), 3);
}

}  // namespace
}  // namespace burnish
