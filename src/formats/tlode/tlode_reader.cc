#include "formats/tlode/tlode_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "base/containers/search.h"
#include "base/error.h"
#include "base/os/parallel.h"
#include "base/text/paths.h"
#include "base/text/utf8.h"
#include "formats/tlode/chunks.h"
#include "formats/tlode/columns.h"
#include "formats/tlode/row_reader.h"
#include "formats/tlode/table_list.h"

namespace tracelode::tlode {
namespace {

constexpr ProblemKind kTruncatedTlode = {
    "truncated_tlode", ".tlode files that are cut short, or still being written",
    "Everything up to the last whole chunk was read, and the rest is missing."};

constexpr ProblemKind kDamagedChunks = {
    "damaged_chunks", "Damaged parts of a .tlode file, which were skipped",
    "Their events are missing, and their names and stacks show as [lost] and [truncated]. Get the "
    "file again."};

constexpr ProblemKind kUnknownChunks = {
    "unknown_chunks", "Chunks of a .tlode file that hold data that this version does not know",
    "That data was skipped. A later Tracelode reads it."};

// The tables about the recording as a whole.
struct Overview {
  RowMap<RecordingRow> recording;
  RowMap<ClockRow> clock;
  RowMap<FileRow> files;
  RowMap<EventTypeRow> event_types;
  RowMap<ProblemRow> problems;

