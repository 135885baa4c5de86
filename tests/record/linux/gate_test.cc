#include "support/record/recorded.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;

class RecordGate : public testing::Test {
 protected:
  Files Record(const std::string& name, Words words) {
    words.insert(words.begin(), {"-o", name});
    folder_.Record(words);
    return Files({folder_.PathOf(name)});
  }

  static Outcome Gate(const Files& before, const Files& after, const std::string& metric = "cpu") {
    return Tracelode(
        {"diff", before.path(), after.path(), "--metric", metric, "--fail-above", "50%"});
  }

 private:
  Recorded folder_{{"time_users"}};
};

TEST_F(RecordGate, TripsOnGrowthInTheKernel) {
  const Files before = Record("before", {"--", "./time_users", "reads", "0"});
  EXPECT_EQ(Gate(before, Record("after", {"--", "./time_users", "reads", "0.05"})).status, 3);
  EXPECT_EQ(Gate(before, Record("same", {"--", "./time_users", "reads", "0"})).status, 0);
}

TEST_F(RecordGate, RefusesRunsThatCrashedOrFailed) {
  const auto ending_with = [&](const std::string& name, const std::string& last) {
    return Record(name, {"--", "sh", "-c", "./time_users compute 0.05; " + last});
  };
  const Files sound = ending_with("sound", "exit 0");
  const Files crashed = ending_with("crashed", "kill -SEGV $$");
  const Files failed = ending_with("failed", "exit 7");
  EXPECT_TRUE(IsRefused(Gate(sound, crashed), 1, "killed by signal 11 (SIGSEGV)"));
  EXPECT_TRUE(IsRefused(Gate(crashed, crashed), 1, "killed by signal 11"));
  EXPECT_TRUE(IsRefused(Gate(sound, failed), 1, "exited with status 7"));
  EXPECT_EQ(Gate(failed, failed).status, 0) << "some commands always end so";

  EXPECT_THAT(crashed.Text("info"), HasSubstr("Command   was killed by signal 11"));
  EXPECT_EQ(crashed.Info()["signal"], 11);
  EXPECT_EQ(failed.Info()["exit_status"], 7);
  EXPECT_EQ(FileOf(failed.Saved({"--scrub"})).Rows("SELECT command_end, command_code FROM traces"),
            Json::parse(R"([["exited", 7]])"));
}

TEST_F(RecordGate, DoesNotPassAWaitThatBecameAHang) {
  const Files hung = Record("hung", {"--duration", "400ms", "--", "sleep", "100"});
  EXPECT_EQ(hung.Info()["command_end"], "stopped");
  const Files quick = Record("quick", {"--duration", "10s", "--", "sleep", "0.05"});
  EXPECT_TRUE(IsRefused(Gate(quick, hung, "wait"), 1, "was still running"));
  const Files shorter = Record("shorter", {"--duration", "100ms", "--", "sleep", "100"});
  EXPECT_EQ(Gate(shorter, hung, "wait").status, 3);
}

}  // namespace
}  // namespace tracelode::test
