// Real files of other profilers, against the answers of their index.
#include <sstream>

#include "support/etl/corpus.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;

class ForeignCorpus : public Corpus {
 protected:
  static Files Sample(const std::string& name) { return Files({PathOf("../samples/" + name)}); }
};

TEST_F(ForeignCorpus, ChromeTraces) {
  const Files recent = Sample("speedscope/Trace-20230603T221323.json");
  EXPECT_EQ(recent.Info()["records"], 3108);
  EXPECT_EQ(recent.Info()["samples"], 1600);
  EXPECT_EQ(recent.Rows("SELECT count(*) FROM slices WHERE name = 'Layout'")[0][0], 1);
  const Json older = Sample("firefox-profiler/test.chrome.gz").Info();
  EXPECT_EQ(older["records"], 4793);
  EXPECT_EQ(older["samples"], 3711);
}

TEST_F(ForeignCorpus, OldCpuProfile) {
  const Files profile = Sample("speedscope/example.cpuprofile");
  EXPECT_EQ(profile.Info()["samples"], 29);
  EXPECT_EQ(FindBy(profile.Report()["functions"], "name", "d")["self_samples"], 28);
}

TEST_F(ForeignCorpus, ProcessedProfiles) {
  EXPECT_EQ(Sample("firefox-profiler/processed-3.json")
                .Rows("SELECT count(*) FROM samples GROUP BY thread_id"),
            Json::parse("[[7], [7], [7]]"));
  EXPECT_TRUE(
      IsRefused(Sample("firefox-profiler/processed-1.json").Try("info"), 1, "before version 24"));
}

TEST_F(ForeignCorpus, PprofAgreesWithGo) {
  const Files profile = Sample("speedscope/simple.prof");
  const Json functions = profile.Report({"--metric", "samples"})["functions"];
  std::istringstream top(TempFolder().Shell(
      "go tool pprof -top -sample_index=samples -nodefraction=0 '" + profile.path() +
      "' 2>/dev/null | awk '$1 ~ /^[0-9]+$/ { print $1, $4, $6 }'"));
  size_t count = 0;
  int64_t self = 0;
  int64_t total = 0;
  for (std::string name; top >> self >> total >> name; ++count) {
    EXPECT_EQ(FindBy(functions, "name", name)["self"], self) << name;
    EXPECT_EQ(FindBy(functions, "name", name)["total"], total) << name;
  }
  EXPECT_EQ(count, functions.size());
  EXPECT_EQ(profile.Report()["metric"], "cpu");
}

TEST_F(ForeignCorpus, CompressedPerfData) {
  EXPECT_EQ(Sample("linux-perf-data/sleep.compressed.pipe.data").Info()["samples"], 8);
  // In fibo, records lie across the edges of chunks.
  for (const std::string name :
       {"sleep.compressed", "sleep.compressed2", "fibo.compressed2.pipe"}) {
    const Files data = Sample("linux-perf-data/" + name + ".data");
    EXPECT_GT(data.Info()["samples"], 0) << name;
    EXPECT_FALSE(data.Problems().contains("truncated_file")) << name;
    EXPECT_FALSE(data.Problems().contains("malformed_records")) << name;
  }
}

TEST_F(ForeignCorpus, CyclesByFrequency) {
  const Json report = Sample("perf_data_converter/perf.data.singleprocess-3.8").Report();
  const auto percent = [&](const char* name) {
    return 100 * FindBy(report["functions"], "name", name)["self"].get<double>() /
           report["total"].get<double>();
  };
  EXPECT_NEAR(percent("0xffffffff966cd8b3"), 20.48, 0.01);
  EXPECT_NEAR(percent("0xffffffff96613abf"), 0.24, 0.01);
}

TEST_F(ForeignCorpus, PerfettoTraces) {
  const Json sampled = Sample("performance-tools/perfetto_trace_cpu_sampling_not_scoped.pftrace")
                           .Info({"--no-symbols"});
  EXPECT_EQ(sampled["samples"], 742);
  EXPECT_THAT(sampled["problems"].dump(), HasSubstr("ftrace events"));
  const Json chrome = Sample("performance-tools/chrome.pftrace").Info();
  EXPECT_EQ(FindBy(chrome["processes"], "pid", 9252)["role"], "browser");
  EXPECT_GT(chrome["marker_count"], 100'000);
}

}  // namespace
}  // namespace tracelode::test
