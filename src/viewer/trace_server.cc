#include "viewer/trace_server.h"

#include <fmt/core.h>

#include <map>
#include <memory>
#include <mutex>

#include "base/text/url.h"
#include "viewer/activity_tracks.h"
#include "viewer/object_answers.h"
#include "viewer/overview.h"
#include "viewer/space_answers.h"
#include "viewer/stack_answers.h"

namespace tracelode::viewer {
namespace {

std::string FirstState(const Trace& trace, const Selection& selection, const Metric* metric) {
  const std::vector<Metric> metrics = MetricsOf(trace);
  for (const Metric& other : metrics) {
    if (metric == nullptr && other.is_recorded(trace)) metric = &other;
  }
  std::string state = ParametersOf(trace, selection);
  if (metric != nullptr && metric->name != kCpuMetric.name) {
    state += fmt::format("{}metric={}", state.empty() ? "" : "&", PercentEncode(metric->name));
  }
  if (metric != nullptr && metric->data == MetricData::kHeapGraphs) state += "&tab=objects";
  return state.empty() ? "" : "#" + state;
}

class TraceAnswers {
 public:
  explicit TraceAnswers(const Trace& trace)
      : trace_(trace),
        activity_(trace),
        markers_(trace),
        memory_(trace),
        spaces_(trace),
        objects_(trace),
        stacks_(trace) {}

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
                    {"function", &StackAnswers::WriteFunction},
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

PageServer::Answerer AnswersAbout(const Trace& trace) {
  return std::bind_front(&TraceAnswers::Answer, std::make_shared<TraceAnswers>(trace));
}

PageServer ServeTrace(const Trace& trace, const Selection& selection, const Metric* metric,
                      uint16_t port) {
  return {FirstState(trace, selection, metric), AnswersAbout(trace), port};
}

}  // namespace tracelode::viewer
