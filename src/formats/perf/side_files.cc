#include "formats/perf/side_files.h"

#include <fmt/core.h>

#include <utility>

#include "base/text/glob.h"
#include "base/text/paths.h"
#include "base/text/text_encoding.h"
#include "base/text/utf8.h"
#include "formats/jitdump/jitdump_reader.h"
#include "formats/jitdump/text_logs.h"
#include "formats/perf/perf_problems.h"

namespace tracelode::perf {
namespace {

constexpr ProblemKind kLateJitdump = {
    "late_jitdump", "Jitdumps whose first code is later than the whole recording",
    "Their names were not used. Either the runtime did not use the monotonic clock, or a later "
    "process with the same pid overwrote them."};

constexpr ProblemKind kUnfinishedLine = {
    "unfinished_line", "Perf maps and marker files whose last line has no line break",
    "The name on that line may be cut short, so the line was left out. If it is complete, add the "
    "line break."};

constexpr ProblemKind kUnaskedFile = {
    "unused_file", "Jitdumps, perf maps and marker files that match no process in the recording",
    "If one was written in a container, rename it to the pid that perf saw."};

constexpr ProblemKind kOtherClock = {
    "runtime_clock_mismatch", "Jitdumps and marker files whose clock is not the trace's",
    "Their markers are left out, and their code is named only where its address was not reused. "
    "Record with 'perf record -k mono'."};

}  // namespace

bool IsSideFileName(std::string_view path) {
  return jitdump::IsJitdumpPath(path) || jitdump::IsMarkerFilePath(path) ||
         MatchesGlob(BaseName(path), "perf-*.map");
}

SideFiles::SideFiles(const Input& recording, std::vector<Input> given, ProblemList& problems)
    : folder_(PathText(AsPath(recording.name).parent_path())),
      given_(std::move(given)),
      problems_(problems) {}

void SideFiles::Begin(Session& session, uint64_t origin, bool is_monotonic) {
  session_ = &session;
  origin_ = origin;
  is_monotonic_ = is_monotonic;
}

void SideFiles::OnRuntimeMapping(TimeNs time, const std::shared_ptr<ProcessState>& process,
                                 const MappingRecord& mapping) {
  const std::string path =
      mapping.is_anonymous() ? fmt::format("/tmp/perf-{}.map", process->pid) : mapping.path;
  if (!seen_.emplace(process->index, path).second) return;
  const std::optional<Input> file = Find(path);
  if (mapping.is_anonymous()) {
    if (file) ReadPerfMap(*file, *process);
  } else if (!file && jitdump::IsJitdumpPath(path)) {
    missing_dumps_.emplace_back(NarrowToUtf8(AsBytes(path)), process->jit_names);
  } else if (!file) {
    problems_.Add(kMissingSideFiles, 1, NarrowToUtf8(AsBytes(path)));
  } else if (jitdump::IsJitdumpPath(path)) {
    ReadJitdump(*file, time, *process);
  } else {
    ReadMarkers(*file, *process);
  }
}

void SideFiles::End(TimeNs time) {
  for (const auto& [path, names] : missing_dumps_)
    problems_.Add(kMissingSideFiles, names->has_timed() ? 0 : 1, path);
  for (const Input& file : given_)
    problems_.Add(kUnaskedFile, asked_.contains(std::string(FileNameOf(file))) ? 0 : 1, file.name);
  for (const auto& [first, name] : first_reports_)
    problems_.Add(kLateJitdump, first > time ? 1 : 0, name);
}

std::optional<Input> SideFiles::Find(const std::string& path) {
  const std::string name(BaseName(path));
  asked_.insert(name);
  for (const Input& file : given_) {
    if (FileNameOf(file) == name) return file;
  }
  for (const std::string& place : {PathText(AsPath(folder_) / AsPath(name)), path}) {
    if (place.starts_with("//") || place.starts_with("\\\\")) continue;  // A share, on Windows.
    if (SharedSource source = TryOpenFile(place)) return Input{place, std::move(source)};
  }
  return std::nullopt;
}

void SideFiles::ReadJitdump(const Input& file, TimeNs announced, ProcessState& process) {
  // A runtime maps its jitdump, and then soon reports its first code.
  constexpr TimeNs kEarliest = -1'000'000'000;
  constexpr TimeNs kLatest = TimeNs{3600} * 1'000'000'000;
  const std::optional<uint64_t> first = jitdump::Reader(file.source, origin_).FirstTimestamp();
  const TimeNs delay = first ? TimeSince(origin_, *first) - std::max<TimeNs>(announced, 0) : 0;
  const bool has_clock =
      is_monotonic_ && delay < kLatest && (delay > kEarliest || announced == kBeforeTrace);

  jitdump::Reader reader(file.source, has_clock ? std::optional(origin_) : std::nullopt);
  reader.set_unwinding_listener(
      [&](AddressRange code, Bytes eh_frame) { process.generated_rules.Add(code, eh_frame); });
  reader.Read(*process.jit_names);
  problems_.Add(kOtherClock, has_clock ? 0 : 1, file.name);
  if (has_clock && first) first_reports_.emplace_back(TimeSince(origin_, *first), file.name);
  problems_.Add(kCutJitdump, reader.is_cut() ? 1 : 0, file.name);
  problems_.Add(kMalformedPerfRecords, reader.malformed_records(), file.name);
}

void SideFiles::ForEachLine(const Input& file, const std::function<void(std::string_view)>& visit) {
  jitdump::LineFollower lines(AsUtf8(file.source));
  lines.ForEachNewLine(visit);
  problems_.Add(kUnfinishedLine, lines.has_unfinished_line() ? 1 : 0, file.name);
}

void SideFiles::ReadPerfMap(const Input& file, ProcessState& process) {
  ForEachLine(file, [&](std::string_view line) {
    if (!jitdump::AddPerfMapLine(line, {kBeforeTrace, kAfterTrace}, *process.jit_names)) {
      problems_.Add(kMalformedPerfRecords, 1, file.name);
    }
  });
}

void SideFiles::ReadMarkers(const Input& file, const ProcessState& process) {
  if (!is_monotonic_) return problems_.Add(kOtherClock, 1, file.name);
  const OsId tid = jitdump::ThreadOfMarkerFile(file.name).value_or(process.pid);
  const ThreadIndex thread = session_->tasks().Thread(process.pid, tid).index;
  ForEachLine(file, [&](std::string_view line) {
    const std::optional<jitdump::MarkerLine> marker = jitdump::ParseMarkerLine(line);
    if (!marker) return problems_.Add(kMalformedPerfRecords, 1, file.name);
    session_->AddMarker({TimeSince(origin_, marker->begin), TimeSince(origin_, marker->end)},
                        thread, kUserTimingProvider, marker->name);
  });
}

}  // namespace tracelode::perf
