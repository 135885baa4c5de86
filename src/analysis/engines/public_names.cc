#include "analysis/engines/public_names.h"

#include <algorithm>
#include <array>

#include "base/text/text.h"
#include "base/text/units.h"

namespace tracelode {
namespace {

// clang-format off
constexpr auto kEngineThreads = std::to_array<std::string_view>({
    // Node
    "MainThread", "WorkerThread", "V8Worker", "V8 DefaultWorkerThreadsTaskRunner WorkerThread",
    "DelayedTaskScheduler", "libuv-worker", "SignalInspector", "JavaScript",
    // Chromium
    "CrBrowserMain", "CrRendererMain", "CrGpuMain", "CrUtilityMain", "Chrome_IOThread",
    "Chrome_ChildIOThread", "Compositor", "CompositorTileWorker", "VizCompositorThread",
    "ThreadPoolForegroundWorker", "ThreadPoolBackgroundWorker", "ThreadPoolServiceThread",
    "ThreadPoolSingleThreadForeground", "ThreadPoolSingleThreadSharedForeground",
    "DedicatedWorker thread", "SharedWorker thread", "ServiceWorker thread", "NetworkService",
    "GpuWatchdog", "HangWatcher", "PerfettoTrace", "MemoryInfra", "Media", "AudioThread",
    // Firefox
    "GeckoMain", "Isolated Web Content", "Web Content", "WebExtensions", "Privileged Content",
    "DOM Worker", "JS Helper", "JS Watchdog", "TaskController", "StyleThread", "Renderer",
    "WRRenderBackend", "WRSceneBuilder", "WRSceneBuilderLP", "WRWorker", "WRWorkerLP", "SwComposite",
    "CanvasRenderer", "Socket Thread", "Timer", "HTML5 Parser", "ImageIO", "ImageBridgeChild",
    "IPC I/O Parent", "IPC I/O Child", "IPDL Background", "StreamTrans", "BgIOThreadPool",
    "Backgro~Pool", "SamplerThread"});
// clang-format on

constexpr auto kEngineHeaps =
    std::to_array<std::string_view>({"malloc", "partition_alloc", "js", "blink_gc"});

constexpr auto kOwnCounters = std::to_array<std::string_view>(
    {"resident", "anonymous", "virtual", "committed", "vm-reserved", "vm-committed",
     "private-footprint", "heap-allocated", "blink-heap", "clr-heap", "js-heap", "documents",
     "dom-nodes", "event-listeners"});

}  // namespace

bool IsEngineThreadName(std::string_view name) {
  constexpr size_t kLongestOnLinux = 15;
  constexpr size_t kLongestNumber = 4;
  const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789# ") + 1);
  return std::any_of(kEngineThreads.begin(), kEngineThreads.end(), [&](std::string_view known) {
    return name == known.substr(0, kLongestOnLinux) ||
           (stem == known && name.size() - stem.size() <= kLongestNumber);
  });
}

bool IsEngineHeapName(std::string_view name) {
  return std::find(kEngineHeaps.begin(), kEngineHeaps.end(), name) != kEngineHeaps.end() ||
         (TakePrefix(name, "heap-0x") && ParseHex(name));
}

bool IsOwnCounterName(std::string_view name) {
  return std::find(kOwnCounters.begin(), kOwnCounters.end(), name) != kOwnCounters.end();
}

}  // namespace tracelode
