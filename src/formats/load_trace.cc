#include "formats/load_trace.h"

#include <fmt/core.h>

#include <iterator>
#include <map>

#include "base/error.h"
#include "base/file_type.h"
#include "base/inputs.h"
#include "base/text.h"
#include "base/units.h"
#include "formats/etl/etl_reader.h"
#include "formats/file_format.h"
#include "formats/gecko/gecko_reader.h"
#include "formats/memory_infra/memory_infra_reader.h"
#include "formats/perf/perf_reader.h"
#include "formats/perfetto/perfetto_reader.h"
#include "formats/tlode/tlode_reader.h"
#include "formats/v8/cpuprofile_reader.h"
#include "formats/v8/heapprofile_reader.h"
#include "trace/stack_depth.h"

namespace tracelode {
namespace {

constexpr ProblemKind kDamagedArchive = {
    "damaged_archive", "Archives or members that did not unpack cleanly",
    "What came out was read, but may be incomplete or wrong. Get the file again."};

constexpr ProblemKind kSkippedMember = {"skipped_archive_member",
                                        "Archive members that were left out",
                                        "Their events are missing from every result."};

constexpr ProblemKind kUnusedFile = {
    "unused_file", "Files beside the recording that were left out",
    "The recording itself was read. Another in the same archive opens once it is unpacked."};

using FilesByFormat = std::map<FileFormat, std::vector<Input>>;

bool IsTraceMember(std::string_view path, Bytes head) {
  // The name only serves to explain why a member that should be a trace is none.
  const std::string name = AsciiLower(path);
  // Symbol stores keep files in cabinets, under names that end in an underscore.
  const bool may_hold_trace = UnreadArchiveType(head).has_value() && !name.ends_with('_');
  return GuessFormat(path, head) || name.ends_with(".etl") || name.ends_with(".tlode") ||
         may_hold_trace;
}

FilesByFormat TakeSnapshotFiles(FilesByFormat& files) {
  FilesByFormat taken;
  for (const FileFormat format :
       {FileFormat::kPerfetto, FileFormat::kMemoryInfra, FileFormat::kHeapProfile}) {
    taken.insert(files.extract(format));
  }
  return taken;
}

void ReadSnapshotFiles(const FilesByFormat& files, Trace& trace, Progress& progress) {
  const bool has_recording = !trace.recording.format.empty();
  SnapshotImport import(trace);
  // An archive often has Chromium's own trace beside the recording, with no memory dumps.
  const auto read_if_usable = [&](const std::function<void()>& read) {
    try {
      read();
    } catch (const Error& error) {
      if (!has_recording) throw;
      trace.problems.Add(kUnusedFile, 1, error.what());
    }
  };
  for (const auto& entry : files) {
    if (entry.first == FileFormat::kHeapProfile)
      read_if_usable([&] { v8::ReadHeapProfiles(entry.second, import); });
    for (const Input& input : entry.second) {
      if (entry.first == FileFormat::kPerfetto)
        read_if_usable([&] { perfetto::ReadPerfettoTrace(input, import, progress); });
      if (entry.first == FileFormat::kMemoryInfra)
        read_if_usable([&] { memory_infra::ReadMemoryInfra(input, import); });
    }
  }
  import.Finish();
}

std::vector<OutsideCode> OutsideCodeIn(const FilesByFormat& files, Progress& progress) {
  std::vector<OutsideCode> all;
  if (!files.contains(FileFormat::kPerfetto)) return all;
  for (const Input& input : files.at(FileFormat::kPerfetto)) {
    std::vector<OutsideCode> own = perfetto::ReadOutsideCode(input, progress);
    std::move(own.begin(), own.end(), std::back_inserter(all));
  }
  return all;
}

// An archive may hold a trace beside what was made from it.
void KeepRichestFormat(FilesByFormat& files, ProblemList& problems) {
  const auto leave_out = [&](FileFormat format) {
    for (const Input& input : files[format]) problems.Add(kUnusedFile, 1, input.name);
    files.erase(format);
  };
  const bool has_own_kind = files.contains(FileFormat::kEtl) || files.contains(FileFormat::kTlode);
  if (has_own_kind) {
    leave_out(FileFormat::kPerf);
    files.erase(FileFormat::kRuntimeFile);
  }
  if (has_own_kind || files.contains(FileFormat::kPerf)) {
    leave_out(FileFormat::kGecko);
    leave_out(FileFormat::kCpuProfile);
  }
}

void AddUsableFiles(const std::string& path, Progress& progress, FilesByFormat& files,
                    ProblemList& problems) {
  UnpackedPath unpacked = UnpackPath(path, IsTraceMember, progress);
  FilesByFormat found;
  for (Input& file : unpacked.files) {
    std::variant<FileFormat, std::string> identified = Identify(file);
    if (const FileFormat* format = std::get_if<FileFormat>(&identified)) {
      found[*format].push_back(std::move(file));
    } else {
      unpacked.skipped.push_back(std::get<std::string>(std::move(identified)));
    }
  }

  if (found.empty()) {
    if (!unpacked.damage.empty()) {
      throw Error(fmt::format("{}, and no trace could be taken from it", unpacked.damage.front()));
    }
    if (!unpacked.skipped.empty()) throw Error(unpacked.skipped.front());
    throw Error(
        fmt::format("{} is a zip archive that holds no ETW trace (.etl) or other trace", path));
  }
  KeepRichestFormat(found, problems);
  for (auto& [format, inputs] : found) {
    std::move(inputs.begin(), inputs.end(), std::back_inserter(files[format]));
  }
  for (const std::string& note : unpacked.damage) problems.Add(kDamagedArchive, 1, note);
  for (const std::string& note : unpacked.skipped) problems.Add(kSkippedMember, 1, note);
}

void CheckThatTheyGoTogether(const FilesByFormat& files) {
  for (const auto& [format, inputs] : files) {
    const bool has_parts = format == FileFormat::kEtl || format == FileFormat::kCpuProfile;
    if (format == FileFormat::kRuntimeFile) {
      throw Error(fmt::format("{} is {}, which holds no samples; name its perf.data file too",
                              inputs.front().name, DescriptionOf(format)));
    }
    if (!has_parts && (inputs.size() > 1 || files.size() > 1)) {
      throw Error(fmt::format("{} is {}, which holds a whole recording; open it alone",
                              inputs.front().name, DescriptionOf(format)));
    }
  }
  if (files.size() > 1) throw Error("an ETW trace and a .cpuprofile cannot be opened together");
}

}  // namespace

Trace LoadTrace(const std::vector<std::string>& paths, Progress& progress,
                const perf::BinarySearch& find_binary, etl::Supplements etl_supplements) {
  Trace trace;
  FilesByFormat files;
  for (const std::string& path : paths) AddUsableFiles(path, progress, files, trace.problems);
  std::vector<Input> runtime_files;
  if (files.contains(FileFormat::kPerf)) {
    runtime_files = std::move(files[FileFormat::kRuntimeFile]);
    files.erase(FileFormat::kRuntimeFile);
  }
  const FilesByFormat snapshot_files = TakeSnapshotFiles(files);
  CheckThatTheyGoTogether(files);

  for (const auto& [format, inputs] : files) {
    if (format == FileFormat::kEtl) {
      etl_supplements.outside_code = OutsideCodeIn(snapshot_files, progress);
      etl::ReadEtl(inputs, etl_supplements, trace, progress);
    }
    if (format == FileFormat::kTlode) tlode::ReadTlode(inputs.front(), trace, progress);
    if (format == FileFormat::kGecko) gecko::ReadGeckoProfile(inputs.front(), trace);
    if (format == FileFormat::kCpuProfile) v8::ReadCpuProfiles(inputs, trace);
    if (format == FileFormat::kPerf) {
      perf::ReadPerfData(inputs.front(), runtime_files, find_binary, trace, progress);
    }
  }
  if (!snapshot_files.empty()) ReadSnapshotFiles(snapshot_files, trace, progress);
  // The ETW reader takes no part of a stack that could pass the limit.
  const bool is_only_etl = files.contains(FileFormat::kEtl) && snapshot_files.empty();
  if (!is_only_etl && HasTooDeepStack(trace)) {
    throw Error(fmt::format("{} has a stack of more than {} frames, which is the limit",
                            paths.front(), FormatCount(kDeepestStack)));
  }
  return trace;
}

}  // namespace tracelode
