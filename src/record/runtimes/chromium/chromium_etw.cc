#include "record/runtimes/chromium/chromium_etw.h"

#include <algorithm>

#include "base/io/folders.h"
#include "base/io/inputs.h"
#include "base/text/paths.h"
#include "base/text/text.h"
#include "formats/perfetto/heap_samples.h"
#include "formats/perfetto/perfetto_reader.h"
#include "formats/perfetto/v8_code.h"
#include "record/runtimes/chromium/chromium.h"

namespace tracelode::record {
namespace {

constexpr const char* kChromiumTraceFolder = "chromium";

constexpr ProblemKind kNoChromiumMarkers = {
    "chromium_markers_missing", "Browsers that logged no marker, not even for loading a page",
    "--during cannot find the page's measures. The browser must know the feature "
    "EnableEtwExports, and use the provider of Chrome or Edge, or one named with --provider."};

}  // namespace

void PrepareChromiumForEtw(const RecordRequest& request, bool is_browser_itself, Launch& launch) {
  // With the first, V8 ignores a filter, and with the second a session that has none.
  std::string v8_flags = request.url_filters.empty() ? "--enable-etw-stack-walking"
                                                     : "--enable-etw-by-custom-filter-only";
  // V8 does not report the code that a collection moves, so it must move none.
  v8_flags += " --interpreted-frames-native-stack --no-compact-code-space";
  launch.MergeFlag("--js-flags", v8_flags, ' ');
  launch.MergeFlag("--enable-features", "EnableEtwExports", ',');
  if (is_browser_itself) {
    // Without these, an elevated Chrome or any Edge may start itself anew, and not as our child.
    launch.AddFlags({"--do-not-de-elevate"});
    if (AsciiLower(BaseName(launch.program)).starts_with("msedge"))
      launch.AddFlags({"--edge-skip-compat-layer-relaunch"});
  }
  if (launch.folder.empty()) return;
  if (is_browser_itself) GiveChromiumProfile(launch);
  if (!launch.HasFlag("--trace-startup") && !launch.HasFlag("--trace-startup-file")) {
    AskForChromiumTrace(request.heap_interval, launch);
  }
}

void ReportMissingChromiumEvents(const EtwOptions& /*options*/, Trace& trace) {
  const auto is_chromiums = [&](const Marker& marker) {
    const std::string_view provider = trace.strings[marker.provider];
    return provider != "V8.js" && provider != "Tracelode";
  };
  if (std::none_of(trace.markers.rows.begin(), trace.markers.rows.end(), is_chromiums))
    trace.problems.Add(kNoChromiumMarkers, 1);
}

void AskForChromiumTrace(std::optional<uint64_t> heap_interval, Launch& launch) {
  enum Field : uint32_t {
    kBuffers = 1,
    kSources = 2,
    kStreams = 8,
    kWritePeriod = 9,
    kFlushPeriod = 13
  };
  enum InnerField : uint32_t { kKilobytes = 1, kSourceConfig = 1, kName = 1 };
  constexpr uint64_t kMillisecondsApart = 500;
  MessageWriter config;
  config.Add(kBuffers, MessageWriter().Add(kKilobytes, 128 << 10));
  const auto add_source = [&](const MessageWriter& source) {
    config.Add(kSources, MessageWriter().Add(kSourceConfig, source));
  };
  add_source(MessageWriter().Add(kName, perfetto::kV8DataSource));
  if (heap_interval) add_source(perfetto::HeapSourceConfig(RuntimeHeapInterval(*heap_interval)));
  // It writes as it goes, so a browser that is killed loses only its last second.
  config.Add(kStreams, 1)
      .Add(kWritePeriod, kMillisecondsApart)
      .Add(kFlushPeriod, kMillisecondsApart);

  launch.MergeFlag("--js-flags", "--perfetto-code-logger", ' ');
  launch.AddFlags(
      {"--trace-perfetto-config-file=" + launch.AddFile("perfetto.pb", config.bytes()),
       "--trace-startup-file=" + launch.AddFolder(kChromiumTraceFolder) + "/trace.pftrace"});
}

bool AsksForChromiumTrace(const Launch& launch) {
  return IsFolder(launch.folder + "/" + kChromiumTraceFolder);
}

// Until it is finished, it has a random name.
std::optional<std::string> FindChromiumTrace(const Launch& launch) {
  if (!AsksForChromiumTrace(launch)) return std::nullopt;
  for (const std::string& path : ListFolder(launch.folder + "/" + kChromiumTraceFolder)) {
    const SharedSource file = TryOpenFile(path);
    if (file && perfetto::StartsLikePerfettoTrace(file->Read(0, kHeadSize))) return path;
  }
  return std::nullopt;
}

}  // namespace tracelode::record
