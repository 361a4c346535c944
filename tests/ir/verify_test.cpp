#include <gmock/gmock.h>

#include "ir/stmt.h"
#include "support/error.h"

namespace burnish {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class Verify : public testing::Test {
 protected:
  auto checking(const Stmt& body) const {
    return [this, body] { verify(Function{"f", {y}, {}, body}); };
  }

  const Buffer y{"y", DType::i64, {4}};
  const Var i = Var::axis("i", 4), j = Var::axis("j", 4);
  const Stmt store = make_store({{y, {i}, index_value(i)}});
};

TEST_F(Verify, AcceptsASharedOutStore) {
  EXPECT_NO_THROW(checking(make_for(i, LoopKind::parallel, store))());
}

TEST_F(Verify, NamesAVariableThatIsNotInScope) {
  EXPECT_THAT(checking(make_for(j, LoopKind::parallel, store)),
              ThrowsMessage<InternalError>(HasSubstr("i is not in scope")));
}

TEST_F(Verify, RefusesAStoreThatEveryThreadWouldMake) {
  EXPECT_THAT(checking(make_for(i, LoopKind::serial, store)),
              ThrowsMessage<InternalError>(HasSubstr("one thread's share")));
}

TEST_F(Verify, RefusesABarrierThatSomeThreadsWouldMiss) {
  EXPECT_THAT(checking(make_for(i, LoopKind::parallel, Stmt({Barrier{}}))),
              ThrowsMessage<InternalError>(HasSubstr("every barrier")));
}

}  // namespace
}  // namespace burnish
