#include "viewer/trace_server.h"

#include <fmt/core.h>

#include <map>
#include <memory>
#include <mutex>

#include "base/text/url.h"
#include "viewer/activity_tracks.h"
#include "viewer/first_state.h"
#include "viewer/object_answers.h"
#include "viewer/overview.h"
#include "viewer/space_answers.h"
#include "viewer/stack_answers.h"

namespace tracelode::viewer {
namespace {

// The times that are selected in any selected process, with gaps too thin to see filled.
void WriteWindows(const Trace& trace, const Query& query, JsonWriter& json) {
  constexpr TimeNs kMostWindows = 2000;
  const Selection selection(trace, query.Request(trace));
  std::vector<TimeRange> all;
  for (const ProcessIndex process : trace.processes.indexes()) {
    if (!selection.Includes(process)) continue;
    for (const TimeRange& part : selection.WindowsOf(process).PartsOf(trace.Extent()))
      all.push_back(part);
  }
  const TimeWindows merged(std::move(all));
  const TimeNs thinnest = std::ssize(merged.ranges()) <= kMostWindows
                              ? 0
                              : (merged.extent().end - merged.extent().begin) / kMostWindows;
  std::vector<TimeRange> windows;
  for (const TimeRange& window : merged.ranges()) {
    if (windows.empty() || window.begin - windows.back().end >= thinnest) windows.push_back(window);
    windows.back().end = window.end;
  }
  json.Objects("windows", windows, [&](const TimeRange& window) {
    json.Field("from", window.begin);
    json.Field("to", window.end);
  });
}

class TraceAnswers {
 public:
  TraceAnswers(const Trace& trace, const LabelRules& rules, const CodeLocations& locations)
      : trace_(trace),
        activity_(trace),
        markers_(trace),
        memory_(trace),
        spaces_(trace),
        objects_(trace),
        stacks_(trace, rules, locations) {}

  bool Answer(std::string_view question, const Query& query, JsonWriter& json) {
    if (question == "overview") {
      WriteOverview(trace_, markers_, memory_, json);
    } else if (question == "timeline") {
      const Buckets buckets(query, trace_);
      buckets.WriteTime(json);
      activity_.Write(query, buckets, json);
      markers_.WriteTracks(query, buckets, json);
      memory_.WriteTracks(query, buckets, json);
    } else if (question == "changes") {
      memory_.WriteChanges(query, json);
    } else if (question == "windows") {
      WriteWindows(trace_, query, json);
    } else if (question == "rise") {
      memory_.WriteSteepestRise(query, json);
    } else if (question == "markers") {
      markers_.WriteList(query, json);
    } else if (question == "space") {
      const std::lock_guard lock(spaces_mutex_);
      spaces_.Write(query, json);
    } else if (question == "objects") {
      const std::lock_guard lock(objects_mutex_);
      objects_.Write(query, json);
    } else {
      return AnswerAboutStacks(question, query, json);
    }
    return true;
  }

 private:
  bool AnswerAboutStacks(std::string_view question, const Query& query, JsonWriter& json) {
    static const std::map<std::string_view, void (StackAnswers::*)(const Query&, JsonWriter&)>
        kAnswers = {{"tree", &StackAnswers::WriteTree},
                    {"functions", &StackAnswers::WriteFunctionList},
                    {"scripts", &StackAnswers::WriteScripts},
                    {"digest", &StackAnswers::WriteDigest},
                    {"chart", &StackAnswers::WriteChart},
                    {"call", &StackAnswers::WriteCall},
                    {"function", &StackAnswers::WriteFunction},
                    {"code", &StackAnswers::WriteCode},
                    {"history", &StackAnswers::WriteFunctionHistory},
                    {"stack", &StackAnswers::WriteStack}};
    const auto answer = kAnswers.find(question);
    if (answer == kAnswers.end()) return false;
    const std::lock_guard lock(stacks_mutex_);
    (stacks_.*answer->second)(query, json);
    return true;
  }

  const Trace& trace_;
  const ActivityTracks activity_;
  const MarkerAnswers markers_;
  const MemoryAnswers memory_;
  std::mutex spaces_mutex_;
  SpaceAnswers spaces_;
  std::mutex objects_mutex_;
  ObjectAnswers objects_;
  std::mutex stacks_mutex_;
  StackAnswers stacks_;
};

}  // namespace

PageServer::Answerer AnswersAbout(const Trace& trace, const LabelRules& rules,
                                  const CodeLocations& locations) {
  return std::bind_front(&TraceAnswers::Answer,
                         std::make_shared<TraceAnswers>(trace, rules, locations));
}

PageServer ServeTrace(const Trace& trace, const Selection& selection, const Metric* metric,
                      const LabelRules& rules, const CodeLocations& locations, uint16_t port) {
  return {FirstState(trace, selection, metric), AnswersAbout(trace, rules, locations), port};
}

}  // namespace tracelode::viewer
