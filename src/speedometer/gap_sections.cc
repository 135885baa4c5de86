#include "speedometer/gap_sections.h"

#include <algorithm>
#include <cmath>

#include "speedometer/gaps.h"
#include "speedometer/label_gaps.h"
#include "speedometer/markup_writer.h"

namespace tracelode::speedometer {
namespace {

constexpr size_t kLabelColours = 8;

std::string FormatDifference(const Change& change, double divisor = 1) {
  const std::string amount = fmt::format("{:+.1f}", change.amount() / divisor);
  return change.margin ? fmt::format("{} ± {:.1f}", amount, *change.margin / divisor) : amount;
}

// How far the rows of one sign reach together, on the longer side.
double StackedReachOf(const std::vector<LabelGap>& rows) {
  double gains = 0;
  double losses = 0;
  for (const LabelGap& row : rows) (row.time.amount() > 0 ? losses : gains) += row.time.amount();
  return std::max(losses, -gains);
}

class GapWriter : private MarkupWriter {
 public:
  GapWriter(const Results& results, size_t other, Output& out)
      : MarkupWriter(out),
        results_(results),
        other_(other),
        first_name_(results.browsers.front().browser.name),
        other_name_(results.browsers[other].browser.name),
        overall_(SplitGap(results, results.all_steps, other)) {}

  void Write(const std::vector<Gap>& gaps) {
    Put(R"(<h2>Where {0} differs from {1}</h2><p class="faint">Milliseconds an iteration; + means )"
        "that {0} takes longer. The labels split the time of the page's main thread, and add up to "
        "the gap in scored time. A row in italics may be noise.</p>\n",
        other_name_, first_name_);
    WriteGap(gaps.front());
    if (!overall_.empty()) WriteEveryPart();
    if (gaps.size() == 1) {
      Put("<p>No suite or step differs by more than the noise. More cycles tell more.</p>");
      return;
    }
    Put("<h2>The gaps that weigh most on the score</h2>\n");
    for (const Gap& gap : std::span(gaps).subspan(1)) WriteGap(gap);
  }

 private:
  void WriteGap(const Gap& gap) {
    Put(R"(<section class="gap"><h3>{}</h3><p>Scored time {:.1f} → {:.1f}: <b>{}</b> ({}){}.)",
        gap.part->name.empty() ? "All steps" : gap.part->name, gap.scored.before.value,
        gap.scored.after.value, FormatDifference(gap.scored), FormatShareOf(gap.scored),
        gap.scored.MayBeNoise() ? ", within the noise" : "");
    if (!gap.part->name.empty()) {
      Put(" Closing the gap would add {:.1f}% to {}'s score.", 100 * gap.score_effect,
          gap.scored.amount() > 0 ? other_name_ : first_name_);
    }
    Put("</p>");
    WriteLabels(SplitGap(results_, *gap.part, other_));
    Put(R"(<div class="causes">)");
    for (const Comparison& cause : gap.causes) WriteCause(cause);
    Put("</div></section>\n");
  }

  void WriteLabels(const std::vector<LabelGap>& rows) {
    if (rows.empty()) return;
    double reach = 0;
    for (const LabelGap& row : rows) reach = std::max(reach, std::abs(row.time.amount()));
    Put(R"(<table class="labels"><tr><th class="text">By label<th>{}<th>{}<th>Difference<th></tr>)",
        first_name_, other_name_);
    for (const LabelGap& row : rows) {
      Put(R"(<tr class="{}"><td class="text">{}<td>{:.1f}<td>{:.1f}<td>{}<td class="plot">)",
          row.time.MayBeNoise() || row.label == kUnlabelled ? "noise" : "", row.label,
          row.time.before.value, row.time.after.value, FormatDifference(row.time));
      WriteStackedBar({row}, reach);
      Put("</tr>");
    }
    Put("</table>\n");
  }

