#include "speedometer/summary_page.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text/units.h"
#include "speedometer/caveats.h"
#include "speedometer/gap_sections.h"
#include "speedometer/markup_writer.h"

namespace tracelode::speedometer {
namespace {

constexpr std::string_view kSummaryStyle =
#include "summary.css.inc"
    ;
constexpr size_t kBrowserColours = 4;

double ReachOf(const std::vector<double>& values) {
  return values.empty() ? 0 : *std::max_element(values.begin(), values.end());
}

// Both plots of a row have this scale.
template <typename Steps>
double ScaleOf(const Steps& steps) {
  constexpr double kRoomForWhiskers = 1.15;
  double reach = 0;
  for (const StepResults& step : steps) {
    for (const Timing& timing : step.by_browser) {
      reach = std::max({reach, ReachOf(timing.scored), ReachOf(timing.cpu)});
    }
  }
  return reach * kRoomForWhiskers;
}

class SummaryWriter : private MarkupWriter {
 public:
  SummaryWriter(const Results& results, const LabelRules& rules, Output& out)
      : MarkupWriter(out), results_(results), rules_(rules), out_(out) {}

  void Write() {
    WriteHead();
    WriteScores();
    WriteCaveats();
    for (size_t other = 1; other < results_.browsers.size(); ++other)
      WriteGapSections(results_, other, rules_, out_);
    WriteSuites();
    WriteProblems();
    Put("</main></body></html>\n");
  }

 private:
  const std::string& NameOfBrowser(size_t position) const {
    return results_.browsers[position].browser.name;
  }

  void WriteHead() {
    std::string benchmark = "Speedometer";
    std::vector<std::string_view> names;
    for (const BrowserResults& browser : results_.browsers) {
      names.push_back(browser.browser.name);
      if (!browser.cycles.empty()) benchmark = browser.cycles.front().benchmark;
    }
    const std::string title = fmt::format("{}: {}", benchmark, fmt::join(names, ", "));
    Put(R"(<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{}</title>)"
        R"(<meta name="viewport" content="width=device-width, initial-scale=1">)"
        R"(<link rel="icon" href="data:,"><style>)",
        title);
    out_.Write(kSummaryStyle);
    const Manifest& manifest = results_.manifest;
    const record::Machine& machine = manifest.machine;
    Put(R"(</style></head><body><main><h1>{}</h1><p class="faint">{} of {} each, sampled at {} Hz · )"
        "{} · {} · {} × {}, {} · Tracelode {}</p>\n",
        title, FormatCountOf(manifest.cycles, "cycle"),
        FormatCountOf(manifest.settings.iterations, "iteration"), manifest.settings.rate,
        manifest.started_at, machine.system, machine.cpu_count, machine.processor,
        FormatBytes(machine.memory_bytes), manifest.written_by);
  }

  // A bar for the mean, a whisker for its interval, and a dot for each cycle.
  void WriteBar(size_t browser, const std::vector<double>& values, double scale, int decimals) {
    if (values.empty()) return Put(R"(<span class="bar faint">no data</span>)");
    const auto place = [&](double value) {
      return scale > 0 ? std::clamp(100 * value / scale, 0.0, 100.0) : 0;
    };
    const Mean mean = Mean::Of(values);
    Put(R"(<span class="bar" title="{}"><svg aria-hidden="true">)"
        R"(<rect class="browser{}" width="{:.1f}%" height="100%"/>)",
        NameOfBrowser(browser), browser % kBrowserColours, place(mean.value));
    if (const std::optional<double> margin = mean.Margin()) {
      Put(R"(<line x1="{:.1f}%" x2="{:.1f}%" y1="50%" y2="50%"/>)", place(mean.value - *margin),
          place(mean.value + *margin));
      for (const double value : values)
        Put(R"(<circle cx="{:.1f}%" cy="50%" r="2"/>)", place(value));
    }
    Put("</svg><span>{}</span></span>", FormatMean(mean, decimals));
  }

