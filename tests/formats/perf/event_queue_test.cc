#include "formats/perf/event_queue.h"
#include "support/harness.h"

namespace tracelode::test {
namespace {

// A sample in generated code, and a wait with the same stack. The code has no name yet.
class LateNames : public testing::Test {
 protected:
  LateNames() {
    queue_.BeginStacks(tree_);
    const ThreadIndex thread = trace_.threads.Add({.process = trace_.processes.Add({})});
    const auto stack = std::make_shared<perf::PendingStack>(
        perf::PendingStack{.time = 10, .entries = {{0x1010}}, .jit_names = names_});
    names_->set_may_lag();
    queue_.Add(Sample{.time = 10, .thread = thread}, stack);
    queue_.Add(Wait{.begin = 20, .ready = 30, .end = 30, .thread = thread}, stack);
    queue_.Release(100);
  }

  void EmptyTree() {
    tree_ = {};
    queue_.BeginStacks(tree_);
  }

  Words CorrectedStacks() {
    names_->Add({.addresses = {0x1000, 0x1100}, .earliest = 5, .latest = 5, .name = {"late"}});
    queue_.Finish();
    Words stacks;
    for (const StackCorrection& correction : queue_.TakeCorrections()) {
      std::string& text =
          stacks.emplace_back(correction.table == StackCorrection::Of::kWait ? "wait" : "sample");
      for (StackIndex node = correction.stack; node.valid(); node = tree_.parent(node)) {
        text += " < ";
        text +=
            trace_
                .strings[trace_.jit_functions[trace_.frames[tree_.last(node)].jit_function()].name];
      }
    }
    return stacks;
  }

  const Words corrected_ = {"sample < late", "wait < late"};

 private:
  Trace trace_;
  StackTree tree_;
  std::shared_ptr<LiveCodeResolver> names_ = std::make_shared<LiveCodeResolver>();
  perf::EventQueue queue_{trace_, 1000};
};

TEST_F(LateNames, ReachAllEventsThatShareAStack) {
  EXPECT_EQ(CorrectedStacks(), corrected_);
}

// The new stacks then get the very indexes that the old ones had.
TEST_F(LateNames, ReachEventsFromBeforeTheTreeWasEmptied) {
  EmptyTree();
  EXPECT_EQ(CorrectedStacks(), corrected_);
}

}  // namespace
}  // namespace tracelode::test
