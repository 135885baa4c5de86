#include <httplib.h>

#include <filesystem>

#include "speedometer/benchmark_server.h"
#include "support/harness.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;

class RunArchive : public testing::Test {
 protected:
  RunArchive() {
    std::filesystem::copy(TRACELODE_SOURCE_DIR "/tests/data/archive-version1", folder_.path(),
                          std::filesystem::copy_options::recursive);
  }

  Outcome Report() const {
    return Tracelode({"speedometer", "--report-only", "-o", folder_.path()});
  }

  void EditManifest(const std::string& pointer, const Json& value) const {
    Json manifest = Json::parse(ReadFile(folder_.PathOf("manifest.json")));
    manifest[Json::json_pointer(pointer)] = value;
    folder_.Write("manifest.json", manifest.dump());
  }

  TempFolder folder_;
};

// Its traces are scenarios with full names. In "new", the collector takes 20 ms more of Spin/Long.
TEST_F(RunArchive, Version1OpensWholeAndTheSummaryNamesThePlantedCause) {
  const Outcome outcome = Report();
  ASSERT_EQ(outcome.status, 0) << outcome.messages;
  // The cycles scored 19, 20 and 21, and t is 4.303.
  EXPECT_THAT(outcome.out, HasSubstr("old: 20.00 ± 2.48 in 3 cycles"));
  const Json scores = Json::parse(ReadFile(folder_.PathOf("scores.json")))["browsers"];
  EXPECT_EQ(scores[1]["suites"][0]["steps"][1]["cpu_ms"]["cycles"], Json({49, 50, 51}));
  EXPECT_EQ(scores[1]["named_share"], 1);

  const std::string page = ReadFile(folder_.PathOf("summary.html"));
  const std::string gap = page.substr(page.find("<h3>Spin/Long</h3>"));
  EXPECT_THAT(gap, testing::ContainsRegex(
                       "By label[^/]*/tr><tr class=..>[^>]*>GC<td>0.0<td>20.0<td>\\+20.0"));
  EXPECT_THAT(gap, testing::ContainsRegex(
                       "by function[^/]*/tr><tr class=..>[^>]*>xul!js::Nursery::collect"));
  EXPECT_THAT(page, testing::Not(HasSubstr("<h3>Spin/Short</h3>")));
  EXPECT_THAT(page, HasSubstr("A try at cycle 2 of new failed"));
}

TEST_F(RunArchive, ADamagedTraceCostsOnlyItsCpuTimes) {
  folder_.Write("old/cycle-0002.tlode", "damaged");
  const Outcome outcome = Report();
  EXPECT_THAT(outcome.out, HasSubstr("old: 20.00 ± 2.48 in 3 cycles"));
  EXPECT_THAT(outcome.messages, HasSubstr("In 1 cycle of old, the trace lacks scored intervals"));
}

TEST_F(RunArchive, DamageIsRefused) {
  folder_.Write("old/cycle-0002.json", R"({"metrics": [{"name": "Score", "values": ["x"]}]})");
  EXPECT_TRUE(IsRefused(Report(), 1, "cycle-0002.json is damaged"));
  EditManifest("/settings/browsers/0/name", "../old");
  EXPECT_TRUE(IsRefused(Report(), 1, "manifest.json is damaged"));
  EditManifest("/version", 2);
  EXPECT_TRUE(IsRefused(Report(), 1, "a later Tracelode"));
}

TEST(BenchmarkServer, ServesOnlyTheCheckoutAndHearsOnlyTheCyclesPage) {
  const TempFolder folder;
  folder.Write("secret", "outside");
  folder.Write("checkout/index.html", "<p>page");
  folder.Write("checkout/a b/c.mjs", "inside");
  folder.Write("checkout/.git/config", "hidden");
  folder.Shell("ln -s ../secret checkout/link");
  speedometer::BenchmarkServer server({.benchmark_folder = folder.PathOf("checkout")}, 0);
  server.BeginCycle({});
  httplib::Client client("127.0.0.1", server.port());

  EXPECT_THAT(client.Get("/index.html")->body, testing::StartsWith("<p>page<meta"));
  EXPECT_EQ(client.Get("/a%20b/c.mjs")->get_header_value("Content-Type"), "text/javascript");
  for (const std::string& path : Words{"/../secret", "/%2e%2e/secret", "/link", "/.git/config",
                                       "/" + folder.PathOf("secret")}) {
    EXPECT_EQ(client.Get(path)->status, 404) << path;
  }
  EXPECT_EQ(client.Post("/tracelode/guess", R"({"kind": "loaded"})", "text/plain")->status, 403);
  EXPECT_FALSE(server.state().is_loaded);
}

}  // namespace
}  // namespace tracelode::test
