#include "formats/v8/cpuprofile_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/containers/hash.h"
#include "base/error.h"
#include "base/json/json_stream.h"
#include "base/text/units.h"
#include "base/text/utf8.h"
#include "formats/v8/call_frame.h"
#include "formats/v8/line_ticks.h"
#include "trace/code/jit_frames.h"
#include "trace/trackers/process_tracker.h"

namespace tracelode::v8 {
namespace {

using json::Scalar;

constexpr ProblemKind kUnknownNodes = {
    "malformed_records", "Samples that refer to a node that is not in the profile's tree",
    "They show as [truncated]."};

// The profile's nodes. Those that a sample reaches become stacks of the trace.
class CallTree {
 public:
  // It must outlive the reading of `nodes`.
  CallTree(json::Pattern& nodes, Trace& trace) : trace_(trace) {
    json::Pattern& node = nodes.Elements();
    node["id"].on_value = [this](const Scalar& id) { read_.id = id.whole_number.value_or(0); };
    node["parent"].on_value = [this](const Scalar& id) { read_.parent = id.whole_number; };
    node["children"].Elements().on_value = [this](const Scalar& id) {
      read_.children.push_back(id.whole_number.value_or(0));
    };
    json::Pattern& frame = node["callFrame"];
    frame["functionName"].on_value = [this](const Scalar& name) { read_.function = name.text; };
    frame["url"].on_value = [this](const Scalar& url) { read_.url = url.text; };
    frame["lineNumber"].on_value = [this](const Scalar& line) { read_.line = line.whole_number; };
    frame["columnNumber"].on_value = [this](const Scalar& at) { read_.column = at.whole_number; };
    frame["scriptId"].on_value = [this](const Scalar& id) {
      read_.script_id = id.whole_number.value_or(ParseDecimal(id.text).value_or(0));
    };
    json::Pattern& count = node["positionTicks"].Elements();
    count["line"].on_value = [this](const Scalar& line) {
      read_count_.line = static_cast<uint32_t>(line.whole_number.value_or(0));
    };
    count["ticks"].on_value = [this](const Scalar& ticks) {
      read_count_.ticks = static_cast<uint32_t>(ticks.whole_number.value_or(0));
    };
    count.on_object_end = [this] { read_.counts.push_back(std::exchange(read_count_, {})); };
    node.on_object_end = [this] { AddReadNode(); };
  }

  // For the next sample of that node. Nothing if it is missing, or its ancestors form a circle.
  std::optional<StackIndex> NextStackOf(uint64_t leaf) {
    const auto position = positions_.find(leaf);
    if (position == positions_.end()) return std::nullopt;
    unmapped_.clear();
    StackIndex stack;
    for (uint32_t next = position->second; next != kNoParent && !stack.valid();) {
      Node& node = nodes_[next];
      if (!node.frame.valid()) return std::nullopt;
      // The root stands for no function.
      if (node.is_root && node.parent == kNoParent && !unmapped_.empty()) break;
      stack = node.stack;
      if (stack.valid()) break;
      if (std::exchange(node.is_visited, true)) return std::nullopt;
      unmapped_.push_back(&node);
      next = node.parent;
    }
    for (auto node = unmapped_.rbegin(); node != unmapped_.rend(); ++node)
      stack = (*node)->stack = trace_.stacks.Extend(stack, (*node)->frame);
    return line_ticks_.Next(nodes_[position->second].ticks, stack, trace_);
  }

  bool IsIdle(uint64_t id) const { return nodes_[positions_.at(id)].is_idle; }

 private:
  static constexpr uint32_t kNoParent = UINT32_MAX;

  struct Node {
    FrameIndex frame;  // None if only other nodes mention it.
    uint32_t parent = kNoParent;
    StackIndex stack;
    LineTicks::Cursor ticks;
    bool is_root = false;
    bool is_idle = false;
    bool is_visited = false;
  };

  // The members of the node that is being read, which can come in any order.
  struct ReadNode {
    uint64_t id = 0;
    std::optional<uint64_t> parent;
    std::vector<uint64_t> children;
    std::string function;
    std::string url;
    std::optional<uint64_t> line;
    std::optional<uint64_t> column;
    uint64_t script_id = 0;
    std::vector<LineTicks::Count> counts;
  };

  uint32_t PositionOf(uint64_t id) {
    const auto [entry, is_new] = positions_.try_emplace(id, static_cast<uint32_t>(nodes_.size()));
    if (is_new) nodes_.emplace_back();
    return entry->second;
  }

