#include "labels/slice_labels.h"

#include <algorithm>
#include <map>
#include <optional>

#include "analysis/stacks/stack_paths.h"
#include "base/containers/map_chain.h"
#include "labels/engine_labels.h"
#include "labels/label_file.h"
#include "labels/label_frames.h"
#include "labels/labeller.h"
#include "trace/engines/event_names.h"
#include "trace/engines/process_roles.h"
#include "trace/engines/slices.h"
#include "trace/model/table_passes.h"

namespace tracelode {
namespace {

// Calls `change` with the thread, the time and the stack of each event that has one, and with
// whether it is a wait.
template <typename Change>
void ChangeStacks(Trace& trace, const Change& change) {
  schema::ForEachTable([&]<typename Description>(Description /*table*/) {
    if constexpr (Description::kInfo.rows == schema::Rows::kCpuEvents) {
      schema::ChangeRows<Description>(trace, [&](auto& row) {
        if (!row.stack.valid()) return;
        change(row.thread, schema::TimeOf<Description>(row).begin, row.stack,
               std::is_same_v<Description, schema::Waits>);
      });
    }
  });
}

// Release builds of Firefox name no generated code, but in a thread that runs scripts it is theirs.
void LabelGeckoGeneratedCode(Trace& trace) {
  Table<ThreadIndex, bool> runs_scripts(trace.threads.size());
  bool has_any = false;
  for (const Marker& marker : trace.markers.rows) {
    if (IsGeckoSlice(trace, marker)) runs_scripts[marker.thread] = has_any = true;
  }
  if (!has_any) return;
  // A worker's own script runs in no slice.
  for (const ThreadIndex thread : trace.threads.indexes()) {
    if (trace.strings[trace.threads[thread].name] == "DOM Worker") runs_scripts[thread] = true;
  }

  const FrameIndex label = InternLabelFrame(kScriptLabel, trace);
  const auto is_generated = [&](FrameIndex frame) {
    return frame == label || trace.frames[frame].type() == Frame::Type::kAddress;
  };
  const auto extend = [&](StackIndex node, StackIndex parent) {
    const FrameIndex frame = trace.stacks.last(node);
    if (frame != label && is_generated(frame) &&
        !(parent.valid() && is_generated(trace.stacks.last(parent))))
      parent = trace.stacks.Extend(parent, label);
    return trace.stacks.Extend(parent, frame);
  };
  Table<StackIndex, StackIndex> labelled;
  ChangeStacks(trace, [&](ThreadIndex thread, TimeNs /*time*/, StackIndex& stack, bool /*waits*/) {
    if (!runs_scripts[thread]) return;
    stack = MapChain(
        stack, labelled, [&](StackIndex node) { return trace.stacks.parent(node); }, extend);
  });
}

// Those that go by a frame's own name or kind.
LabelRules RulesForFrames() {
  LabelRules rules = DefaultLabelRules();
  std::erase_if(rules, [](const LabelRule& rule) { return !rule.under.empty(); });
  return rules;
}

class SliceLabelInserter {
 public:
  explicit SliceLabelInserter(Trace& trace)
      : trace_(trace), slices_(trace), functions_(trace), labeller_(trace, functions_, rules_) {}

  void Run() {
    Table<ThreadIndex, std::string_view> of_thread;
    for (const ThreadIndex thread : trace_.threads.indexes())
      of_thread.Add(LabelOfThread(trace_, thread));
    ChangeStacks(trace_, [&](ThreadIndex thread, TimeNs time, StackIndex& stack, bool is_wait) {
      const SliceCategory category = slices_.CategoryAt(thread, time);
      if (IsLabel(category)) {
        stack = WithLabel(stack, NameOf(category), /*is_at_root=*/false);
        return;
      }
      // These two say less than any rule. An idle thread is not doing its job.
      const std::string_view label = category == SliceCategory::kScript ? NameOf(category)
                                     : is_wait                          ? std::string_view()
                                                                        : of_thread[thread];
      if (!label.empty() && labeller_.LabelInEffect(stack).empty())
        stack = WithLabel(stack, label, /*is_at_root=*/true);
    });
    GiveCallersToInferredSamples();
  }

