#include "viewer/relevant_problems.h"

#include <algorithm>
#include <array>
#include <optional>

#include "base/text/glob.h"

namespace tracelode::viewer {
namespace {

// What a problem does to the stacks that it touches.
enum class Symptom { kNone, kCutStack, kNamelessAddress, kNamelessOffset };

struct Reach {
  std::string_view kinds;  // A glob. The first that matches counts.
  std::optional<MetricData> data;
  Symptom symptom = Symptom::kNone;
};

constexpr auto kReaches = std::to_array<Reach>({
    {"truncated_stacks", {}, Symptom::kCutStack},
    {"undefined_stack_keys", {}, Symptom::kCutStack},
    {"truncated_heap_stacks", MetricData::kHeaps, Symptom::kCutStack},
    {"vm_calls_without_stack", MetricData::kAddressSpaces, Symptom::kCutStack},
    {"waits_without_stack", MetricData::kWaits, Symptom::kCutStack},
    {"samples_without_stack", MetricData::kSamples, Symptom::kCutStack},
    {"kernel_only_stacks", MetricData::kSamples, Symptom::kCutStack},
    {"unnamed_heap_frames", MetricData::kHeaps, Symptom::kNamelessAddress},
    {"unnamed_*frames", {}, Symptom::kNamelessAddress},
    {"*_provider_missing", {}, Symptom::kNamelessAddress},
    {"*_jit_names", {}, Symptom::kNamelessAddress},
    {"jit_rundown_missing", {}, Symptom::kNamelessAddress},
    {"v8_flag_missing", {}, Symptom::kNamelessAddress},
    {"runtime_memory_unreadable", {}, Symptom::kNamelessAddress},
    {"firefox_jit_unnamed", {}, Symptom::kNamelessAddress},
    {"gecko_samples_missing", {}, Symptom::kNamelessAddress},
    {"*symbol*", {}, Symptom::kNamelessOffset},
    {"heap_graph_*", MetricData::kHeapGraphs},
    {"*heap*", MetricData::kHeaps},
    {"own_malloc", MetricData::kHeaps},
    {"probe_bypassed", MetricData::kHeaps},
    {"missed_frees", MetricData::kHeaps},
    {"allocations_without_stack", MetricData::kHeaps},
    {"*vm_*", MetricData::kAddressSpaces},
    {"lost_faults", MetricData::kStackEvents},
    {"unpaired_context_switches", MetricData::kWaits},
    {"no_ready_events", MetricData::kWaits},
});

// Nearly every Chrome trace has some of these, and no weight depends on them.
bool IsOnlyOfDecoration(const Problem& problem) {
  const auto is_decoration = [](const std::string& kind) {
    return kind == "flow events" || kind == "screenshots" || kind == "object snapshots";
  };
  return problem.kind == kUnreadData.id &&
         std::all_of(problem.places.begin(), problem.places.end(), is_decoration);
}

// Whether enough of the weight shows each symptom to change a conclusion.
std::array<bool, 4> FindSymptoms(const Trace& trace, std::span<const WeightedPath> paths,
                                 const Functions& functions, Labeller& labeller) {
  constexpr int64_t kNotableShare = 20;  // One in so many.
  int64_t cut = 0;
  int64_t with_address = 0;
  int64_t unexplained = 0;
  for (const WeightedPath& path : paths) {
    bool is_cut = true;
    bool has_address = false;
    for (StackIndex node = path.stack; node.valid(); node = trace.stacks.parent(node)) {
      const Frame& frame = trace.frames[trace.stacks.last(node)];
      is_cut = frame.type() == Frame::Type::kTruncated;
      has_address |= frame.type() == Frame::Type::kAddress;
    }
    cut += is_cut ? path.weight.value : 0;
    with_address += has_address ? path.weight.value : 0;
    // A stock browser has no symbols, and its labels say what it does all the same.
    if (path.stack.valid() && !functions.HasName(functions.Innermost(path.stack)) &&
        labeller.LabelOf(path.stack).empty())
      unexplained += path.weight.value;
  }
  const int64_t notable = SumOf(paths).value / kNotableShare;
  return {true, cut > notable, with_address > notable, unexplained > 4 * notable};
}

}  // namespace

std::vector<const Problem*> RelevantProblems(const Trace& trace, const Metric& metric,
                                             std::span<const WeightedPath> paths,
                                             const Functions& functions, Labeller& labeller) {
  std::optional<std::array<bool, 4>> symptoms;
  std::vector<const Problem*> relevant;
  for (const Problem& problem : trace.problems) {
    if (IsOnlyOfDecoration(problem)) continue;
    const auto* const reach = std::find_if(kReaches.begin(), kReaches.end(), [&](const Reach& one) {
      return MatchesGlob(problem.kind, one.kinds);
    });
    if (reach != kReaches.end() && reach->data.value_or(metric.data) != metric.data) continue;
    if (reach != kReaches.end() && reach->symptom != Symptom::kNone) {
      if (!symptoms) symptoms = FindSymptoms(trace, paths, functions, labeller);
      if (!(*symptoms)[static_cast<size_t>(reach->symptom)]) continue;
    }
    relevant.push_back(&problem);
  }
  return relevant;
}

}  // namespace tracelode::viewer
