#include "formats/perfetto/perfetto_reader.h"

#include <fmt/core.h>

#include <map>

#include "base/archive/inflate.h"
#include "base/error.h"
#include "base/text/paths.h"
#include "base/text/utf8.h"
#include "formats/perfetto/native_heaps.h"
#include "formats/perfetto/packet_reader.h"

namespace tracelode::perfetto {
namespace {

constexpr ProblemKind kCutPerfettoTrace = {"truncated_file",
                                           "Perfetto traces that are cut short or damaged",
                                           "The packets before that were read."};
constexpr ProblemKind kLostPackets = {
    "lost_events", "Gaps in a Perfetto trace, and packets that could not be used",
    "Marks and memory dumps may be missing. Give the trace a larger buffer."};

// A trace is a message with one repeated field.
constexpr uint8_t kPacketTag = 0x0A;
enum TracePacketField : uint32_t {
  kPacketSequence = 10,
  kTraceConfig = 33,
  kCompressedPackets = 50,
  kTrackOfPacket = 60
};

// Returns whether the source ends with a whole packet.
bool ForEachPacket(const ByteSource& source, const std::function<void(Bytes)>& visit) {
  constexpr uint64_t kLargestPacket = uint64_t{256} << 20;
  constexpr uint64_t kUsualRead = uint64_t{1} << 20;
  uint64_t wanted = kUsualRead;
  for (uint64_t position = 0; position < source.size();) {
    const std::vector<uint8_t> piece = source.Read(position, wanted);
    const uint64_t start = position;
    for (ByteReader reader(piece); !reader.empty();
         position = start + piece.size() - reader.remaining()) {
      if (reader.U8() != kPacketTag) return false;
      const uint64_t size = reader.Varint();
      const Bytes packet = reader.Take(size);
      if (size > kLargestPacket || (!reader.ok() && piece.size() < wanted)) return false;
      if (!reader.ok()) {
        if (position == start && size + kUsualRead <= wanted) return false;
        wanted = size + kUsualRead;
        break;
      }
      visit(packet);
    }
  }
  return true;
}

// The same, through compressed packets.
bool ForEachPlainPacket(const Input& file, Progress& progress,
                        const std::function<void(Bytes)>& visit) {
  constexpr size_t kZlibHeaderSize = 2;
  progress.BeginStage(fmt::format("Reading {}", BaseName(file.name)), file.source->size());
  uint64_t budget = ExpansionBudget(file.source->size());
  bool are_parts_whole = true;
  const bool ends_well = ForEachPacket(*file.source, [&](Bytes packet) {
    progress.Advance(packet.size());
    const Bytes packed = Message(packet).BytesOf(kCompressedPackets);
    if (packed.empty()) return visit(packet);
    const Bytes deflated = SliceOf(packed, kZlibHeaderSize);
    Spool spool;
    const InflateResult result =
        Inflate(*MemorySource({deflated.begin(), deflated.end()}), DeflateWrapper::kNone,
                SpoolWithin(budget, spool), progress);
    are_parts_whole &= ForEachPacket(*spool.Finish(), visit) && result.end == StreamEnd::kComplete;
  });
  return ends_well && are_parts_whole;
}

class PerfettoImport {
 public:
  PerfettoImport(const Input& file, SnapshotImport& import, Progress& progress)
      : file_(file), import_(import), trace_(import.trace()), progress_(progress) {}

  void Run() {
    const bool is_whole = ForEachPlainPacket(file_, progress_, [&](Bytes packet) { Read(packet); });
    for (NativeSnapshot& snapshot : packets_.TakeOpenSnapshots()) {
      snapshot.is_whole &= is_whole;
      Add(snapshot);
    }
    AddHeldSnapshots();
    trace_.problems.Add(kCutPerfettoTrace, is_whole ? 0 : 1, file_.name);
    trace_.problems.Add(kLostPackets, packets_.losses(), file_.name);
    const bool adds_to_recording = (has_events_ && !import_.is_alone()) ||
                                   (has_code_source_ && trace_.recording.format == "etl");
    if (!has_memory_data_ && !adds_to_recording) {
      throw Error(
          fmt::format("{} is a Perfetto trace without heap samples or memory dumps from "
                      "Chromium, which are what Tracelode reads from one",
                      file_.name));
    }
  }

