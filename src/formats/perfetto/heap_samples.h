#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/containers/hash.h"
#include "base/io/protobuf.h"
#include "trace/model/trace.h"

// The packets of Chromium's own heap profiler and of its memory dumps.
namespace tracelode::perfetto {

constexpr std::string_view kHeapDataSource = "org.chromium.native_heap_profiler";
constexpr uint32_t kHeapConfigField = 144;

constexpr uint64_t kMillisecondsBetweenSnapshots = 500;

// A DataSourceConfig. `interval` is the mean of the bytes between samples.
inline MessageWriter HeapSourceConfig(uint64_t interval) {
  enum Field : uint32_t { kName = 1, kBytes = 1, kMilliseconds = 2 };
  return MessageWriter()
      .Add(kName, kHeapDataSource)
      .Add(kHeapConfigField,
           MessageWriter().Add(kBytes, interval).Add(kMilliseconds, kMillisecondsBetweenSnapshots));
}

struct SampledModule {
  std::string debug_id;  // As Breakpad writes it.
  std::string name;      // In a child process, that of the program is a piece of its command line.
};

struct SampledStack {
  struct Call {
    std::shared_ptr<const SampledModule> module;
    uint64_t offset = 0;  // Without a module, the address.
  };

  std::vector<Call> calls;  // Outermost first.
  StackIndex named;         // Takes their place on first use.
};

struct HeapSample {
  OsId tid = kUnknownOsId;  // As the process knows it, which differs inside a sandbox.
  std::shared_ptr<const std::string> allocator;
  std::shared_ptr<SampledStack> stack;
  uint64_t bytes = 0;  // Scaled already.
};

// The sampled blocks that were live in one process.
struct NativeSnapshot {
  TimeNs time = 0;
  OsId pid = kUnknownOsId;
  std::vector<HeapSample> samples;
  bool is_whole = true;
};

// One sequence of the profiler's packets. Those of a snapshot have one time, and nothing ends it.
class HeapSequence {
 public:
  void Intern(const Message& interned);
  void ForgetInterned();
  // Packets are missing, from the open snapshot or from the next.
  void NoteLoss();

  // Returns the snapshot before, if the packet begins another.
  std::optional<NativeSnapshot> Read(const Message& packet, TimeNs time);
  std::optional<NativeSnapshot> TakeOpen() { return std::exchange(open_, std::nullopt); }

 private:
  HashMap<uint64_t, std::string> debug_ids_;
  HashMap<uint64_t, std::string> path_parts_;
  HashMap<uint64_t, std::shared_ptr<const SampledModule>> modules_;
  HashMap<uint64_t, SampledStack::Call> calls_;
  HashMap<uint64_t, std::shared_ptr<SampledStack>> stacks_;
  HashMap<uint64_t, std::shared_ptr<const std::string>> allocators_;
  std::optional<NativeSnapshot> open_;
  bool follows_loss_ = false;
};

}  // namespace tracelode::perfetto
