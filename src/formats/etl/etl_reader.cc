#include "formats/etl/etl_reader.h"

#include <fmt/core.h>

#include <memory>
#include <vector>

#include "base/error.h"
#include "base/os/parallel.h"
#include "formats/etl/container/buffer_scanner.h"
#include "formats/etl/container/decode_files.h"
#include "formats/etl/container/file_problems.h"
#include "formats/etl/etl_problems.h"
#include "formats/etl/importers/clr_importer.h"
#include "formats/etl/importers/counter_importer.h"
#include "formats/etl/importers/cpu_event_importer.h"
#include "formats/etl/importers/desktop_importer.h"
#include "formats/etl/importers/image_importer.h"
#include "formats/etl/importers/jit_importer.h"
#include "formats/etl/importers/marker_importer.h"
#include "formats/etl/importers/process_importer.h"
#include "formats/etl/importers/unnamed_frames.h"
#include "formats/etl/records/payloads.h"

namespace tracelode::etl {
namespace {

std::vector<EtlFile> OpenFiles(std::span<const Input> inputs, Recording& recording) {
  constexpr size_t kMostFiles = 1024;
  if (inputs.size() > kMostFiles) {
    throw Error(fmt::format("{} is one of {} traces, and a recording can have at most {}",
                            inputs.back().name, inputs.size(), kMostFiles));
  }
  std::vector<LogfileHeader> headers;
  for (const Input& input : inputs) {
    const std::optional<LogfileHeader> header = ReadLogfileHeader(input.source);
    if (!header) throw Error(fmt::format("{} changed while it was being read", input.name));
    headers.push_back(*header);
  }

  const AlignedClocks aligned = AlignClocks(headers);
  if (aligned.start_filetime != 0) recording.start = FiletimeToWallTime(aligned.start_filetime);
  std::vector<EtlFile> files;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!recording.clock_origin) recording.clock_origin = aligned.clocks[i].CounterAtStart();
    files.push_back({inputs[i].name, inputs[i].source, headers[i], aligned.clocks[i]});
  }
  return files;
}

// "NAME", or "NAME.DOMAIN".
std::string HostName(const DecodedFiles& decoded) {
  constexpr size_t kNameOffset = 20;
  constexpr size_t kDomainOffset = kNameOffset + 512;
  for (const KeptRecord& kept : decoded.About(Topic::kMachine)) {
    const Bytes payload = kept.Parse().payload;
    ByteReader name(SliceOf(payload, kNameOffset));
    ByteReader domain(SliceOf(payload, kDomainOffset));
    std::string host = ReadWideText(name);
    if (const std::string suffix = ReadWideText(domain); !suffix.empty()) host += "." + suffix;
    if (name.ok()) return host;
  }
  return "";
}

void DescribeRecording(std::span<const EtlFile> files, const DecodedFiles& decoded,
                       const FileTally& total, Recording& recording) {
  recording.format = "etl";
  recording.host = HostName(decoded);
  recording.records = total.records;
  recording.duration = total.last_time;
  recording.providers = decoded.census.Providers();
  for (const EtlFile& file : files) {
    recording.files.push_back({file.name, file.source->size()});
    const LogfileHeader& header = file.header;
    if (!recording.system.empty() || header.os_major == 0) continue;
    recording.system =
        fmt::format("Windows {}.{} build {}", header.os_major, header.os_minor, header.os_build);
    recording.cpu_count = header.cpu_count;
  }
}

// The recording ends there, though its files go on.
void EndAtStop(uint64_t timestamp, Recording& recording) {
  if (!recording.clock_origin) return;
  const TimeNs stop = TimeSince(*recording.clock_origin, timestamp);
  if (stop > 0) recording.duration = std::min(recording.duration, stop);
}