 private:
  void Read(Bytes bytes) {
    ++trace_.recording.records;
    const Message packet(bytes);
    if (packet.Has(kTraceConfig)) ReadConfig(packet.Part(kTraceConfig));
    if (packet.Has(kTrackOfPacket)) ReadNames(packet.Part(kTrackOfPacket));
    packets_.Read(static_cast<uint32_t>(packet.Number(kPacketSequence)), bytes);

    for (NativeSnapshot& snapshot : packets_.TakeSnapshots()) Add(snapshot);
    for (const MemoryReading& reading : packets_.TakeReadings()) {
      has_memory_data_ = true;
      import_.AddReading(import_.TimeOf(reading.time), reading.pid, reading.counter, reading.bytes);
    }
    for (const TrackEvent& event : packets_.TakeEvents()) {
      has_events_ = true;
      const TimeNs begin = import_.TimeOf(event.time.begin);
      const ThreadIndex thread = import_.ThreadOf(import_.ProcessAt(begin, event.pid), event.tid);
      import_.markers().Add({begin, import_.TimeOf(event.time.end)},
                            event.AsMarker(thread, trace_.strings));
    }
  }

  void ReadConfig(const Message& config) {
    enum Field : uint32_t { kSources = 2, kSourceConfig = 1, kInterval = 1, kName = 1 };
    for (const Message& source : config.Parts(kSources)) {
      has_code_source_ |= source.Part(kSourceConfig).Text(kName) == kV8DataSource;
      interval_ =
          std::max(interval_, source.Part(kSourceConfig).Part(kHeapConfigField).Number(kInterval));
    }
  }

  void ReadNames(const Message& track) {
    enum Field : uint32_t {
      kProcess = 3,
      kThread = 4,
      kPid = 1,
      kTid = 2,
      kThreadName = 5,
      kProcessName = 6
    };
    if (const Message process = track.Part(kProcess); process.Has(kProcessName)) {
      import_.NameProcess(static_cast<int32_t>(process.Number(kPid)),
                          NarrowToUtf8(process.BytesOf(kProcessName)));
    }
    if (const Message thread = track.Part(kThread); thread.Has(kThreadName)) {
      import_.NameThread(static_cast<int32_t>(thread.Number(kPid)),
                         static_cast<int32_t>(thread.Number(kTid)),
                         NarrowToUtf8(thread.BytesOf(kThreadName)));
    }
  }

  // Snapshots wait for the first that shows which frames are the sampler's.
  void Add(NativeSnapshot& snapshot) {
    has_memory_data_ = true;
    sampler_.Learn(snapshot, nullptr);
    held_snapshots_.push_back(std::move(snapshot));
    if (sampler_.has_seen_both_allocators()) AddHeldSnapshots();
  }

  void AddHeldSnapshots() {
    for (NativeSnapshot& snapshot : std::exchange(held_snapshots_, {})) {
      snapshot.time = import_.TimeOf(snapshot.time);
      const ProcessIndex process = import_.ProcessAt(snapshot.time, snapshot.pid);
      heaps_.try_emplace(process, trace_, import_.heaps(), process, interval_, nullptr)
          .first->second.Add(
              snapshot, sampler_, [&](OsId tid) { return import_.ThreadOf(process, tid); },
              trace_.problems);
    }
  }

  const Input& file_;
  SnapshotImport& import_;
  Trace& trace_;
  Progress& progress_;
  PacketReader packets_;
  uint64_t interval_ = 0;
  bool has_memory_data_ = false;
  bool has_code_source_ = false;
  bool has_events_ = false;
  SamplerFrames sampler_;
  std::vector<NativeSnapshot> held_snapshots_;
  std::map<ProcessIndex, NativeHeaps> heaps_;
};

}  // namespace

// The format has no signature, and text can begin with the same byte.
bool StartsLikePerfettoTrace(Bytes head) {
  ByteReader reader(head);
  bool has_sequence = false;
  while (!reader.empty()) {
    if (reader.U8() != kPacketTag) return false;
    const uint64_t size = reader.Varint();
    if (size > reader.remaining()) {
      constexpr std::string_view kCompressedTag = "\x92\x03";
      return has_sequence || AsText(reader.rest()).starts_with(kCompressedTag);
    }
    const Message packet(reader.Take(size));
    if (!packet.is_sound()) return false;
    has_sequence |=
        packet.Number(kPacketSequence) != 0 || !packet.BytesOf(kCompressedPackets).empty();
  }
  return has_sequence;
}

std::vector<OutsideCode> ReadOutsideCode(const Input& file, Progress& progress) {
  PacketReader packets;
  ForEachPlainPacket(file, progress, [&](Bytes packet) {
    packets.Read(static_cast<uint32_t>(Message(packet).Number(kPacketSequence)), packet);
    packets.TakeSnapshots();
    packets.TakeEvents();
  });
  return packets.TakeOutsideCode();
}

void ReadPerfettoTrace(const Input& file, SnapshotImport& import, Progress& progress) {
  import.BeginFile({file.name, file.source->size()}, "perfetto");
  PerfettoImport(file, import, progress).Run();
}

}  // namespace tracelode::perfetto
