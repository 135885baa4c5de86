#include "formats/perf/stack_problems.h"

#include <algorithm>
#include <array>

#include "formats/perf/perf_problems.h"

namespace tracelode::perf {
namespace {

bool MayRunV8(std::string_view process_name) {
  constexpr auto kNames = std::to_array<std::string_view>({"node", "chrom", "electron", "msedge"});
  return std::any_of(kNames.begin(), kNames.end(),
                     [&](std::string_view name) { return process_name.starts_with(name); });
}

}  // namespace

void StackProblems::Report(const EventQueue& events, bool ignores_strays,
                           ProblemList& problems) const {
  ProblemList found;
  for (const ProcessIndex process : events.faults().indexes()) {
    const StackFaults& faults = events.faults()[process];
    if (faults.truncated + faults.unnamed + faults.ambiguous + faults.unnamed_in_kernel == 0)
      continue;
    const std::string place = trace_.ProcessLabel(process);
    found.Add(kCutStacks, faults.truncated, place);
    found.Add(CauseOfUnnamedCode(process), faults.unnamed, place);
    found.Add(kAmbiguousCode, faults.ambiguous, place);
    found.Add(kKernelCodeUnnamed, faults.unnamed_in_kernel);
  }
  constexpr uint64_t kSamplesForOneStray = 200;
  const uint64_t strays =
      ignores_strays ? (events.sample_count() + events.stack_event_count()) / kSamplesForOneStray
                     : 0;
  for (const Problem& problem : found) {
    if (has_gecko_stacks_ && problem.kind == kFirefoxCodeUnnamed.id) continue;
    if (problem.count > strays) problems.Add(problem);
  }
}

const ProblemKind& StackProblems::CauseOfUnnamedCode(ProcessIndex process) const {
  const RuntimeHints hints = hints_.GetOrDefault(process);
  if (hints.cause != nullptr) return *hints.cause;
  const std::shared_ptr<LiveCodeResolver> names = hints.names.lock();
  if (hints.had_names || hints.has_injected_code || (names && names->has_any()))
    return kCodeUnnamed;
  if (hints.has_gecko) return kFirefoxCodeUnnamed;
  return MayRunV8(trace_.ProcessName(process)) ? kV8CodeUnnamed : kCodeUnnamed;
}

}  // namespace tracelode::perf
