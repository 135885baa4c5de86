#include "trace/trackers/marker_tracker.h"

#include <algorithm>
#include <utility>

namespace tracelode {

void MarkerTracker::AddInstant(TimeNs time, const MarkerEvent& event) {
  Add({time, time}, /*is_interval=*/false, event);
}

void MarkerTracker::AddInterval(TimeRange time, const MarkerEvent& event) {
  Add({time.begin, std::max(time.begin, time.end)}, /*is_interval=*/true, event);
}

void MarkerTracker::Add(TimeRange time, const MarkerEvent& event) {
  Add({time.begin, std::max(time.begin, time.end)}, /*is_interval=*/!time.empty(), event);
}

void MarkerTracker::Begin(TimeNs time, MarkerEvent event, const MarkerPairing& pairing,
                          IfUnpaired unpaired) {
  open_[pairing].push_back({time, std::move(event), unpaired});
}

void MarkerTracker::End(TimeNs time, const MarkerEvent& event, const MarkerPairing& pairing,
                        IfUnpaired unpaired) {
  const auto found = open_.find(pairing);
  if (found == open_.end()) {
    if (unpaired == IfUnpaired::kInstant) {
      AddInstant(time, event);
    } else {
      AddInterval({std::min(TracedLifetimeOfProcess(event.thread).begin, time), time}, event);
      ++extended_count_;
    }
    return;
  }

  OpenMarker begun = std::move(found.value().back());
  found.value().pop_back();
  if (found->second.empty()) open_.erase(found);

  // Where both have a key, the end's value is the final one.
  std::vector<MarkerField>& fields = begun.event.fields;
  for (const MarkerField& field : event.fields) {
    std::erase_if(fields, [&](const MarkerField& other) { return other.key == field.key; });
  }
  fields.insert(fields.end(), event.fields.begin(), event.fields.end());
  AddInterval({begun.time, time}, begun.event);
}

void MarkerTracker::CloseOpenMarkers() {
  for (const auto& [pairing, markers] : open_) {
    for (const OpenMarker& begun : markers) {
      if (begun.unpaired == IfUnpaired::kInstant) {
        AddInstant(begun.time, begun.event);
      } else {
        AddInterval({begun.time, TracedLifetimeOfProcess(begun.event.thread).end}, begun.event);
        ++extended_count_;
      }
    }
  }
  open_.clear();
}

void MarkerTracker::Finish() {
  CloseOpenMarkers();
  trace_.markers.SortByTime();
}

void MarkerTracker::Add(TimeRange time, bool is_interval, const MarkerEvent& event) {
  MarkerTable& markers = trace_.markers;
  const uint32_t first_field = Index<MarkerField>::After(markers.fields.size()).value();
  markers.rows.push_back({.time = time,
                          .is_interval = is_interval,
                          .category = event.category,
                          .thread = event.thread,
                          .provider = event.provider,
                          .name = event.name,
                          .stack = event.stack,
                          .fields = {first_field, static_cast<uint32_t>(event.fields.size())}});
  markers.fields.insert(markers.fields.end(), event.fields.begin(), event.fields.end());
}

TimeRange MarkerTracker::TracedLifetimeOfProcess(ThreadIndex thread) const {
  // The last event of the trace lies inside it.
  const TimeRange traced = {0, trace_.recording.duration + 1};
  return trace_.processes[trace_.threads[thread].process].lifetime.Intersect(traced);
}

}  // namespace tracelode