  // From a line in the middle: to the right where the other browser takes longer.
  void WriteStackedBar(std::vector<LabelGap> rows, double reach) {
    std::stable_sort(rows.begin(), rows.end(), [&](const LabelGap& a, const LabelGap& b) {
      return ColourOf(a.label) < ColourOf(b.label);
    });
    double left = 50;
    double right = 50;
    Put(R"(<svg class="split" role="img">)");
    for (const LabelGap& row : rows) {
      const double width = reach > 0 ? 50 * std::abs(row.time.amount()) / reach : 0;
      const double x = row.time.amount() > 0 ? std::exchange(right, right + width) : left -= width;
      Put(R"(<rect class="label{}" x="{:.1f}%" width="{:.1f}%" height="100%"><title>{}: {:+.1f}</title></rect>)",
          ColourOf(row.label), x, width, row.label, row.time.amount());
    }
    Put(R"(<line x1="50%" x2="50%" y2="100%"/></svg>)");
  }

  // The rows that differ most in all have colours, and the rest share grey.
  size_t ColourOf(const std::string& label) const {
    const auto found = std::find_if(overall_.begin(), overall_.end(),
                                    [&](const LabelGap& row) { return row.label == label; });
    return label == kUnlabelled ? kLabelColours
                                : std::min<size_t>(found - overall_.begin(), kLabelColours);
  }

  void WriteEveryPart() {
    double reach = 0;
    for (const SuiteResults& suite : results_.suites)
      reach = std::max(reach, StackedReachOf(SplitGap(results_, suite, other_)));
    Put(R"(<h3>Each suite and step</h3><p class="faint">Open one for its figures.</p><p>)");
    for (const LabelGap& row : overall_) {
      if (ColourOf(row.label) == kLabelColours && row.label != kUnlabelled) continue;
      Put(R"(<span class="legend"><svg class="key"><rect class="label{}" width="100%" height="100%"/></svg>{}</span> )",
          ColourOf(row.label), row.label);
    }
    Put(R"(</p><div class="parts heading"><span></span><span class="sides"><span>← {} is slower</span><span>{} is slower →</span></span><span>Gap</span></div>)",
        first_name_, other_name_);
    for (const SuiteResults& suite : results_.suites) {
      BeginPart(suite, reach);
      for (const StepResults& step : suite.steps) {
        BeginPart(step, reach);
        Put("</details>\n");
      }
      Put("</details>\n");
    }
  }

  void BeginPart(const StepResults& part, double reach) {
    const std::vector<LabelGap> rows = SplitGap(results_, part, other_);
    Put(R"(<details class="part"><summary class="parts"><span>{}</span>)",
        part.name.substr(part.name.find('/') + 1));
    WriteStackedBar(rows, reach);
    Put("<span>{}</span></summary>", FormatDifference(ScoredChangeOf(part, other_)));
    WriteLabels(rows);
  }

  void WriteCause(const Comparison& cause) {
    constexpr size_t kMostRows = 7;
    constexpr size_t kFewestRows = 3;
    if (cause.rows.empty()) return;
    const double divisor = 1e6 * static_cast<double>(results_.manifest.settings.iterations);
    Put(R"(<table><tr><th class="text wide">CPU time by {}<th>{}<th>{}<th>Difference</tr>)",
        NameOf(cause.basis), first_name_, other_name_);
    for (size_t position = 0; position < std::min(cause.rows.size(), kMostRows); ++position) {
      const ComparedRow& row = cause.rows[position];
      if (!row.is_finding && position >= kFewestRows) break;
      Put(R"(<tr class="{4}"><td class="text name" title="{0}">{0}<td>{1:.1f}<td>{2:.1f}<td>{3}</tr>)",
          row.label, row.self.before.value / divisor, row.self.after.value / divisor,
          FormatDifference(row.self, divisor), row.is_finding ? "" : "noise");
    }
    Put("</table>\n");
  }

  const Results& results_;
  size_t other_;
  const std::string& first_name_;
  const std::string& other_name_;
  const std::vector<LabelGap> overall_;
};

}  // namespace

void WriteGapSections(const Results& results, size_t other, const LabelRules& rules, Output& out) {
  const std::vector<Gap> gaps = FindGaps(results, other, rules);
  if (!gaps.empty()) GapWriter(results, other, out).Write(gaps);
}

}  // namespace tracelode::speedometer
