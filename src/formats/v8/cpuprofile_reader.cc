#include "formats/v8/cpuprofile_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/json_value.h"
#include "base/text.h"
#include "base/units.h"
#include "formats/v8/call_frame.h"
#include "trace/jit_frames.h"

namespace tracelode::v8 {
namespace {

using json::Member;

constexpr ProblemKind kUnknownNodes = {
    "malformed_records", "Samples that refer to a node that is not in the profile's tree",
    "They show as [truncated]."};

class CallTree {
 public:
  CallTree(const json::Value& nodes, Trace& trace) : trace_(trace) {
    for (const json::Value& node : json::Elements(nodes)) {
      const uint64_t id = json::WholeNumberOf(Member(node, "id")).value_or(0);
      nodes_[id].frame = &Member(node, "callFrame");
      if (const auto parent = json::WholeNumberOf(Member(node, "parent")))
        nodes_[id].parent = parent;
      for (const json::Value& child : json::Elements(Member(node, "children"))) {
        nodes_[json::WholeNumberOf(child).value_or(0)].parent = id;
      }
    }
  }

  // Nothing if the node is missing, or its ancestors form a circle.
  std::optional<StackIndex> StackOf(uint64_t leaf) {
    std::vector<Node*> unmapped;
    StackIndex stack;
    for (std::optional<uint64_t> id = leaf; id;) {
      const auto found = nodes_.find(*id);
      if (found == nodes_.end() || found->second.frame == nullptr) return std::nullopt;
      Node& node = found->second;
      // The root stands for no function.
      if (!node.parent && !unmapped.empty() && NameOfCallFrame(*node.frame).function == "(root)")
        break;
      stack = node.stack;
      if (stack.valid()) break;
      if (std::exchange(node.is_visited, true)) return std::nullopt;
      unmapped.push_back(&node);
      id = node.parent;
    }
    for (auto node = unmapped.rbegin(); node != unmapped.rend(); ++node) {
      stack = trace_.stacks.Extend(stack, InternJitFrame(NameOfCallFrame(*(*node)->frame), trace_));
      (*node)->stack = stack;
    }
    return stack;
  }

  bool IsIdle(uint64_t id) const {
    return json::TextOf(Member(*nodes_.at(id).frame, "functionName")) == "(idle)";
  }

 private:
  struct Node {
    const json::Value* frame = nullptr;
    std::optional<uint64_t> parent;
    StackIndex stack;
    bool is_visited = false;
  };

  Trace& trace_;
  std::map<uint64_t, Node> nodes_;
};

ThreadIndex AddThreadOf(const Input& file, Trace& trace) {
  const StringIndex thread_name = trace.strings.Intern(NarrowToUtf8(AsBytes(FileNameOf(file))));
  const OsId pid = ParseNodeFileName(FileNameOf(file), "CPU").pid;
  ProcessIndex process;
  for (const ProcessIndex known : trace.processes.indexes()) {
    if (trace.processes[known].pid == pid) process = known;
  }
  if (!process.valid()) {
    process = trace.processes.Add(
        {.pid = pid, .name = trace.strings.Intern(pid == kUnknownOsId ? "v8" : "node")});
  }
  return trace.threads.Add({.process = process, .name = thread_name});
}

// Adds the samples with the readings of V8's clock as their times, and returns those of the edges.
TimeRange AddProfile(const Input& file, Trace& trace) {
  constexpr double kMicrosecond = 1000;
  const json::Value profile = json::ParseFile(file);
  const json::Value::array_t& samples = json::Elements(Member(profile, "samples"));
  const json::Value& deltas = Member(profile, "timeDeltas");
  if (!Member(profile, "nodes").is_array() || !deltas.is_array()) {
    throw Error(
        fmt::format("{} is JSON, but not a .cpuprofile with nodes and timeDeltas", file.name));
  }

  CallTree tree(Member(profile, "nodes"), trace);
  const ThreadIndex thread = AddThreadOf(file, trace);
  const TimeRange edges = {json::ScaledNumberOf(Member(profile, "startTime"), kMicrosecond),
                           json::ScaledNumberOf(Member(profile, "endTime"), kMicrosecond)};
  SampleTable own;
  TimeNs time = edges.begin;
  for (size_t i = 0; i < samples.size(); ++i) {
    time = TimeSince(0, time + json::ScaledNumberOf(json::Element(deltas, i), kMicrosecond));
    const uint64_t id = json::WholeNumberOf(samples[i]).value_or(0);
    const std::optional<StackIndex> stack = tree.StackOf(id);
    trace.problems.Add(kUnknownNodes, stack ? 0 : 1, file.name);
    own.Add({.time = time,
             .thread = thread,
             .stack = stack ? *stack : trace.TruncatedStack(),
             .flags = {.is_idle = stack && tree.IsIdle(id), .has_stack = true}});
  }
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
    trace.samples.Add(own[row]);
  }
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
