#include "speedometer/profile_files.h"

#include <fmt/core.h>

#include "analysis/engines/speedometer_intervals.h"
#include "analysis/transform/compact.h"
#include "base/archive/gzip_output.h"
#include "export/export_format.h"
#include "labels/label_frames.h"
#include "labels/slice_labels.h"

namespace tracelode::speedometer {
namespace {

void WriteProfile(const Trace& trace, const std::string& path, const record::Tell& tell) {
  const Selection all(trace, {});
  FileOutput file(path);
  GzipOutput gzip(file);
  const std::optional<std::string> warning =
      ExportProfile(FindExportFormat("firefox"),
                    {trace, all, BuildProfile(trace, kCpuMetric, all), Functions(trace)}, gzip);
  gzip.Finish();
  file.Commit();
  if (warning) tell(fmt::format("{} may be too large for a browser tab", path));
}

}  // namespace

void WriteProfiles(Trace joined, const LabelRules& rules, const std::string& stem,
                   const record::Tell& tell) {
  WriteProfile(joined, stem + "-raw.json.gz", tell);
  InsertSliceLabels(joined);
  InsertLabelFrames(rules, joined);
  WriteProfile(joined, stem + "-labelled.json.gz", tell);
  const std::vector<std::string> scored = ScoredIntervalGlobs(joined);
  if (scored.empty()) return;
  WriteProfile(Compact(joined, Selection(joined, {.during = scored})), stem + "-compact.json.gz",
               tell);
}

}  // namespace tracelode::speedometer
