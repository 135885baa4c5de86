#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "formats/perf/frame_namer.h"
#include "record/runtimes/java/java_methods.h"

namespace tracelode::record {

// Names the frames of a running HotSpot: interpreted methods, compiled ones with those that were
// inlined into them, and stubs.
class JavaFrameNamer : public perf::FrameNamer {
 public:
  JavaFrameNamer(HotSpotTables::Variables variables, std::unique_ptr<ProcessMemory> memory,
                 Trace& trace, std::function<TimeNs()> now);

  void Name(TimeNs time, const perf::WalkedStack& stack,
            std::vector<perf::PendingStack::Entry>& entries) override;

 private:
  // A piece of HotSpot's code cache.
  struct Blob {
    uint64_t end = 0;
    Fingerprint fingerprint;
    TimeNs seen_at = 0;
    bool is_interpreter = false;
    FrameIndex frame;  // For an instruction of which no more is known.

    // These are of a compiled method.
    Tier tier = Tier::kUnknown;
    uint64_t code = 0;
    uint64_t methods = 0;  // The array that its scopes refer to.
    // Where an instruction ends, and where its scope begins.
    std::vector<std::pair<int32_t, uint32_t>> scope_starts;
    std::vector<uint8_t> scopes;
    std::map<uint32_t, std::vector<FrameIndex>> frames_by_scope;
  };

  Blob* BlobAt(uint64_t instruction, TimeNs time);
  uint64_t FindBlobStart(uint64_t instruction) const;
  std::optional<Blob> ReadBlob(uint64_t start, TimeNs time);
  void ReadScopes(uint64_t start, Blob& blob) const;
  std::span<const FrameIndex> FramesIn(Blob& blob, uint64_t instruction, TimeNs time);

  HotSpotTables::Variables variables_;
  std::unique_ptr<ProcessMemory> memory_;
  Trace& trace_;
  std::function<TimeNs()> now_;
  // These two once generated code has run, since the library fills its tables as it starts.
  std::optional<HotSpotTables> tables_;
  std::optional<JavaMethods> methods_;
  std::map<uint64_t, Blob> blobs_;
};

}  // namespace tracelode::record
