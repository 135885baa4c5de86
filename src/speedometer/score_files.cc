#include "speedometer/score_files.h"

#include "base/json/json_writer.h"
#include "speedometer/caveats.h"

namespace tracelode::speedometer {
namespace {

void WriteSeries(std::string_view key, const std::vector<double>& by_cycle, JsonWriter& json) {
  const Mean mean = Mean::Of(by_cycle);
  json.Key(key).BeginObject();
  json.Field("mean", by_cycle.empty() ? std::nullopt : std::optional(mean.value));
  json.Field("margin", mean.Margin());
  json.List("cycles", by_cycle);
  json.EndObject();
}

void WriteTiming(const StepResults& step, size_t browser, JsonWriter& json) {
  json.Field("name", step.name);
  WriteSeries("scored_ms", step.by_browser[browser].scored, json);
  WriteSeries("cpu_ms", step.by_browser[browser].cpu, json);
  json.Key("labels_ms").BeginObject();
  for (const auto& [label, times] : step.by_browser[browser].labels)
    WriteSeries(label, times, json);
  json.EndObject();
}

void WriteReplicates(const BrowserResults& browser, const PageMetric& metric, JsonWriter& json) {
  std::vector<double> replicates;
  for (const CycleResult& cycle : browser.cycles) {
    const PageMetric* own = cycle.Find(metric.name);
    if (own != nullptr) replicates.insert(replicates.end(), own->values.begin(), own->values.end());
  }
  json.Field("value", Mean::Of(replicates).value);
  json.Field("unit", metric.name == kScoreMetric ? "score" : "ms");
  json.Field("lowerIsBetter", metric.name != kScoreMetric);
  json.List("replicates", replicates);
}

}  // namespace

void WriteScores(const Results& results, Output& out) {
  JsonWriter json(out);
  json.BeginObject();
  size_t position = 0;
  json.Objects("browsers", results.browsers, [&](const BrowserResults& browser) {
    json.Field("name", browser.browser.name);
    json.List("cycles", browser.cycles, &CycleResult::number);
    WriteSeries("score", browser.MeansOf(kScoreMetric), json);
    json.Field("named_share", browser.named_share);
    json.Field("labelled_share", browser.labelled_share);
    json.Objects("suites", results.suites, [&](const SuiteResults& suite) {
      WriteTiming(suite, position, json);
      json.Objects("steps", suite.steps,
                   [&](const StepResults& step) { WriteTiming(step, position, json); });
    });
    ++position;
  });
  json.List("settings_caveats", CaveatsOf(results.manifest.settings));
  json.List("run_caveats", CaveatsOf(results));
  json.EndObject();
  json.Finish();
}

void WritePerfherder(const BrowserResults& browser, Output& out) {
  constexpr size_t kLongestVersion = 40;
  const CycleResult& first = browser.cycles.front();
  std::vector<PageMetric> subtests = first.metrics;
  // These have a value for each suite, and not for each iteration.
  std::erase_if(subtests,
                [](const PageMetric& metric) { return metric.name.starts_with("Iteration-"); });

  JsonWriter json(out);
  json.BeginObject();
  json.Key("framework").BeginObject();
  json.Field("name", "browsertime");
  json.EndObject();
  json.Key("application").BeginObject();
  json.Field("name", browser.browser.is_firefox ? "firefox" : "chrome");
  json.Field("version", first.version.substr(0, kLongestVersion));
  json.EndObject();
  json.Key("suites").BeginArray();
  json.BeginObject();
  json.Field("name", "speedometer3");
  json.Field("type", "benchmark");
  // Profiled runs must be a series of their own, and raise no alerts.
  json.List("extraOptions", std::array{"tracelode"});
  json.Field("shouldAlert", false);
  WriteReplicates(browser, *first.Find(kScoreMetric), json);
  json.Objects("subtests", subtests, [&](const PageMetric& metric) {
    json.Field("name", metric.name);
    WriteReplicates(browser, metric, json);
  });
  json.EndObject();
  json.EndArray();
  json.EndObject();
  json.Finish();
}

}  // namespace tracelode::speedometer
