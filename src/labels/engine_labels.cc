#include "labels/engine_labels.h"

#include <algorithm>
#include <array>

#include "base/text/glob.h"
#include "base/text/text.h"
#include "trace/engines/event_names.h"
#include "trace/engines/process_roles.h"

namespace tracelode {
namespace {

constexpr std::string_view kCompositingLabel = "Compositing";
constexpr std::string_view kNetworkLabel = "Network";
constexpr std::string_view kHelperLabel = "Helper threads";

struct ThreadLabel {
  std::string_view label;
  std::string_view threads;  // Globs between commas. Linux cuts or abridges a name to 15 bytes.
};

constexpr auto kThreadLabels = std::to_array<ThreadLabel>({
    {kCompositingLabel,
     "CanvasRenderer,Compositor*,Renderer,SwComposite,VizCompositor*,WRRende*,WRScene*,WRWorker*"},
    {kNetworkLabel, "Cache2 I/O,DNS Res*,Socket Thread"},
    {"IPC", "Chrome_ChildIOT*,Chrome_IOThread,IPC I/O *,IPDL Background"},
    {"Style", "StyleThread*"},
    {"HTML parsing", "HTML5 Parser"},
    // Firefox's pool compiles, parses, sweeps and decodes images, and does not say which.
    {kHelperLabel, "JS Helper,TaskCon*"},
    {"Profiler", "PerfettoTrace,ProfilerChild,SamplerThread"},
});

}  // namespace

bool IsEngineLabel(std::string_view name) {
  return SliceOfLabel(name) || name == kScriptLabel ||
         std::any_of(kThreadLabels.begin(), kThreadLabels.end(),
                     [&](const ThreadLabel& row) { return row.label == name; });
}

std::string_view LabelOfThread(const Trace& trace, ThreadIndex thread) {
  const std::string_view role = trace.strings[trace.processes[trace.threads[thread].process].role];
  if (role.empty()) return {};
  const std::string_view name = trace.strings[trace.threads[thread].name];
  for (const ThreadLabel& row : kThreadLabels) {
    for (std::string_view globs = row.threads; !globs.empty();) {
      // Chromium's network service does all its work on its thread for input and output.
      if (MatchesGlob(name, TakeUntil(globs, ',')))
        return role == kNetworkRole && row.label == "IPC" ? kNetworkLabel : row.label;
    }
  }
  if (role == kGpuRole) return kCompositingLabel;
  return role == kNetworkRole ? kNetworkLabel : std::string_view();
}

std::string_view LabelInBothEngines(std::string_view label) {
  constexpr auto kGeneratedCode = std::to_array<std::string_view>(
      {"JS interpreter", "JS baseline", "JS optimised", "Wasm", "Regular expressions"});
  constexpr auto kEngineWork = std::to_array<std::string_view>(
      {kNativeUnderScriptLabel, kHelperLabel, "Scripts and events", "JS parsing", "JIT compiling",
       "Deoptimisation", "HTML parsing", "CSS parsing"});
  const auto is_among = [&](const auto& labels) {
    return std::find(labels.begin(), labels.end(), label) != labels.end();
  };
  if (is_among(kGeneratedCode)) return kScriptLabel;
  const bool is_dom_call = label.find('.') != label.npos || label.ends_with(" constructor");
  return is_dom_call || is_among(kEngineWork) ? "DOM, runtime, parsing and compiling" : label;
}

bool HasSlicesOf(Engine engine, const Trace& trace) {
  return std::any_of(trace.markers.rows.begin(), trace.markers.rows.end(),
                     [&](const Marker& marker) {
                       return marker.category != SliceCategory::kNone &&
                              IsGeckoSlice(trace, marker) == (engine == Engine::kGecko);
                     });
}

}  // namespace tracelode
