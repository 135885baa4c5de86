#include "analysis/stacks/function_lines.h"

#include <algorithm>
#include <utility>

namespace tracelode {
namespace {

using LineKey = std::pair<StringIndex, uint32_t>;

// The lines of one function at each frame, innermost first. Most frames have none.
class LinesOfFrames {
 public:
  LinesOfFrames(const Trace& trace, const Functions& functions, FunctionIndex function)
      : functions_(functions), function_(function), has_none_(trace.frames.size()) {}

  std::span<const LineKey> At(FrameIndex frame) {
    if (has_none_[frame]) return {};
    if (const auto known = lines_.find(frame); known != lines_.end()) return known->second;
    std::vector<LineKey> lines;
    for (const FrameLevel& level : functions_.LevelsAt(frame)) {
      if (level.function != function_) continue;
      lines.emplace_back(level.line == 0 ? StringIndex() : level.file, level.line);
    }
    has_none_[frame] = lines.empty();
    if (lines.empty()) return {};
    return lines_[frame] = std::move(lines);
  }

 private:
  const Functions& functions_;
  FunctionIndex function_;
  Table<FrameIndex, bool> has_none_;
  HashMap<FrameIndex, std::vector<LineKey>> lines_;
};

}  // namespace

FunctionLines WeighLines(const Trace& trace, const Functions& functions,
                         std::span<const WeightedPath> paths, FunctionIndex function) {
  FunctionLines result;
  LinesOfFrames lines_of_frames(trace, functions, function);
  std::map<LineKey, LineWeight> by_line;
  std::vector<LineKey> passed;
  for (const WeightedPath& path : paths) {
    // The path may have lost the stack's outer calls to a focus.
    auto calls = std::count(path.functions.begin(), path.functions.end(), function);
    if (calls == 0) continue;
    const bool is_self = path.functions.back() == function;
    result.total += path.weight;
    if (is_self) result.self += path.weight;

    passed.clear();
    Tier tier = Tier::kUnknown;  // Of its innermost call, so that the tiers add up.
    for (StackIndex node = path.stack; node.valid() && calls > 0;
         node = trace.stacks.parent(node)) {
      const FrameIndex frame = trace.stacks.last(node);
      for (const LineKey& line : lines_of_frames.At(frame)) {
        --calls;
        if (passed.empty()) tier = trace.frames[frame].tier();
        if (std::find(passed.begin(), passed.end(), line) == passed.end()) passed.push_back(line);
      }
    }
    for (const LineKey& line : passed) by_line[line].total += path.weight.value;
    if (is_self && !passed.empty()) by_line[passed.front()].self += path.weight.value;
    result.total_by_tier[tier] += path.weight.value;
  }

  if (result.total_by_tier.size() == 1) result.total_by_tier.erase(Tier::kUnknown);
  if (by_line.size() == 1 && by_line.begin()->first.second == 0) return result;
  for (const auto& [key, weight] : by_line) {
    result.lines.push_back({key.first, key.second, weight.self, weight.total});
  }
  return result;
}

}  // namespace tracelode
