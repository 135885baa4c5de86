#include "formats/perfetto/perfetto_reader.h"

#include <fmt/core.h>

#include <array>
#include <map>

#include "base/archive/inflate.h"
#include "base/archive/zstd.h"
#include "base/error.h"
#include "base/text/paths.h"
#include "base/text/text.h"
#include "base/text/utf8.h"
#include "formats/perfetto/file_events.h"
#include "formats/perfetto/native_heaps.h"
#include "formats/perfetto/packet_fields.h"
#include "formats/perfetto/packet_reader.h"
#include "formats/perfetto/perf_samples.h"

namespace tracelode::perfetto {
namespace {

constexpr ProblemKind kCutPerfettoTrace = {"truncated_file",
                                           "Perfetto traces that are cut short or damaged",
                                           "The packets before that were read."};
constexpr ProblemKind kLostPackets = {
    "lost_events", "Gaps in a Perfetto trace, and packets that could not be used",
    "Events, samples and memory dumps may be missing. Give the trace a larger buffer."};

// A trace is a message with one repeated field.
constexpr uint8_t kPacketTag = 0x0A;

// Returns whether the source ends with a whole packet.
bool ForEachPacket(const ByteSource& source, const std::function<void(const Message&)>& visit) {
  bool has_only_packets = true;
  const bool ends_well = ForEachField(source, [&](const Message::Field& field) {
    has_only_packets &= field.number == 1;
    if (has_only_packets) visit(Message(field.bytes));
  });
  return ends_well && has_only_packets;
}

// The same, through compressed packets.
bool ForEachPlainPacket(const Input& file, Progress& progress,
                        const std::function<void(const Message&)>& visit) {
  constexpr size_t kZlibHeaderSize = 2;
  progress.BeginStage(fmt::format("Reading {}", BaseName(file.name)), file.source->size());
  uint64_t budget = ExpansionBudget(file.source->size());
  bool are_parts_whole = true;
  const bool ends_well = ForEachPacket(*file.source, [&](const Message& packet) {
    for (const Message::Field& field : packet.fields()) progress.Advance(field.bytes.size());
    const Bytes deflated = SliceOf(packet.BytesOf(kDeflatedPackets), kZlibHeaderSize);
    if (deflated.empty() && !packet.Has(kZstdPackets)) return visit(packet);
    Spool spool;
    Progress unseen;
    const ByteSink sink = SpoolWithin(budget, spool);
    const StreamEnd end = deflated.empty()
                              ? ZstdStream().Add(packet.BytesOf(kZstdPackets), sink)
                              : Inflate(*MemorySource({deflated.begin(), deflated.end()}),
                                        DeflateWrapper::kNone, sink, unseen)
                                    .end;
    are_parts_whole &= ForEachPacket(*spool.Finish(), visit) && end == StreamEnd::kComplete;
  });
  return ends_well && are_parts_whole;
}

// What a packet's field holds, if that is data and is not read. Otherwise it is empty.
std::string DescribeUnreadField(const Message::Field& field) {
  // Those that are read, and those that only describe the trace or its machine.
  constexpr auto kHarmless = std::to_array<uint32_t>(
      {2,  5,  6,  9,  11, 12, 33, 34, 35, 36, 43,  44,  45,  46,  47,  48,  51,  59,  60,
       66, 67, 69, 72, 73, 78, 82, 89, 90, 99, 100, 101, 102, 103, 109, 124, 126, 134, 135});
  constexpr auto kNames = std::to_array<std::pair<uint32_t, std::string_view>>({
      {1, "ftrace events"},
      {7, "system statistics"},
      {37, "heapprofd's heap profiles"},
      {38, "battery counters"},
      {39, "Android's log"},
      {54, "Chrome's native stack samples"},
      {56, "Java heap graphs"},
      {61, "symbols inside the trace"},
      {76, "Android's frame timeline"},
      {95, "ETW events"},
  });
  if (field.bytes.empty() || std::count(kHarmless.begin(), kHarmless.end(), field.number) > 0)
    return "";
  for (const auto& [number, name] : kNames) {
    if (number == field.number) return std::string(name);
  }
  return fmt::format("packets of type {}", field.number);
}

class PerfettoImport {
 public:
  PerfettoImport(const Input& file, SnapshotImport& import, Progress& progress)
      : file_(file),
        import_(import),
        trace_(import.trace()),
        progress_(progress),
        events_(import),
        samples_(import) {}

