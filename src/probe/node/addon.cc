// Node loads this in each thread. It reports collections and deoptimisations as they happen, which
// no script can: Node's own observers need a turn of the event loop, and its trace files are lost
// to a signal.
#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "probe/node/heap_limit.h"
#include "probe/node/node_api.h"
#include "probe/node/v8_events.h"

namespace tracelode::probe {
namespace {

using GcCallback = void (*)(Handle isolate, int type, int flags, void* data);
using AddGcCallback = void (*)(Handle isolate, GcCallback callback, void* data, int types);

struct NodeFunctions {
  AddGcCallback add_gc_prologue = nullptr;
  AddGcCallback add_gc_epilogue = nullptr;
  void (*set_flags)(const char*) = nullptr;
  int (*get_property)(Handle, Handle, const char*, Handle*) = nullptr;
  int (*set_property)(Handle, Handle, const char*, Handle) = nullptr;
  int (*get_bool)(Handle, Handle, bool*) = nullptr;
  int (*add_cleanup_hook)(Handle, void (*)(void*), void*) = nullptr;

  bool FindAll() {
    return CurrentIsolate() != nullptr &&
           Find(
               "_ZN2v87Isolate21AddGCPrologueCallbackEPFvPS0_NS_6GCTypeENS_15GCCallbackFlagsEPvES4_"
               "S2_",
               add_gc_prologue) &&
           Find(
               "_ZN2v87Isolate21AddGCEpilogueCallbackEPFvPS0_NS_6GCTypeENS_15GCCallbackFlagsEPvES4_"
               "S2_",
               add_gc_epilogue) &&
           Find("_ZN2v82V818SetFlagsFromStringEPKc", set_flags) &&
           Find("napi_get_named_property", get_property) &&
           Find("napi_set_named_property", set_property) && Find("napi_get_value_bool", get_bool) &&
           Find("napi_add_env_cleanup_hook", add_cleanup_hook);
  }
};

thread_local int events_file = -1;
thread_local uint64_t gc_begin = 0;
thread_local int gc_depth = 0;  // A collection can start the marking for the next.

void WriteLine(std::string_view kind, uint64_t first = 0, uint64_t second = 0, int third = 0) {
  std::array<char, 128> line;
  const int size = std::snprintf(line.data(), line.size(), "%s,%" PRIu64 ",%" PRIu64 ",%d\n",
                                 kind.data(), first, second, third);
  [[maybe_unused]] const ssize_t written = write(events_file, line.data(), size);
}

void BeginGc(Handle /*isolate*/, int /*type*/, int /*flags*/, void* /*data*/) {
  if (gc_depth++ == 0) gc_begin = Now();
}

void EndGc(Handle /*isolate*/, int type, int /*flags*/, void* /*data*/) {
  if (--gc_depth == 0 && events_file >= 0) WriteLine(kGcLine, gc_begin, Now(), type);
}

void CloseEventsFile(void* /*data*/) {
  close(events_file);
  events_file = -1;
}

// --perf-prof makes V8 open a log in the working folder, and NODE_OPTIONS can name no other place.
bool RedirectLog(Handle isolate) {
  std::array<char, 64> name;
  std::snprintf(name.data(), name.size(), "isolate-%p-", isolate);
  DIR* descriptors = opendir("/proc/self/fd");
  if (descriptors == nullptr) return false;
  bool is_redirected = false;
  for (const dirent* entry = nullptr;
       !is_redirected && (entry = readdir(descriptors)) != nullptr;) {
    std::array<char, 4096> path = {};
    if (readlinkat(dirfd(descriptors), entry->d_name, path.data(), path.size() - 1) < 0 ||
        std::strstr(path.data(), name.data()) == nullptr)
      continue;
    const auto log = static_cast<int>(std::strtol(entry->d_name, nullptr, 10));
    is_redirected = dup3(events_file, log, O_CLOEXEC) >= 0;
  }
  closedir(descriptors);
  return is_redirected;
}

bool DoesProbeDiscardTraces() {
  FILE* stream = fopen64(kDiscardedTracesPath.data(), "ab");
  return stream != nullptr && std::fclose(stream) == 0;
}

void LogDeoptimisations(const NodeFunctions& node, Handle environment, Handle object) {
  // Only the first thread sets them, since the others may be reading the path by then.
  static std::atomic<bool> are_flags_set = false;
  if (!are_flags_set.exchange(true)) {
    std::array<char, 128> flags;
    std::snprintf(flags.data(), flags.size(),
                  "--redirect-code-traces-to=%s --redirect-code-traces --log-deopt",
                  kDiscardedTracesPath.data());
    node.set_flags(flags.data());
  }
  // A new property makes a map, and so a line with the time on the log's own clock.
  node.set_flags("--no-log-maps-details --log-maps");
  node.set_property(environment, object, "tracelodeClock", object);
  const uint64_t time = Now();
  node.set_flags("--no-log-maps --no-log-code");  // The first had implied the second.
  WriteLine(kClockLine, time);
}

void Start(Handle environment, Handle settings) {
  NodeFunctions node;
  std::array<char, 4096> path;
  bool is_log_ours = false;
  Handle value = nullptr;
  if (!node.FindAll() ||
      !ReadTextProperty(environment, settings, "path", path.data(), path.size()) ||
      node.get_property(environment, settings, "isLogOurs", &value) != 0 ||
      node.get_bool(environment, value, &is_log_ours) != 0)
    return;
  events_file = open(path.data(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  if (events_file < 0) return;
  node.add_cleanup_hook(environment, CloseEventsFile, nullptr);

  constexpr int kAllGcTypes = -1;
  Handle isolate = CurrentIsolate();
  node.add_gc_prologue(isolate, BeginGc, nullptr, kAllGcTypes);
  node.add_gc_epilogue(isolate, EndGc, nullptr, kAllGcTypes);
  if (is_log_ours && DoesProbeDiscardTraces() && RedirectLog(isolate)) {
    LogDeoptimisations(node, environment, settings);
  } else {
    WriteLine(kNoLogLine);
  }
}

}  // namespace
}  // namespace tracelode::probe

// NOLINTNEXTLINE(readability-identifier-naming): Node looks for this name.
extern "C" [[gnu::visibility("default")]] void* napi_register_module_v1(void* environment,
                                                                        void* exports) {
  // It is loaded once for each of the two, and each does nothing without its own settings.
  tracelode::probe::Start(environment, exports);
  tracelode::probe::WatchHeapLimit(environment, exports);
  return exports;
}
