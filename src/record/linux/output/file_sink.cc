#include "record/linux/output/file_sink.h"

#include "base/text/units.h"

namespace tracelode::record {
namespace {

constexpr ProblemKind kSizeLimit = {
    "size_limit_reached", "Recordings that ended early, because their file reached --max-size",
    "Raise --max-size, lower --rate, or use --keep-last."};

}  // namespace

void FileSink::Take(const LateChanges& changes, bool /*has_stopped*/) {
  file_.Save(trace_, changes);
  // A Gecko profile is matched against all samples at the end.
  file_.ReleaseEvents(trace_, /*keeps_cpu_events=*/request_.runs_gecko_profiler);
}

std::optional<std::string> FileSink::CauseOfEnd() {
  if (file_.failure() || !request_.max_bytes || file_.size() < *request_.max_bytes)
    return file_.failure();
  has_reached_limit_ = true;
  return fmt::format("the file reached {} after {}", FormatBytes(*request_.max_bytes),
                     FormatDuration(trace_.recording.duration));
}

void FileSink::ReportProblems(ProblemList& problems) const {
  problems.Add(kSizeLimit, has_reached_limit_ ? 1 : 0);
}

}  // namespace tracelode::record
