#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "compare/comparison.h"
#include "labels/label_rules.h"
#include "speedometer/archive.h"

namespace tracelode::speedometer {

struct BrowserResults {
  Browser browser;
  std::vector<CycleResult> cycles;
  // The scored part of each cycle whose trace has all its intervals.
  std::vector<Trace> scored_parts;
  double named_share = 0;
  double labelled_share = 0;
  ProblemList problems;

  // For each cycle, the mean over its iterations.
  std::vector<double> MeansOf(std::string_view metric) const;
};

using TimesByLabel = std::map<std::string, std::vector<double>>;

// Adds each cycle's value to that cycle's sum.
void AddByCycle(const std::vector<double>& values, std::vector<double>& sums);

// Milliseconds an iteration, with a value for each cycle.
struct Timing {
  std::vector<double> scored;
  std::vector<double> cpu;
  TimesByLabel labels;  // Of the page's main thread. Their means add up to that of `scored`.
};

struct StepResults {
  std::string name;  // "Suite/Step", or "Suite" for the sum.
  std::vector<Timing> by_browser;
};

struct SuiteResults : StepResults {
  std::vector<StepResults> steps;
};

struct Results {
  Manifest manifest;
  std::vector<BrowserResults> browsers;
  std::vector<SuiteResults> suites;
  StepResults all_steps;  // It has no name.
};

// Gives a trace with its names.
using TraceLoader = std::function<Trace(const std::string& path)>;

// Reads each finished cycle once, and on the way writes each browser's three profiles.
Results ReadResults(const Archive& archive, const LabelRules& rules, const TraceLoader& load,
                    const record::Tell& tell);

}  // namespace tracelode::speedometer