  void AddReadNode() {
    const ReadNode read = std::exchange(read_, {});
    const uint32_t position = PositionOf(read.id);
    for (const uint64_t child : read.children) {
      const uint32_t child_position = PositionOf(child);
      nodes_[child_position].parent = position;
    }
    const uint32_t parent = read.parent ? PositionOf(*read.parent) : nodes_[position].parent;
    const std::string function = NarrowToUtf8(AsBytes(read.function));
    const std::string url = NarrowToUtf8(AsBytes(read.url));
    const JitName name = NameOf(CallFrame{function, url, read.line, read.column, read.script_id});
    // A builtin's ticks are at its caller's lines.
    const bool has_lines = name.kind == CodeKind::kJavaScript && name.line != 0;
    nodes_[position] = {.frame = InternJitFrame(name, trace_),
                        .parent = parent,
                        .ticks = has_lines ? line_ticks_.Add(read.counts) : LineTicks::Cursor(),
                        .is_root = function == "(root)",
                        .is_idle = function == "(idle)"};
  }

  Trace& trace_;
  ReadNode read_;
  LineTicks::Count read_count_;
  LineTicks line_ticks_;
  HashMap<uint64_t, uint32_t> positions_;  // In nodes_, by id.
  std::vector<Node> nodes_;
  std::vector<Node*> unmapped_;  // Only for NextStackOf, which it spares an allocation.
};

// The profile's samples, as the file has them.
struct Timeline {
  TimeRange edges = {0, 0};
  Column<uint64_t> node_ids;
  Column<TimeNs> deltas;
};

Timeline ReadProfile(const Input& file, json::Pattern& document) {
  static constexpr double kMicrosecond = 1000;
  Timeline timeline;
  bool has_nodes = false;
  bool has_deltas = false;
  document["nodes"].on_array_end = [&] { has_nodes = true; };
  document["timeDeltas"].on_array_end = [&] { has_deltas = true; };
  document["startTime"].on_value = [&](const Scalar& time) {
    timeline.edges.begin = time.Scaled(kMicrosecond);
  };
  document["endTime"].on_value = [&](const Scalar& time) {
    timeline.edges.end = time.Scaled(kMicrosecond);
  };
  document["samples"].Elements().on_value = [&](const Scalar& id) {
    timeline.node_ids.push_back(id.whole_number.value_or(0));
  };
  document["timeDeltas"].Elements().on_value = [&](const Scalar& delta) {
    timeline.deltas.push_back(delta.Scaled(kMicrosecond));
  };
  json::ReadStream(file, document);
  if (!has_nodes || !has_deltas) {
    throw Error(
        fmt::format("{} is JSON, but not a .cpuprofile with nodes and timeDeltas", file.name));
  }
  timeline.deltas.resize(timeline.node_ids.size());
  return timeline;
}

ThreadIndex AddThreadOf(const Input& file, Trace& trace) {
  const StringIndex thread_name = trace.strings.Intern(NarrowToUtf8(AsBytes(FileNameOf(file))));
  const OsId pid = ParseNodeFileName(FileNameOf(file), "CPU").pid;
  const ProcessIndex process = ProcessTracker(trace).ObserveProcess(
      Observation::kPresent, 0, {.pid = pid, .name = pid == kUnknownOsId ? "v8" : "node"});
  return trace.threads.Add({.process = process, .name = thread_name});
}

// Adds the samples with V8's timestamps as their times, and returns those of the profile's edges.
TimeRange AddProfile(const Input& file, Trace& trace) {
  json::Pattern document;
  CallTree tree(document["nodes"], trace);
  Timeline timeline = ReadProfile(file, document);
  const TimeRange edges = timeline.edges;

  const ThreadIndex thread = AddThreadOf(file, trace);
  SampleTable own;
  own.Reserve(timeline.node_ids.size());
  TimeNs time = edges.begin;
  uint64_t unknown_nodes = 0;
  for (size_t i = 0; i < timeline.node_ids.size(); ++i) {
    time = TimeSince(0, time + timeline.deltas[i]);
    const uint64_t id = timeline.node_ids[i];
    const std::optional<StackIndex> stack = tree.NextStackOf(id);
    unknown_nodes += stack ? 0 : 1;
    own.Add({.time = time,
             .thread = thread,
             .stack = stack ? *stack : trace.TruncatedStack(),
             .flags = {.is_idle = stack && tree.IsIdle(id), .has_stack = true}});
  }
  timeline = {};
  trace.problems.Add(kUnknownNodes, unknown_nodes, file.name);
  // V8 merges two queues of samples, so a delta can be negative.
  own.SortByTime();
  TimeNs end = std::max(edges.end, time);
  // Without an end after it, the last sample is taken to be as long as the others.
  if (own.size() > 1 && end <= own.time.back()) {
    end = own.time.back() + (own.time.back() - own.time.front()) / (std::ssize(own.time) - 1);
  }
  if (own.size() == 1) end = std::max(end, own.time.back());
  for (size_t row = 0; row < own.size(); ++row) {
    // A sample lasts until the next.
    own.period_ns[row] = (row + 1 < own.size() ? own.time[row + 1] : end) - own.time[row];
  }
  if (trace.samples.size() == 0) std::swap(trace.samples, own);
  for (size_t row = 0; row < own.size(); ++row) trace.samples.Add(own[row]);
  return {edges.begin, end};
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
