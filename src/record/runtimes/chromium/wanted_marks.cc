#include "record/runtimes/chromium/wanted_marks.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text/glob.h"

namespace tracelode::record {

void WantedMarks::FindNewMarks() {
  for (const Marker& marker : trace_.markers.rows) {
    if (marker.is_interval || trace_.strings[marker.provider] != kUserTimingProvider) continue;
    const auto matches = [&](const std::string& glob) {
      return MatchesGlob(trace_.strings[marker.name], glob);
    };
    if (std::any_of(globs_.begin(), globs_.end(), matches) &&
        seen_.emplace(marker.thread, marker.time.begin).second)
      passed_.push_back(marker);
  }
  DropStopped();
}

void WantedMarks::NoteStop(ThreadIndex thread, std::string mark) {
  unmatched_stops_.emplace(thread, std::move(mark));
  DropStopped();
}

std::optional<std::string> WantedMarks::TakePassed(ThreadIndex thread, TimeNs time) {
  const auto mark = std::find_if(passed_.begin(), passed_.end(), [&](const Marker& marker) {
    return marker.thread == thread && marker.time.begin < time;
  });
  if (mark == passed_.end()) return std::nullopt;
  std::string name(trace_.strings[mark->name]);
  passed_.erase(mark);
  return name;
}

void WantedMarks::ReportMissing(GraphSource& graphs) const {
  for (const Marker& mark : passed_)
    graphs.NoteMissing(fmt::format("a page at '{}'", trace_.strings[mark.name]));
}

void WantedMarks::DropStopped() {
  std::erase_if(passed_, [&](const Marker& mark) {
    return !unmatched_stops_.extract({mark.thread, std::string(trace_.strings[mark.name])}).empty();
  });
}

}  // namespace tracelode::record
