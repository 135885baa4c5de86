#include "probe/node/heap_limit.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cinttypes>
#include <cstdio>
#include <string_view>

namespace tracelode::probe {
namespace {

using Path = std::array<char, 4096>;

// It has the layout of v8::OutputStream, whose first two virtual functions are its destructors.
class SnapshotStream {
 public:
  explicit SnapshotStream(int file) : file_(file) {}

  virtual void Destroy() {}
  virtual void DestroyAndDelete() {}
  virtual void EndOfStream() { is_complete_ = true; }
  virtual int GetChunkSize() { return 1 << 16; }
  // 0 goes on, and 1 gives up.
  virtual int WriteAsciiChunk(char* data, int size) {
    return write(file_, data, size) == size ? 0 : 1;
  }

  bool is_complete() const { return is_complete_; }

 private:
  int file_;
  bool is_complete_ = false;
};

struct HeapLimitWatch {
  enum class Phase { kWaiting, kWriting, kDone };

  Phase phase = Phase::kWaiting;
  std::array<char, 2048> folder = {};
  std::array<char, 128> task = {};
  Handle isolate = nullptr;
  Handle (*heap_profiler_of)(Handle isolate) = nullptr;
  Handle (*take_snapshot)(Handle profiler, Handle control, Handle resolver, bool hides_internals,
                          bool captures_numbers) = nullptr;
  void (*serialize)(Handle snapshot, SnapshotStream* stream, int format) = nullptr;
  void (*delete_snapshot)(Handle snapshot) = nullptr;

  Path PathOf(const char* kind, uint64_t time, const char* ending = "") const {
    Path path;
    std::snprintf(path.data(), path.size(), "%s/%s-%s-%" PRIu64 "%s", folder.data(), kind,
                  task.data(), time, ending);
    return path;
  }
};

HeapLimitWatch watch;

int CreateFile(const Path& path) {
  return open(path.data(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

void WriteSnapshot() {
  constexpr std::string_view kName = "heap limit\n";
  const uint64_t time = Now();
  const int file = CreateFile(watch.PathOf("graph", time));
  if (file < 0) return;
  SnapshotStream stream(file);
  if (Handle snapshot = watch.take_snapshot(watch.heap_profiler_of(watch.isolate), nullptr, nullptr,
                                            /*hides_internals=*/true, /*captures_numbers=*/false)) {
    watch.serialize(snapshot, &stream, 0);
    watch.delete_snapshot(snapshot);
  }
  close(file);
  const int note = stream.is_complete() ? CreateFile(watch.PathOf("heap", time)) : -1;
  if (note < 0) return;
  const bool is_written = write(note, kName.data(), kName.size()) > 0;
  close(note);
  if (is_written)
    std::rename(watch.PathOf("heap", time).data(), watch.PathOf("heap", time, ".graph").data());
}

// Returns the new limit. The snapshot needs some room of its own, and the program gets none.
size_t OnNearHeapLimit(void* /*data*/, size_t limit, size_t /*first_limit*/) {
  constexpr size_t kRoomForSnapshot = size_t{64} << 20;
  using Phase = HeapLimitWatch::Phase;
  if (watch.phase == Phase::kWriting) return limit + kRoomForSnapshot;
  if (watch.phase == Phase::kWaiting) {
    watch.phase = Phase::kWriting;
    WriteSnapshot();
    watch.phase = Phase::kDone;
  }
  return limit;
}

}  // namespace

void WatchHeapLimit(Handle environment, Handle settings) {
  void (*add_callback)(Handle, size_t(*)(void*, size_t, size_t), void*) = nullptr;
  if (!ReadTextProperty(environment, settings, "folder", watch.folder.data(), watch.folder.size()))
    return;
  watch.isolate = CurrentIsolate();
  if (watch.isolate != nullptr &&
      ReadTextProperty(environment, settings, "task", watch.task.data(), watch.task.size()) &&
      Find("_ZN2v87Isolate24AddNearHeapLimitCallbackEPFmPvmmES1_", add_callback) &&
      Find("_ZN2v87Isolate15GetHeapProfilerEv", watch.heap_profiler_of) &&
      Find("_ZN2v812HeapProfiler16TakeHeapSnapshotEPNS_15ActivityControlEPNS0_"
           "18ObjectNameResolverEbb",
           watch.take_snapshot) &&
      Find("_ZNK2v812HeapSnapshot9SerializeEPNS_12OutputStreamENS0_19SerializationFormatE",
           watch.serialize) &&
      Find("_ZN2v812HeapSnapshot6DeleteEv", watch.delete_snapshot))
    add_callback(watch.isolate, OnNearHeapLimit, nullptr);
}

}  // namespace tracelode::probe