  auto Tables() { return std::tie(recording, clock, files, event_types, problems); }
};

void Describe(const Overview& overview, Trace& trace) {
  Recording& recording = trace.recording;
  overview.recording.ForEach([&](const RecordingRow& row) {
    constexpr int64_t kFarthestSecond = int64_t{1} << 40;
    recording.original_format = row.format;
    recording.system = row.system;
    recording.host = row.host;
    recording.cpu_count = static_cast<uint32_t>(row.cpu_count);
    if (row.has_start != 0) {
      recording.start = {std::clamp(row.start_seconds, -kFarthestSecond, kFarthestSecond),
                         static_cast<uint32_t>(row.start_nanoseconds % 1'000'000'000)};
    }
    recording.duration = std::clamp<TimeNs>(row.duration, 0, TimeNs{1} << 61);
    recording.records = row.records;
    if (row.end_kind <= static_cast<uint64_t>(CommandEnd::Kind::kStopped)) {
      recording.command_end = {static_cast<CommandEnd::Kind>(row.end_kind),
                               static_cast<uint32_t>(row.end_code)};
    }
    recording.is_excerpt = row.is_excerpt != 0;
  });
  overview.clock.ForEach([&](const ClockRow& row) { recording.clock_origin = row.origin; });
  overview.files.ForEach([&](const FileRow& row) {
    recording.original_files.push_back({row.name, row.size});
  });
  overview.event_types.ForEach([&](const EventTypeRow& row) {
    if (recording.providers.empty() || recording.providers.back().id != row.provider_id) {
      recording.providers.push_back({row.provider_id, row.provider_name});
    }
    EventCount event = {.opcode = static_cast<uint8_t>(row.opcode), .count = row.count};
    if (row.id_plus_one != 0) event.id = static_cast<uint16_t>(row.id_plus_one - 1);
    recording.providers.back().events.push_back(event);
  });
  overview.problems.ForEach([&](const ProblemRow& row) {
    constexpr size_t kMostProblems = 1000;
    if (row.count == 0 || trace.problems.size() >= kMostProblems) return;
    trace.problems.Add(
        Problem{row.kind, row.count, row.cause, row.remedy, row.places, row.has_more_places != 0});
  });
}

class FileReader {
 public:
  explicit FileReader(Trace& trace) : trace_(trace), rows_(trace) {}

  void Read(const Chunk& chunk) {
    const auto read_any = [&](const auto&... kinds) { return (ReadIf(kinds, chunk) || ...); };
    if (!std::apply(read_any, kinds_))
      unknown_.Add(kUnknownChunks, 1, NarrowToUtf8(AsBytes(chunk.kind)));
  }

  void Finish(const std::string& name, uint64_t damaged_stretches) {
    Describe(overview_, trace_);
    trace_.samples.SortByTime();
    trace_.markers.SortByTime();

    const uint64_t damage =
        std::max<uint64_t>(damaged_stretches + malformed_, rows_.has_faults() ? 1 : 0);
    trace_.problems.Add(kDamagedChunks, damage, name);
    trace_.problems.AddAll(unknown_);
    // The frames that lost their names can then be named again.
    if (damage > 0) trace_.symbols.of_module = {};
  }

 private:
  // Returns whether the chunk is of that kind.
  template <typename Kind>
  bool ReadIf(const Kind& /*kind*/, const Chunk& chunk) {
    if (chunk.kind != NameOfKind<Kind>()) return false;
    ColumnReader columns(chunk.content);
    if (!columns.ForEach([&](uint64_t number) { ReadRow<Kind>(number, columns); })) {
      ++malformed_;
    } else if (columns.has_unread_columns()) {
      unknown_.Add(kUnknownChunks, 1, "columns of " + chunk.kind);
    }
    return true;
  }

  template <typename Kind>
  void ReadRow(uint64_t number, ColumnReader& columns) {
    if constexpr (requires { Kind::kInfo; }) {
      rows_.Read<Kind>(number, columns);
    } else {
      Kind row;
      row.Transfer(columns);
      if (!columns.is_sound()) return;
      if constexpr (requires(RowReader & reader) { reader.Add(number, row); }) {
        rows_.Add(number, row);
      } else if constexpr (requires(GraphAssembler & graph) { graph.Add(row); }) {
        rows_.graph().Add(row);
      } else {
        std::get<RowMap<Kind>&>(overview_.Tables()).Set(number, row);
      }
    }
  }

  Trace& trace_;
  const AllKinds kinds_;
  Overview overview_;
  RowReader rows_;
  uint64_t malformed_ = 0;
  ProblemList unknown_;
};

void CheckHeader(const Input& input) {
  const std::vector<uint8_t> header = input.source->Read(0, kFileHeaderSize);
  if (header.size() < kFileHeaderSize) {
    throw Error(fmt::format("{} is a .tlode file that is cut off inside its header", input.name));
  }
  if (const auto version = LoadOrZero<uint32_t>(header, kMagic.size()); version != kVersion) {
    throw Error(
        fmt::format("{} is a .tlode file of format version {}, and this Tracelode reads only "
                    "version {}; use a later one",
                    input.name, version, kVersion));
  }
}

}  // namespace

bool StartsLikeTlode(Bytes head) {
  return !head.empty() && AsText(head).starts_with(kMagic.substr(0, head.size()));
}

void ReadTlode(const Input& input, Trace& trace, Progress& progress) {
  CheckHeader(input);
  trace.recording.format = "tlode";
  trace.recording.files = {{input.name, input.source->size()}};
  progress.BeginStage(fmt::format("Reading {}", BaseName(input.name)), input.source->size());

  FileReader reader(trace);
  ChunkReader chunks(*input.source);
  bool is_finished = false;
  const auto unpack = [&](std::vector<Chunk>& batch) {
    constexpr size_t kBatchBytes = size_t{1} << 20;
    const uint64_t start = chunks.position();
    batch.clear();
    for (size_t bytes = 0; bytes < kBatchBytes && !is_finished;) {
      std::optional<Chunk> chunk = chunks.Next();
      is_finished = chunk && chunk->kind == kEndKind;
      if (!chunk || is_finished) break;
      bytes += sizeof(Chunk) + batch.emplace_back(std::move(*chunk)).content.size();
    }
    progress.Advance(chunks.position() - start);
  };
  // One thread checks and inflates the next chunks while the other adds the rows of these.
  std::vector<Chunk> batch;
  std::vector<Chunk> next;
  for (unpack(batch); !batch.empty(); std::swap(batch, next)) {
    RunWorkers(2, [&](size_t worker) {
      if (worker == 1) return unpack(next);
      for (const Chunk& chunk : batch) reader.Read(chunk);
    });
  }
  const bool has_excess = is_finished && chunks.position() < input.source->size();
  reader.Finish(input.name, chunks.damaged_stretches() + (has_excess ? 1 : 0));
  if (!is_finished) trace.problems.Add(kTruncatedTlode, 1, input.name);
}

bool WasReadWhole(const Trace& trace) {
  const ProblemList& problems = trace.problems;
  return !problems.Has(kTruncatedTlode) && !problems.Has(kDamagedChunks) &&
         !problems.Has(kUnknownChunks);
}

}  // namespace tracelode::tlode