  void Run() {
    const bool is_whole =
        ForEachPlainPacket(file_, progress_, [&](const Message& packet) { Read(packet); });
    for (NativeSnapshot& snapshot : packets_.TakeOpenSnapshots()) {
      snapshot.is_whole &= is_whole;
      Add(snapshot);
    }
    AddHeldSnapshots();
    trace_.problems.Add(kCutPerfettoTrace, is_whole ? 0 : 1, file_.name);
    trace_.problems.Add(kLostPackets, packets_.losses(), file_.name);
    events_.Finish(file_.name);
    const bool names_code = has_code_source_ && trace_.recording.format == "etl";
    if (!has_memory_data_ && !events_.has_events() && !samples_.has_samples() && !names_code)
      throw Error(DescribeLackOfData(file_.name, "a Perfetto trace", trace_.problems));
  }

 private:
  void Read(const Message& packet) {
    ++trace_.recording.records;
    if (packet.Has(kTraceConfig)) ReadConfig(packet.Part(kTraceConfig));
    const auto timestamp = static_cast<uint64_t>(
        packets_.ReadAllButEvents(static_cast<uint32_t>(packet.Number(kPacketSequence)), packet));
    if (!packet.is_sound()) return;
    events_.Read(packet, timestamp);
    samples_.Read(packet, timestamp);
    if (packet.Has(kProcessTree)) ReadNames(packet.Part(kProcessTree));
    if (packet.Has(kProcessStats)) ReadSizes(packet.Part(kProcessStats), timestamp);
    for (const Message::Field& field : packet.fields()) {
      if (const std::string kind = DescribeUnreadField(field); !kind.empty())
        trace_.problems.Add(kUnreadData, 1, kind);
    }

    for (NativeSnapshot& snapshot : packets_.TakeSnapshots()) Add(snapshot);
    for (const MemoryReading& reading : packets_.TakeReadings()) {
      has_memory_data_ = true;
      import_.AddReading(import_.TimeOf(reading.time), reading.pid, reading.counter, reading.bytes);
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

  void ReadNames(const Message& tree) {
    enum Field : uint32_t {
      kProcesses = 1,
      kThreads = 2,
      kId = 1,
      kThreadName = 2,
      kWords = 3,
      kPid = 3
    };
    for (const Message& process : tree.Parts(kProcesses)) {
      const std::vector<std::string_view> words = process.Texts(kWords);
      if (words.empty()) continue;
      // A kernel thread's name, such as kworker/0:1, is no path.
      const std::string_view name =
          words.front().starts_with('/') ? BaseName(words.front()) : words.front();
      import_.NameProcess(static_cast<int32_t>(process.Number(kId)), NarrowToUtf8(AsBytes(name)));
    }
    for (const Message& thread : tree.Parts(kThreads)) {
      if (!thread.Has(kThreadName)) continue;
      import_.NameThread(static_cast<int32_t>(thread.Number(kPid)),
                         static_cast<int32_t>(thread.Number(kId)),
                         NarrowToUtf8(thread.BytesOf(kThreadName)));
    }
  }

  void ReadSizes(const Message& stats, uint64_t timestamp) {
    enum Field : uint32_t { kProcesses = 1, kPid = 1, kResidentKilobytes = 3 };
    for (const Message& process : stats.Parts(kProcesses)) {
      if (!process.Has(kResidentKilobytes)) continue;
      has_memory_data_ = true;
      import_.AddReading(import_.TimeOf(timestamp), static_cast<int32_t>(process.Number(kPid)),
                         kResidentCounter, process.Number(kResidentKilobytes) << 10);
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
  FileEvents events_;
  PerfSamples samples_;
  PacketReader packets_;
  uint64_t interval_ = 0;
  bool has_memory_data_ = false;
  bool has_code_source_ = false;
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
      const std::string_view start = AsText(reader.rest());
      return has_sequence || start.starts_with("\x92\x03") ||
             start.starts_with("\xAA\x08");  // Compressed.
    }
    const Message packet(reader.Take(size));
    if (!packet.is_sound()) return false;
    has_sequence |= packet.Number(kPacketSequence) != 0 ||
                    !packet.BytesOf(kDeflatedPackets).empty() ||
                    !packet.BytesOf(kZstdPackets).empty();
  }
  return has_sequence;
}

std::vector<OutsideCode> ReadOutsideCode(const Input& file, Progress& progress) {
  PacketReader packets;
  ForEachPlainPacket(file, progress, [&](const Message& packet) {
    packets.ReadAllButEvents(static_cast<uint32_t>(packet.Number(kPacketSequence)), packet);
    packets.TakeSnapshots();
  });
  return packets.TakeOutsideCode();
}

void ReadPerfettoTrace(const Input& file, SnapshotImport& import, Progress& progress) {
  import.BeginFile({file.name, file.source->size()}, "perfetto");
  PerfettoImport(file, import, progress).Run();
}

}  // namespace tracelode::perfetto
