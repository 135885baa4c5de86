#include <unistd.h>

#include <thread>

#include "support/record/recorded.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;

// Namespaces stand in for a container.
class RecordInContainer : public testing::Test {
 protected:
  void SetUp() override {
    if (geteuid() != 0 || trace.Run({"unshare", "-mpf", "true"}, RunAs::kThisUser) != 0)
      GTEST_SKIP() << "needs root, with namespaces";
  }

  int RunInside(const std::string& script) {
    return trace.Run({"unshare", "-mpf", "--mount-proc", "sh", "-c", script, TRACELODE_PROGRAM},
                     RunAs::kThisUser);
  }

  Recorded trace{{"time_users"}};
};

TEST_F(RecordInContainer, ProcessesOutsideAreNotIdleTime) {
  const BackgroundProgram outside({"./time_users", "compute", "20"}, trace.PathOf(""),
                                  trace.PathOf("outside.log"), RunAs::kThisUser);
  ASSERT_EQ(RunInside("$0 record --all --duration 400ms"), 0) << trace.Log();
  const int64_t samples = trace.Report({"--process", "outside this container"})["total"];
  EXPECT_GT(samples, 250);
  EXPECT_EQ(trace.Problems()["outside_container"], samples);
  EXPECT_LE(trace.Rows("SELECT count(*) FROM processes WHERE name = 'idle'")[0][0], 1);
}

TEST_F(RecordInContainer, AVirtualListOfCpusHidesNone) {
  if (std::thread::hardware_concurrency() < 2) GTEST_SKIP() << "needs two CPUs";
  trace.Write("online", "0\n");
  ASSERT_EQ(RunInside("mount --bind online /sys/devices/system/cpu/online && "
                      "$0 record -- taskset -c 1 ./time_users compute 0.2"),
            0)
      << trace.Log();
  EXPECT_THAT(WeightOf(trace.Folded(), {"main>Compute"}), IsWithin(40, 200));
}

// A preloaded library gives the refusal of Debian's kernel, and a mount its setting.
TEST_F(RecordInContainer, RootIsToldOfTheHostsSetting) {
  trace.Write("refuse.c", R"c(
    #include <errno.h>
    long syscall(long number) { errno = number == 298 ? EACCES : ENOSYS; return -1; })c");
  trace.Shell("gcc -shared -fPIC refuse.c -o refuse.so && echo 3 > paranoid");
  EXPECT_EQ(
      RunInside("mount --bind paranoid /proc/sys/kernel/perf_event_paranoid && "
                "ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=./refuse.so $0 record -- true"),
      1);
  EXPECT_THAT(trace.Log(), testing::AllOf(HasSubstr("kernel.perf_event_paranoid is 3"),
                                          HasSubstr("--cap-add SYS_ADMIN")));
}

TEST(RecordAttached, TooFewDescriptorsAreNamedWithTheNumberNeeded) {
  Recorded trace({"time_users"});
  const BackgroundProgram target({"./time_users", "hang"}, trace.PathOf(""),
                                 trace.PathOf("target.log"), RunAs::kOrdinaryUser);
  usleep(200'000);
  const std::string limit = std::to_string(30 + 8 * std::thread::hardware_concurrency());
  EXPECT_EQ(trace.Run({"prlimit", "--nofile=" + limit, TRACELODE_PROGRAM, "record", "--pid",
                       std::to_string(target.pid())}),
            1);
  EXPECT_THAT(trace.Log(),
              testing::ContainsRegex("9 threads takes about [0-9,]+ file descriptors"));
  EXPECT_THAT(trace.Log(), HasSubstr("ulimit -n"));
}

}  // namespace
}  // namespace tracelode::test