  void WriteScores() {
    double scale = 0;
    for (const BrowserResults& browser : results_.browsers) {
      scale = std::max(scale, 1.15 * ReachOf(browser.MeansOf(kScoreMetric)));
    }
    Put(R"(<h2>Score</h2><p class="faint">Higher is better. A dot is a cycle; a line, and each ±, is )"
        "a 95% confidence interval over the cycles. The shares are of the samples in the scored "
        R"(intervals.</p><table id="scores"><tr><th class="text">Browser<th class="text wide">Score)"
        R"(<th>Cycles<th>Named<th>Labelled<th class="text">Profiles</tr>)");
    for (size_t position = 0; position < results_.browsers.size(); ++position) {
      const BrowserResults& browser = results_.browsers[position];
      const std::string& name = browser.browser.name;
      Put(R"(<tr><td class="text"><b>{}</b> {}<td>)", name,
          browser.cycles.empty() ? "" : browser.cycles.front().version);
      WriteBar(position, browser.MeansOf(kScoreMetric), scale, 2);
      Put("<td>{}", browser.cycles.size());
      if (!browser.scored_parts.empty()) {
        Put(R"(<td>{1:.0f}%<td>{2:.0f}%<td class="text"><a href="{0}-raw.json.gz">raw</a> )"
            R"(<a href="{0}-labelled.json.gz">labelled</a> <a href="{0}-compact.json.gz">compact</a>)",
            name, std::floor(100 * browser.named_share), std::floor(100 * browser.labelled_share));
      }
      Put("</tr>\n");
    }
    Put("</table>\n");
  }

  void WriteCaveats() {
    Put(R"(<ul id="caveats">)");
    for (const std::string& caveat : CaveatsOf(results_)) Put("<li>{}", caveat);
    for (const std::string& caveat : CaveatsOf(results_.manifest.settings)) Put("<li>{}", caveat);
    Put("<li>Any recording costs some of the score, so compare it only with other recorded runs."
        "</ul>\n");
  }

  void WriteTimings(const StepResults& step, double scale) {
    Put("<span>{}</span>", step.name.substr(step.name.find('/') + 1));
    for (const auto series : {&Timing::scored, &Timing::cpu}) {
      Put("<span>");
      for (size_t browser = 0; browser < step.by_browser.size(); ++browser) {
        WriteBar(browser, step.by_browser[browser].*series, scale, 1);
      }
      Put("</span>");
    }
  }

  void WriteSuites() {
    Put(R"(<h2>Suites and steps</h2><p class="faint">Milliseconds an iteration; lower is better. )"
        "CPU time is that of all threads of the page's process inside the scored intervals. Open a "
        R"(suite for its steps.</p><div class="timings heading"><span>)");
    for (size_t browser = 0; browser < results_.browsers.size(); ++browser) {
      Put(R"(<svg class="key"><rect class="browser{}" width="100%" height="100%"/></svg>{} )",
          browser % kBrowserColours, NameOfBrowser(browser));
    }
    Put("</span><span>Scored time</span><span>CPU time</span></div>\n");
    const double scale = ScaleOf(results_.suites);
    for (const SuiteResults& suite : results_.suites) {
      Put(R"(<details class="suite"><summary class="timings">)");
      WriteTimings(suite, scale);
      Put("</summary>\n");
      for (const StepResults& step : suite.steps) {
        Put(R"(<div class="timings step">)");
        WriteTimings(step, scale);
        Put("</div>\n");
      }
      Put("</details>\n");
    }
  }

  void WriteProblems() {
    Put("<h2>Problems in the traces</h2>\n");
    for (const BrowserResults& browser : results_.browsers) {
      Put("<h3>{}</h3><ul>", browser.browser.name);
      for (const Problem& problem : browser.problems) {
        Put("<li><b>{}</b> ({}): {}", problem.kind, FormatCount(problem.count), problem.Message());
      }
      Put("{}</ul>\n", browser.problems.empty() ? "None" : "");
    }
  }

  const Results& results_;
  const LabelRules& rules_;
  Output& out_;
};

}  // namespace

void WriteSummaryPage(const Results& results, const LabelRules& rules, Output& out) {
  SummaryWriter(results, rules, out).Write();
}

std::string FormatMean(const Mean& mean, int decimals) {
  const std::string value = fmt::format("{:.{}f}", mean.value, decimals);
  const std::optional<double> margin = mean.Margin();
  return margin ? fmt::format("{} ± {:.{}f}", value, *margin, decimals) : value;
}

}  // namespace tracelode::speedometer
