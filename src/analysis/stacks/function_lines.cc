#include "analysis/stacks/function_lines.h"

#include <algorithm>
#include <utility>

namespace tracelode {
namespace {

// The calls of one function at each frame, innermost first. Most frames have none.
class CallsOfFrames {
 public:
  CallsOfFrames(const Trace& trace, const Functions& functions, FunctionIndex function)
      : functions_(functions), function_(function), has_none_(trace.frames.size()) {}

  std::span<const FunctionCall> At(FrameIndex frame) {
    if (has_none_[frame]) return {};
    if (const auto known = calls_.find(frame); known != calls_.end()) return known->second;
    std::vector<FunctionCall> calls;
    for (const FrameLevel& level : functions_.LevelsAt(frame)) {
      if (level.function != function_) continue;
      calls.push_back({frame, level.line == 0 ? StringIndex() : level.file, level.line});
    }
    has_none_[frame] = calls.empty();
    if (calls.empty()) return {};
    return calls_[frame] = std::move(calls);
  }

 private:
  const Functions& functions_;
  FunctionIndex function_;
  Table<FrameIndex, bool> has_none_;
  HashMap<FrameIndex, std::vector<FunctionCall>> calls_;
};

}  // namespace

void ForEachPathThrough(
    const Trace& trace, const Functions& functions, std::span<const WeightedPath> paths,
    FunctionIndex function,
    const std::function<void(const WeightedPath&, std::span<const FunctionCall>)>& visit) {
  CallsOfFrames calls_of_frames(trace, functions, function);
  std::vector<FunctionCall> calls;
  for (const WeightedPath& path : paths) {
    // The path may have lost the stack's outer calls to a focus.
    const auto count = std::count(path.functions.begin(), path.functions.end(), function);
    if (count == 0) continue;
    calls.clear();
    for (StackIndex node = path.stack; node.valid() && std::ssize(calls) < count;
         node = trace.stacks.parent(node)) {
      const std::span<const FunctionCall> here = calls_of_frames.At(trace.stacks.last(node));
      calls.insert(calls.end(), here.begin(), here.end());
    }
    visit(path, calls);
  }
}

FunctionLines WeighLines(const Trace& trace, const Functions& functions,
                         std::span<const WeightedPath> paths, FunctionIndex function) {
  using LineKey = std::pair<StringIndex, uint32_t>;
  FunctionLines result;
  std::map<LineKey, LineWeight> by_line;
  std::vector<LineKey> passed;
  const auto weigh = [&](const WeightedPath& path, std::span<const FunctionCall> calls) {
    const bool is_self = path.functions.back() == function;
    result.total += path.weight;
    if (is_self) result.self += path.weight;

    passed.clear();
    for (const FunctionCall& call : calls) {
      const LineKey line(call.file, call.line);
      if (std::find(passed.begin(), passed.end(), line) == passed.end()) passed.push_back(line);
    }
    for (const LineKey& line : passed) by_line[line].total += path.weight.value;
    if (is_self && !passed.empty()) by_line[passed.front()].self += path.weight.value;
    // That of its innermost call, so that the tiers add up.
    const Tier tier = calls.empty() ? Tier::kUnknown : trace.frames[calls.front().frame].tier();
    result.total_by_tier[tier] += path.weight.value;
  };
  ForEachPathThrough(trace, functions, paths, function, weigh);

  if (result.total_by_tier.size() == 1) result.total_by_tier.erase(Tier::kUnknown);
  if (by_line.size() == 1 && by_line.begin()->first.second == 0) return result;
  for (const auto& [key, weight] : by_line) {
    result.lines.push_back({key.first, key.second, weight.self, weight.total});
  }
  return result;
}

}  // namespace tracelode
