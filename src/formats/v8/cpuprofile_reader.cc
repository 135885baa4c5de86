#include "formats/v8/cpuprofile_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/error.h"
#include "base/text/utf8.h"
#include "formats/v8/call_frame.h"
#include "formats/v8/call_tree.h"
#include "trace/trackers/process_tracker.h"

namespace tracelode::v8 {
namespace {

using json::Scalar;

// Reads both forms. Today's has a list of nodes. The old one has a tree under "head", counts lines
// from 1, and has seconds for its edges and timestamps for its samples.
class ProfileParser {
 public:
  explicit ProfileParser(CallTree& tree) : tree_(tree) {}

  ProfileSamples Parse(const Input& file) {
    json::Pattern document;
    FollowNodes(document);
    FollowSamples(document);
    json::ReadStream(file, document);
    if (!is_old_form_ && (!has_nodes_ || !has_deltas_)) {
      throw Error(
          fmt::format("{} is JSON, but not a .cpuprofile with nodes and timeDeltas", file.name));
    }
    const double unit = is_old_form_ ? kSecond : kMicrosecond;
    samples_.edges = {start_.Scaled(unit), end_.Scaled(unit)};
    if (is_old_form_) ConvertTimestamps();
    return std::move(samples_);
  }

  // By node. The oldest profiles have nothing else.
  const std::vector<std::pair<uint64_t, uint64_t>>& hit_counts() const { return hit_counts_; }

 private:
  static constexpr double kMicrosecond = 1000;

  void FollowNodes(json::Pattern& document) {
    const auto current = [this]() -> ProfileNode& { return open_.back(); };
    const auto begin_node = [this](const Scalar& value) {
      if (value.is_object) open_.emplace_back();
    };
    json::Pattern& node = document["nodes"].Elements();
    FollowNode(node, current);
    node.on_value = begin_node;
    node.on_object_end = [this] {
      tree_.Add(open_.back());
      open_.pop_back();
    };
    document["nodes"].on_array_end = [this] { has_nodes_ = true; };

    json::Pattern& head = document["head"];
    FollowNode(head, current);
    head["children"].SetElements(head);
    head.on_value = begin_node;
    head.on_object_end = [this] { EndOldNode(); };
  }

  void EndOldNode() {
    is_old_form_ = true;
    ProfileNode node = std::move(open_.back());
    open_.pop_back();
    if (node.id == 0) node.id = UINT64_MAX - hit_counts_.size();
    for (std::optional<uint64_t>* position : {&node.call.line, &node.call.column}) {
      const uint64_t from_one = position->value_or(0);
      *position = from_one == 0 ? std::nullopt : std::optional(from_one - 1);
    }
    if (!open_.empty()) open_.back().children.push_back(node.id);
    hit_counts_.emplace_back(node.id, node.hit_count);
    tree_.Add(node);
  }

  void FollowSamples(json::Pattern& document) {
    document["startTime"].on_value = [this](const Scalar& time) { start_.number = time.number; };
    document["endTime"].on_value = [this](const Scalar& time) { end_.number = time.number; };
    document["samples"].Elements().on_value = [this](const Scalar& id) {
      samples_.node_ids.push_back(id.whole_number.value_or(UINT64_MAX));
    };
    document["timeDeltas"].on_array_end = [this] { has_deltas_ = true; };
    for (const char* key : {"timeDeltas", "timestamps"}) {
      document[key].Elements().on_value = [this](const Scalar& time) {
        samples_.deltas.push_back(time.Scaled(kMicrosecond));
      };
    }
  }

  void ConvertTimestamps() {
    Column<TimeNs>& times = samples_.deltas;
    const size_t count = samples_.node_ids.size();
    if (times.empty()) {
      const TimeNs length = std::max<TimeNs>(samples_.edges.end - samples_.edges.begin, 0);
      times.assign(count, length / std::max<TimeNs>(std::ssize(samples_.node_ids), 1));
      if (count > 0) times.front() = 0;
      return;
    }
    // The edges may be whole seconds. One timestamp too many is the last sample's end.
    samples_.edges = {times.front(), times.back()};
    std::adjacent_difference(times.begin(), times.end(), times.begin());
    times.front() = 0;
  }

  CallTree& tree_;
  std::vector<ProfileNode> open_;
  std::vector<std::pair<uint64_t, uint64_t>> hit_counts_;
  ProfileSamples samples_;
  Scalar start_;
  Scalar end_;
  bool has_nodes_ = false;
  bool has_deltas_ = false;
  bool is_old_form_ = false;
};

ThreadIndex AddThreadOf(const Input& file, Trace& trace) {
  const StringIndex thread_name = trace.strings.Intern(NarrowToUtf8(AsBytes(FileNameOf(file))));
  const OsId pid = ParseNodeFileName(FileNameOf(file), "CPU").pid;
  const ProcessIndex process = ProcessTracker(trace).ObserveProcess(
      Observation::kPresent, 0, {.pid = pid, .name = pid == kUnknownOsId ? "v8" : "node"});
  return trace.threads.Add({.process = process, .name = thread_name});
}

// Adds the samples with V8's timestamps as their times, and returns those of the profile's edges.
TimeRange AddProfile(const Input& file, Trace& trace) {
  CallTree tree(trace);
  ProfileParser parser(tree);
  ProfileSamples samples = parser.Parse(file);
  const ThreadIndex thread = AddThreadOf(file, trace);
  for (const auto& [node, count] : parser.hit_counts()) {
    if (count == 0 || !samples.node_ids.empty() || tree.IsIdle(node)) continue;
    const StackEventType type = {
        .name = trace.strings.Intern("samples"), .unit = Unit::kSamples, .is_untimed = true};
    trace.stack_events.push_back(
        {.type = trace.stack_event_types.Intern(type),
         .thread = thread,
         .stack = tree.NextStackOf(node).value_or(StackIndex()),
         .value = static_cast<int64_t>(std::min<uint64_t>(count, INT32_MAX))});
  }
  return AddSamples(std::move(samples), tree, thread, file.name, trace);
}

}  // namespace

void ReadCpuProfiles(const std::vector<Input>& files, Trace& trace) {
  TimeRange edges = kNever;
  for (const Input& file : files) {
    edges.Widen(AddProfile(file, trace));
    trace.recording.files.push_back({file.name, file.source->size()});
  }
  for (TimeNs& time : trace.samples.time) time -= edges.begin;
  trace.samples.SortByTime();
  trace.recording.format = "cpuprofile";
  trace.recording.clock_origin = edges.begin;
  trace.recording.duration = std::max<TimeNs>(edges.end - edges.begin, 0);
  trace.recording.records = trace.samples.size();
}

}  // namespace tracelode::v8