// Beside samples or the like, other providers' events are ordinary, and info lists them. Without
// any, they are what the trace was recorded for.
void NoteUnreadProviders(const DecodedFiles& decoded, Trace& trace) {
  if (trace.samples.size() + trace.waits.size() + trace.stack_events.size() +
          trace.heap.blocks.size() + trace.vm.events.size() >
      0)
    return;
  HashSet<std::string> read;
  for (const std::vector<KeptRecord>& topic : decoded.kept) {
    for (const KeptRecord& kept : topic) read.insert(kept.Parse().provider.ToString());
  }
  for (const EventProvider& provider : trace.recording.providers) {
    if (provider.id.starts_with("kernel-") || provider.name.starts_with("KernelTraceControl") ||
        read.contains(provider.id))
      continue;
    trace.problems.Add(
        kUnreadData, provider.RecordCount(),
        provider.name.empty() ? "events of " + provider.id : "events of " + provider.name);
  }
}

}  // namespace

bool StartsLikeEtl(Bytes head) {
  return LooksLikeBuffer(head) && StartsWithLogfileHeader(head);
}

Recognition Recognise(const SharedSource& file) {
  if (ReadLogfileHeader(file)) return Recognition::kReadable;
  return StartsLikeEtl(file->Read(0, kHeadSize)) ? Recognition::kCutInHeader
                                                 : Recognition::kOtherFormat;
}

void ReadEtl(std::span<const Input> inputs, const Supplements& supplements, Trace& trace,
             Progress& progress) {
  const std::vector<EtlFile> files = OpenFiles(inputs, trace.recording);
  RawStackPool raw_stacks;
  DecodedFiles decoded = DecodeFiles(files, raw_stacks, progress);
  FileTally total;
  for (const FileTally& tally : decoded.tallies) total.Add(tally);
  DescribeRecording(files, decoded, total, trace.recording);
  if (supplements.stop_timestamp) EndAtStop(*supplements.stop_timestamp, trace.recording);
  const bool records_were_lost = ReportFileProblems(files, decoded, trace.problems);

  // Lifetimes come before any stack is resolved: an event at the trace's end can name its start.
  ProcessTracker processes(trace);
  BatchCodeResolver code(trace);
  ImportProcessesAndThreads(decoded, processes, trace);
  ImportImages(decoded, supplements, processes, code, trace);

  constexpr uint32_t kFirstWindows10Build = 10240;
  const uint64_t kernel_start = KernelStart(total.has_32_bit_kernel ? 4 : 8);
  const SystemFrames system_frames(trace, kernel_start);
  JitReports jit_reports;
  std::unique_ptr<StackAssembler> assembler;
  // The assembler's tables take long to clear, and JIT code is imported on one thread.
  RunWorkers(2, [&](size_t worker) {
    if (worker == 0) {
      jit_reports = ImportJitCode(decoded, supplements, processes, code, trace);
    } else {
      assembler =
          std::make_unique<StackAssembler>(trace, code, raw_stacks, system_frames, kernel_start,
                                           files.front().header.os_build < kFirstWindows10Build);
    }
  });
  code.Seal();

  StackAssembler& stacks = *assembler;
  StackJoiner joiner(decoded.buffers, raw_stacks, kernel_start, records_were_lost);
  SystemEvents system_events(processes, trace);
  OperationImporter operations(files, decoded, system_events);
  ImportCpuEvents(decoded, supplements, joiner, processes, stacks, operations, trace, progress);
  ImportClrCollections(decoded.About(Topic::kClrGc), system_events);
  ImportDesktopEvents(decoded.About(Topic::kDesktop), system_events);
  ImportMarkers(files, decoded, processes, stacks, trace);

  ImportCounters(decoded, processes, trace);
  NameRemainingProcesses(trace);
  trace.problems.Add(kTruncatedStacks, stacks.truncated());
  ExplainUnnamedFrames(stacks, jit_reports, records_were_lost, trace);
  NoteUnreadProviders(decoded, trace);
}

}  // namespace tracelode::etl
