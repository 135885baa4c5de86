#include "formats/v8/call_tree.h"

#include <algorithm>
#include <utility>

#include "trace/code/jit_frames.h"

namespace tracelode::v8 {
namespace {

using json::Scalar;

constexpr ProblemKind kUnknownNodes = {
    "malformed_records", "Samples that refer to a node that is not in the profile's tree",
    "They show as [truncated]."};

}  // namespace

void FollowNode(json::Pattern& pattern, const std::function<ProfileNode&()>& current) {
  pattern["id"].on_value = [=](const Scalar& id) { current().id = id.whole_number.value_or(0); };
  const auto call = [=]() -> OwnedCallFrame& { return current().call; };
  FollowCallFrame(pattern["callFrame"], call);
  pattern["hitCount"].on_value = [=](const Scalar& count) {
    current().hit_count = count.whole_number.value_or(0);
  };
  pattern["children"].Elements().on_value = [=](const Scalar& id) {
    current().children.push_back(id.whole_number.value_or(0));
  };
  pattern["parent"].on_value = [=](const Scalar& id) { current().parent = id.whole_number; };
  json::Pattern& count = pattern["positionTicks"].Elements();
  count.on_value = [=](const Scalar& /*start*/) { current().counts.emplace_back(); };
  count["line"].on_value = [=](const Scalar& line) {
    current().counts.back().line = static_cast<uint32_t>(line.whole_number.value_or(0));
  };
  count["ticks"].on_value = [=](const Scalar& ticks) {
    current().counts.back().ticks = static_cast<uint32_t>(ticks.whole_number.value_or(0));
  };
  // The old form has these in the node itself.
  FollowCallFrame(pattern, call);
}

void CallTree::Add(const ProfileNode& added) {
  const uint32_t position = PositionOf(added.id);
  for (const uint64_t child : added.children) {
    const uint32_t child_position = PositionOf(child);
    nodes_[child_position].parent = position;
  }
  const uint32_t parent = added.parent ? PositionOf(*added.parent) : nodes_[position].parent;
  const std::string& function = added.call.function;
  const JitName name = NameOf(added.call.View());
  // A builtin's ticks are at its caller's lines.
  const bool has_lines = name.kind == CodeKind::kJavaScript && name.line != 0;
  nodes_[position] = {.frame = InternJitFrame(name, trace_),
                      .parent = parent,
                      .ticks = has_lines ? line_ticks_.Add(added.counts) : LineTicks::Cursor(),
                      .has_lines = has_lines,
                      .is_root = function == "(root)",
                      .is_idle = function == "(idle)"};
}

std::optional<StackIndex> CallTree::NextStackOf(uint64_t leaf, uint32_t line) {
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
  Node& own = nodes_[position->second];
  const StackIndex at_line = line != 0 && own.has_lines
                                 ? AtLine(stack, line, trace_)
                                 : line_ticks_.Next(own.ticks, stack, trace_);
  return at_line == stack || IsOwnLine(trace_.stacks.last(at_line)) ? at_line : stack;
}

CallTree::Callees CallTree::FindCallees() const {
  constexpr int kDeepestInlining = 4;
  Callees callees;
  for (const Node& callee : nodes_) {
    uint32_t caller = callee.has_lines ? callee.parent : kNoParent;
    for (int depth = 0; depth < kDeepestInlining && caller != kNoParent; ++depth) {
      if (nodes_[caller].has_lines)
        callees[trace_.frames[nodes_[caller].frame].jit_function()].insert(
            trace_.frames[callee.frame].jit_function());
      caller = nodes_[caller].parent;
    }
  }
  return callees;
}

// Inside an inlined call, V8 may give the caller the callee's line, which can be of another file.
// So a line counts only if no callee in another file would explain it as well.
bool CallTree::IsOwnLine(FrameIndex frame) {
  constexpr int64_t kShortFunction = 10;
  std::optional<bool>& is_own = is_own_line_.GrowTo(frame);
  if (is_own) return *is_own;
  if (!callees_) callees_ = FindCallees();
  const int64_t line = trace_.frames[frame].jit_line();
  const JitFunctionIndex function = trace_.frames[frame].jit_function();
  const JitFunction& own = trace_.jit_functions[function];
  int64_t here = line >= own.line ? line - own.line : INT64_MAX;
  int64_t elsewhere = INT64_MAX;
  for (const JitFunctionIndex index : (*callees_)[function]) {
    const JitFunction& callee = trace_.jit_functions[index];
    int64_t& distance = callee.url == own.url ? here : elsewhere;
    if (line >= callee.line) distance = std::min(distance, line - callee.line);
  }
  return is_own.emplace(elsewhere > kShortFunction && here < elsewhere);
}

uint32_t CallTree::PositionOf(uint64_t id) {
  const auto [entry, is_new] = positions_.try_emplace(id, static_cast<uint32_t>(nodes_.size()));
  if (is_new) nodes_.emplace_back();
  return entry->second;
}

TimeRange AddSamples(ProfileSamples samples, CallTree& tree, ThreadIndex thread,
                     std::string_view file_name, Trace& trace) {
  const TimeRange edges = samples.edges;
  samples.deltas.resize(samples.node_ids.size());
  SampleTable own;
  own.Reserve(samples.node_ids.size());
  TimeNs time = edges.begin;
  uint64_t unknown_nodes = 0;
  for (size_t i = 0; i < samples.node_ids.size(); ++i) {
    time = TimeSince(0, time + samples.deltas[i]);
    const uint64_t id = samples.node_ids[i];
    const std::optional<StackIndex> stack =
        tree.NextStackOf(id, i < samples.lines.size() ? samples.lines[i] : 0);
    unknown_nodes += stack ? 0 : 1;
    own.Add({.time = time,
             .thread = thread,
             .stack = stack ? *stack : trace.TruncatedStack(),
             .flags = {.is_idle = stack && tree.IsIdle(id), .has_stack = true}});
  }
  samples = {};
  trace.problems.Add(kUnknownNodes, unknown_nodes, file_name);
  // V8 merges two queues of samples, so a delta can be negative.
  own.SortByTime();
  TimeNs end = std::max(edges.end, time);
  // Without an end after it, the last sample is taken to be as long as the others.
  if (own.size() > 1 && end <= own.time.back()) {
    end = own.time.back() + (own.time.back() - own.time.front()) / (std::ssize(own.time) - 1);
  }
  if (own.size() == 1) end = std::max(end, own.time.back());
  for (size_t row = 0; row < own.size(); ++row)
    own.period_ns[row] = (row + 1 < own.size() ? own.time[row + 1] : end) - own.time[row];
  if (trace.samples.size() == 0) std::swap(trace.samples, own);
  for (size_t row = 0; row < own.size(); ++row) trace.samples.Add(own[row]);
  return {edges.begin, end};
}

}  // namespace tracelode::v8