 private:
  // No script runs inside a layout, a style recalculation or a collection, so all samples of one
  // such slice have the same callers. Those of its page faults have no stack, and get another's.
  void GiveCallersToInferredSamples() {
    SampleTable& samples = trace_.samples;
    const auto lacks_stack = [&](size_t row) {
      return samples.flags[row].is_inferred && !samples.flags[row].has_stack;
    };
    const auto scriptless_slice_of = [&](size_t row) -> const Marker* {
      const Marker* slice = slices_.InnermostAt(samples.thread[row], samples.time[row]);
      const bool fits =
          slice != nullptr && samples.stack[row].valid() &&
          (slice->category == SliceCategory::kLayout || slice->category == SliceCategory::kStyle ||
           slice->category == SliceCategory::kGc);
      return fits ? slice : nullptr;
    };
    std::map<const Marker*, StackIndex> label_nodes;
    for (size_t row = 0; row < samples.size(); ++row) {
      const Marker* slice = lacks_stack(row) ? nullptr : scriptless_slice_of(row);
      if (slice != nullptr && !label_nodes[slice].valid())
        label_nodes[slice] = LabelUnderScript(samples.stack[row], slice->category);
    }
    for (size_t row = 0; row < samples.size(); ++row) {
      const Marker* slice = lacks_stack(row) ? scriptless_slice_of(row) : nullptr;
      if (slice == nullptr || !label_nodes[slice].valid()) continue;
      samples.stack[row] =
          trace_.stacks.Extend(label_nodes[slice], trace_.stacks.last(samples.stack[row]));
    }
  }

  // The stack up to the category's label, if it has that and no script beyond it.
  StackIndex LabelUnderScript(StackIndex stack, SliceCategory category) {
    const FrameIndex label = InternLabelFrame(NameOf(category), trace_);
    for (; stack.valid(); stack = trace_.stacks.parent(stack)) {
      const FrameIndex frame = trace_.stacks.last(stack);
      if (frame == label) return stack;
      if (IsScript(trace_.KindOf(trace_.frames[frame]))) break;
    }
    return {};
  }

  StackIndex WithLabel(StackIndex stack, std::string_view label, bool is_at_root) {
    auto [known, is_new] = labelled_.try_emplace({stack, label, is_at_root});
    if (!is_new) return known->second;

    // The label goes where a rule has it begin. Otherwise it goes under all labels and scripts.
    const FrameIndex label_frame = InternLabelFrame(label, trace_);
    std::vector<FrameIndex> walked;
    std::optional<std::pair<StackIndex, size_t>> place;  // Its caller, and the frames under it.
    for (StackIndex node = stack; node.valid(); node = trace_.stacks.parent(node)) {
      const FrameIndex frame = trace_.stacks.last(node);
      const StackIndex parent = trace_.stacks.parent(node);
      if (frame == label_frame) return known.value() = stack;
      const Frame& code = trace_.frames[frame];
      const bool is_script = IsScript(trace_.KindOf(code)) || code.type() == Frame::Type::kAddress;
      if (code.type() == Frame::Type::kTruncated || (is_script && !is_at_root)) {
        if (!place) place = {node, walked.size()};
        break;
      }
      walked.push_back(frame);
      const std::string_view own = labeller_.LabelInEffect(node);
      if (own == labeller_.LabelInEffect(parent)) continue;
      if (own == label) {
        place = {parent, walked.size()};
        break;
      }
      if (!place) place = {node, walked.size() - 1};
    }
    auto [caller, count] = place.value_or(std::pair(StackIndex(), walked.size()));
    StackIndex result = trace_.stacks.Extend(caller, label_frame);
    for (; count > 0; --count) result = trace_.stacks.Extend(result, walked[count - 1]);
    return known.value() = result;
  }

  Trace& trace_;
  const Slices slices_;
  const LabelRules rules_ = RulesForFrames();
  // These two see only the frames and nodes that were there before.
  const Functions functions_;
  Labeller labeller_;
  HashMap<std::tuple<StackIndex, std::string_view, bool>, StackIndex> labelled_;
};

}  // namespace

void InsertSliceLabels(Trace& trace) {
  const auto is_slice = [](const Marker& marker) { return NestsOnThread(marker.category); };
  if (std::none_of(trace.markers.rows.begin(), trace.markers.rows.end(), is_slice) &&
      !HasBrowser(trace))
    return;
  LabelGeckoGeneratedCode(trace);
  SliceLabelInserter(trace).Run();
}

}  // namespace tracelode
