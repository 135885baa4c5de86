#include "formats/trace_events/exported_calls.h"

#include <algorithm>

#include "formats/common/weights.h"

namespace tracelode::trace_events {

ExportedCalls::ExportedCalls(const EventArgs& metric, Trace& trace)
    : trace_(trace), frames_(trace) {
  const StringIndex name = TextOf(FindField(metric, "name", trace.strings));
  const std::string_view unit = trace.strings[TextOf(FindField(metric, "unit", trace.strings))];
  type_ = trace.stack_event_types.Intern(
      {.name = name.valid() ? name : trace.strings.Intern("samples"),
       .unit = unit == NameOf(Unit::kNanoseconds) ? Unit::kNanoseconds : Unit::kSamples});
}

bool ExportedCalls::Add(TimeNs time, ThreadIndex thread, std::string_view label,
                        const EventArgs& args) {
  const int64_t depth = RoundedNumberOf(FindField(args, "depth", trace_.strings)).value_or(-1);
  const int64_t weight = RoundedNumberOf(FindField(args, "self", trace_.strings)).value_or(-1);
  if (depth < 0 || weight < 0 || weight > kLargestWeight) return false;
  open_.resize(static_cast<size_t>(std::min<int64_t>(depth, std::ssize(open_))));
  const StackIndex stack =
      frames_.Extend(open_.empty() ? StackIndex() : open_.back(), frames_.OfLabel(label));
  open_.push_back(stack);
  if (weight > 0) {
    trace_.stack_events.push_back(
        {.time = time, .type = type_, .thread = thread, .stack = stack, .value = weight});
  }
  return true;
}

}  // namespace tracelode::trace_events
