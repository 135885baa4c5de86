#include <atomic>
#include <chrono>

#include "support/programs/http_server.h"
#include "support/record/recorded.h"
#include "support/symbols/sample_library.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;

class Debuginfod : public testing::Test {
 protected:
  std::string Path() const { return "buildid/" + library_.build_id() + "/debuginfo"; }
  CannedReply DebugFile() const { return {.body = ReadFile(library_.PathOf("libpaint.so"))}; }
  bool IsNamedBy(const std::string& url) const {
    const Variable urls("DEBUGINFOD_URLS", url);
    return WeightOf(trace_.Folded(), {"AfterLeaf(int)"}) == 1;
  }

  TempFolder cache_;
  Variable chosen_cache_{"TRACELODE_SYMBOL_CACHE", cache_.path()};
  LinuxLibrary library_;
  FileOf trace_{
      SampledElf("/absent/libpaint.so", library_.build_id(), {library_.OffsetOf("AfterLeaf")})};
};

TEST_F(Debuginfod, TakesElfutilsSettings) {
  CannedReply reply = DebugFile();
  reply.token = "open sesame";
  const HttpServer server(ServeOnly(Path(), reply));
  const std::string without_scheme = server.url().substr(std::string("http://").size());
  EXPECT_FALSE(IsNamedBy(without_scheme));

  const Variable headers("DEBUGINFOD_HEADERS_FILE",
                         cache_.Write("headers", "\nX-Token: open sesame\r\n"));
  {
    const Variable size("DEBUGINFOD_MAXSIZE", "100");
    EXPECT_FALSE(IsNamedBy(without_scheme));
  }
  EXPECT_TRUE(IsNamedBy(without_scheme));
}

TEST_F(Debuginfod, TimeOutIsNotRepeated) {
  const HttpServer server(ServeOnly(Path(), {.body = "half", .stalls = true}));
  const Variable urls("DEBUGINFOD_URLS", server.url());
  const Variable limit("DEBUGINFOD_MAXTIME", "1");
  EXPECT_THAT(ProblemMessage(trace_.Info(), "symbol_download_failed"), HasSubstr("Timeout"));
  const Words requests = server.requests();
  EXPECT_EQ(std::count(requests.begin(), requests.end(), "/" + Path()), 1);
}

TEST_F(Debuginfod, BusyServerGetsThePauseThatItAsksFor) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point ready = Clock::now() + std::chrono::milliseconds(1900);
  const HttpServer server([&](const std::string&) {
    return Clock::now() < ready ? CannedReply{.status = 429, .retry_after = "2"} : DebugFile();
  });
  EXPECT_TRUE(IsNamedBy(server.url()));
}

TEST_F(Debuginfod, MissLastsTenMinutes) {
  std::atomic<bool> has_it = false;
  const HttpServer server(
      [&](const std::string&) { return has_it ? DebugFile() : CannedReply{404}; });
  EXPECT_FALSE(IsNamedBy(server.url()));
  has_it = true;
  EXPECT_FALSE(IsNamedBy(server.url()));
  cache_.Shell("touch -d '11 minutes ago' misses/*");
  EXPECT_TRUE(IsNamedBy(server.url()));
}

TEST(RecordWithDebuginfod, AsksNothingAboutModulesWithNames) {
  const HttpServer server([](const std::string&) { return CannedReply{404}; });
  Recorded trace({"with_both"});
  ASSERT_EQ(trace.Run({"env", "DEBUGINFOD_URLS=" + server.url(), TRACELODE_PROGRAM, "record", "--",
                       "./with_both", "chains"}),
            0)
      << trace.Log();
  const std::string id =
      trace.Shell("readelf -n with_both | awk '/Build ID/ { printf \"%s\", $3 }'");
  EXPECT_THAT(server.requests(), testing::Each(testing::Not(HasSubstr(id))));
  EXPECT_GT(WeightOf(trace.Folded(), {"Hot"}), 100);
}

}  // namespace
}  // namespace tracelode::test
