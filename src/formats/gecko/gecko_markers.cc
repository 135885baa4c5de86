#include "formats/gecko/gecko_markers.h"

namespace tracelode::gecko {

void AddMarkers(const GeckoThread& described, ThreadIndex thread, TimeNs shift, TimeNs end,
                MarkerTracker& tracker) {
  for (const GeckoMarker& marker : described.markers) {
    const MarkerEvent event = {.thread = thread,
                               .provider = marker.provider,
                               .name = marker.name,
                               .stack = marker.stack,
                               .fields = marker.fields,
                               .category = marker.category};
    const MarkerPairing pairing = {
        .thread = thread, .provider = marker.provider, .track = marker.track, .name = marker.name};
    const bool is_slice = marker.category != SliceCategory::kNone;
    const bool is_end = marker.phase == GeckoMarker::Phase::kEnd;
    TimeRange time = {marker.time.begin + shift, marker.time.end + shift};
    // A slice that is still open at the end reaches to it.
    if ((is_end ? time.end : time.begin) >= end) continue;
    if (is_slice) time.end = std::min(time.end, end);

    if (is_end) {
      tracker.End(time.end, event, pairing, IfUnpaired::kInstant);
    } else if (marker.phase == GeckoMarker::Phase::kBegin) {
      tracker.Begin(time.begin, event, pairing,
                    is_slice ? IfUnpaired::kExtend : IfUnpaired::kInstant);
    } else if (marker.phase == GeckoMarker::Phase::kInterval) {
      tracker.AddInterval(time, event);
    } else {
      tracker.AddInstant(time.begin, event);
    }
  }
}

}  // namespace tracelode::gecko
