#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <iostream>
#include <optional>
#include <string>
#include <vector>

#include "cases.h"

namespace tracelode::bench {
namespace {

constexpr const char* kUsage = R"(Usage: ./dev bench [OPTION...] [CASE...]

Makes each case's input, times Tracelode and a peer on it in turn, and checks the answer.

  standard, scattered, hard   'report' on a 1 GB trace, against md5sum
  saved                       Opening the standard trace as .tlode, against its .etl
  cpuprofile                  Opening a 50 MB .cpuprofile, against md5sum and the baseline
  devtools-trace              A 100 MB trace of Chromium's, against DevTools' trace engine
  viewer                      New selections in that trace, against its load time
  objects                     A 230 MB heap snapshot and long linked lists, against md5sum
  retained                    Retained sizes, against DevTools' own reader
  pdb, gcc, clang             Naming 100,000 offsets, against llvm-symbolizer
  node, chromium, firefox     Recording, beside perf and samply
  chromium-events,            What engine events cost the score of --speedometer; for
  firefox-events              Chromium, also their labels beside DevTools'
  calls                       What recording adds to a system call, a switch and an exec
  heap                        Recording allocations, beside heaptrack
  firefox-heap                What --heap adds to a recording of --speedometer in Firefox
  vm                          Recording and analysing virtual-memory calls
  markers                     A marker of tracelode.h, beside an empty call
  endurance                   The recorder's memory over ten minutes of Chromium

  --scale N           N times as large an input, as deep a page, or N iterations
  --runs N            Timed runs of each program (default: 5)
  --keep              Leave the inputs and recordings
  --speedometer DIR   Also record one iteration of this Speedometer 3 in each browser
  --baseline PROGRAM  Also run this build (./dev gives the last release)
  --no-peers          Record without perf, samply and heaptrack
)";

struct Case {
  std::string name;
  std::function<void(const Settings&)> measure;
  bool is_race = true;  // It prints one row of the table that the races share.
};

Case ReportCase(const std::string& name, const TraceShape& shape) {
  return {name, [=](const Settings& settings) { MeasureReport(name, shape, settings); }};
}

Case NamingCase(const std::string& name, const std::string& elf_compiler) {
  return {name, [=](const Settings& settings) { MeasureNaming(name, elf_compiler, settings); }};
}

Case RecordingCase(const std::string& name, Workload::Runtime runtime) {
  return {name,
          [=](const Settings& settings) {
            MeasureRecording(name, {runtime, "", 4 * settings.scale}, settings);
            if (settings.speedometer.empty() || runtime == Workload::Runtime::kNode) return;
            MeasureRecording(name + ", Speedometer", {runtime, settings.speedometer}, settings);
          },
          /*is_race=*/false};
}

Case EventsCase(const std::string& browser) {
  return {browser + "-events",
          [=](const Settings& settings) { MeasureEngineEvents(browser, settings); },
          /*is_race=*/false};
}

struct Options {
  std::vector<Case> cases;
  Settings settings;
};

std::optional<Options> ParseOptions(const std::vector<std::string>& words) {
  const std::vector<Case> all = {
      ReportCase("standard", {}),
      ReportCase("scattered", {.own_frames = 80}),
      ReportCase("hard", {.unique_percent = 80, .samples_per_reload = 10}),
      {"saved", MeasureSavedTrace},
      {"cpuprofile", MeasureCpuProfile},
      {"devtools-trace", MeasureDevToolsTrace},
      {"objects", MeasureHeapGraph},
      {"retained", CompareRetainedSizes, /*is_race=*/false},
      {"viewer", MeasureViewer, /*is_race=*/false},
      NamingCase("pdb", ""),
      NamingCase("gcc", "g++ -g"),
      NamingCase("clang", "clang++-14 -g"),
      RecordingCase("node", Workload::Runtime::kNode),
      RecordingCase("chromium", Workload::Runtime::kChromium),
      RecordingCase("firefox", Workload::Runtime::kFirefox),
      EventsCase("chromium"),
      EventsCase("firefox"),
      {"calls", MeasureCalls, /*is_race=*/false},
      {"heap", MeasureHeap, /*is_race=*/false},
      {"firefox-heap", MeasureFirefoxHeap, /*is_race=*/false},
      {"vm", MeasureVirtualMemory, /*is_race=*/false},
      {"markers", MeasureMarkers, /*is_race=*/false},
      {"endurance", MeasureEndurance, /*is_race=*/false}};
  Options options;
  for (size_t i = 0; i < words.size(); ++i) {
    const auto named = std::find_if(all.begin(), all.end(),
                                    [&](const Case& known) { return known.name == words[i]; });
    if (named != all.end()) {
      options.cases.push_back(*named);
    } else if (words[i] == "--keep") {
      options.settings.keep = true;
    } else if (words[i] == "--no-peers") {
      options.settings.runs_peers = false;
    } else if (words[i] == "--speedometer" && i + 1 < words.size()) {
      options.settings.speedometer = words[++i];
    } else if (words[i] == "--baseline" && i + 1 < words.size()) {
      options.settings.baseline = words[++i];
    } else if ((words[i] == "--scale" || words[i] == "--runs") && i + 1 < words.size()) {
      (words[i] == "--scale" ? options.settings.scale : options.settings.runs) =
          std::max(1UL, std::stoul(words[i + 1]));
      ++i;
    } else {
      return std::nullopt;
    }
  }
  if (options.cases.empty()) options.cases = all;
  return options;
}

int Main(const std::vector<std::string>& words) {
  const std::optional<Options> options = ParseOptions(words);
  if (!options) {
    fmt::print(stderr, "{}", kUsage);
    return words.back() == "--help" ? 0 : 2;
  }
  bool has_heading = false;
  for (const Case& chosen : options->cases) {
    if (chosen.is_race && !has_heading) PrintRaceHeading();
    has_heading = chosen.is_race;
    chosen.measure(options->settings);
  }
  return 0;
}

}  // namespace
}  // namespace tracelode::bench

int main(int argc, char** argv) {
  try {
    return tracelode::bench::Main({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << "bench: " << error.what() << '\n';
    return 1;
  }
}
