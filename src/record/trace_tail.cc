#include "record/trace_tail.h"

#include <fmt/core.h>

#include "analysis/transform/extract.h"
#include "base/text/units.h"

namespace tracelode::record {
namespace {

constexpr ProblemKind kStartDropped = {
    "start_dropped", "Recordings of which --keep-last kept only the end",
    "Times still count from the start, and other problems are counted over the whole recording."};

}  // namespace

Trace KeepFrom(const Trace& trace, TimeNs from) {
  const SelectionRequest request = {.time = {from > 0 ? from : kBeforeTrace, kAfterTrace},
                                    .include_idle = true,
                                    .include_open_waits = true};
  std::vector<std::string> notes;
  Trace kept = Extract(trace, Selection(trace, request), {}, notes);
  if (from > 0) {
    kept.problems.Add(
        kStartDropped, 1,
        fmt::format("the last {}, from {}", FormatDuration(trace.recording.duration - from),
                    FormatTimestamp(from)));
  }
  return kept;
}

}  // namespace tracelode::record
