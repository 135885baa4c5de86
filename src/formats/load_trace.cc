#include "formats/load_trace.h"

#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <iterator>

#include "base/error.h"
#include "base/io/file_type.h"
#include "base/io/inputs.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "formats/file_format.h"
#include "trace/engines/process_roles.h"
#include "trace/model/stack_depth.h"

namespace tracelode {
namespace {

constexpr ProblemKind kDamagedArchive = {
    "damaged_archive", "Archives or members that did not unpack cleanly",
    "The unpacked data was read, but may be incomplete or wrong. Get the file again."};

constexpr ProblemKind kSkippedMember = {"skipped_archive_member",
                                        "Archive members that were left out",
                                        "Their events are missing from every result."};

constexpr ProblemKind kUnusedFile = {"unused_file", "Files beside the recording that were left out",
                                     "The recording itself was read. To open another recording in "
                                     "the same archive, unpack it first."};

bool IsTraceMember(std::string_view path, Bytes head) {
  // The name only serves to explain why a member that should be a trace is none.
  const std::string name = AsciiLower(path);
  // Symbol stores keep files in cabinets, under names that end in an underscore.
  const bool may_hold_trace = UnreadArchiveType(head).has_value() && !name.ends_with('_');
  return GuessFormat(path, head) != nullptr || name.ends_with(".etl") || name.ends_with(".tlode") ||
         may_hold_trace;
}

void ReadSnapshotFiles(ImportContext context) {
  const auto has_snapshots = [](const auto& entry) { return entry.first->reads_snapshots(); };
  if (std::none_of(context.files.begin(), context.files.end(), has_snapshots)) return;
  const bool has_recording = !context.trace.recording.format.empty();
  SnapshotImport snapshots(context.trace);
  context.snapshots = &snapshots;
  // An archive may have a file beside the recording that adds nothing to it.
  const auto read_if_usable = [&](const Importer& format, const std::vector<Input>& inputs) {
    try {
      format.read(inputs, context);
    } catch (const Error& error) {
      if (!has_recording) throw;
      context.trace.problems.Add(kUnusedFile, 1, error.what());
    }
  };
  for (const auto& [format, inputs] : context.files) {
    if (format->role == ImportRole::kSnapshotSeries) read_if_usable(*format, inputs);
    if (format->role != ImportRole::kSnapshots) continue;
    for (const Input& input : inputs) read_if_usable(*format, {input});
  }
  snapshots.Finish();
}

void KeepLowestRank(FilesByFormat& files, ProblemList& problems) {
  int lowest = INT_MAX;
  for (const auto& [format, inputs] : files) {
    if (format->reads_recording()) lowest = std::min(lowest, format->rank);
  }
  for (const auto& [format, inputs] : files) {
    if (format->rank <= lowest || !format->reads_recording()) continue;
    for (const Input& input : inputs) problems.Add(kUnusedFile, 1, input.name);
  }
  std::erase_if(files, [&](const auto& entry) { return entry.first->rank > lowest; });
}

void AddUsableFiles(const std::string& path, Progress& progress, FilesByFormat& files,
                    ProblemList& problems) {
  UnpackedPath unpacked = UnpackPath(FileBehind(path), IsTraceMember, progress);
  FilesByFormat found;
  for (Input& file : unpacked.files) {
    std::variant<const Importer*, std::string> identified = Identify(file);
    if (const auto* format = std::get_if<const Importer*>(&identified)) {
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
  KeepLowestRank(found, problems);
  for (auto& [format, inputs] : found) {
    std::move(inputs.begin(), inputs.end(), std::back_inserter(files[format]));
  }
  for (const std::string& note : unpacked.damage) problems.Add(kDamagedArchive, 1, note);
  for (const std::string& note : unpacked.skipped) problems.Add(kSkippedMember, 1, note);
}

void CheckThatTheyGoTogether(const FilesByFormat& files) {
  std::vector<const Importer*> recordings;
  for (const auto& [format, inputs] : files) {
    if (format->reads_recording()) recordings.push_back(format);
  }
  for (const auto& [format, inputs] : files) {
    if (format->role == ImportRole::kSideFile && !files.contains(&ImporterNamed("perf"))) {
      throw Error(fmt::format("{} is {}, which cannot be read alone; name its perf.data file too",
                              inputs.front().name, format->description));
    }
    if (format->role == ImportRole::kWholeRecording &&
        (inputs.size() > 1 || recordings.size() > 1)) {
      throw Error(
          fmt::format("{} is {}, which holds a whole recording; open it alone, outside any archive",
                      inputs.front().name, format->description));
    }
  }
  if (recordings.size() > 1) {
    throw Error(fmt::format("{} and {} cannot be opened together", recordings[0]->description,
                            recordings[1]->description));
  }
}

}  // namespace

Trace LoadTrace(const std::vector<std::string>& paths, Progress& progress,
                const perf::BinarySearch& find_binary, const etl::Supplements& etl_supplements,
                bool keeps_strings) {
  Trace trace;
  FilesByFormat files;
  for (const std::string& path : paths) AddUsableFiles(path, progress, files, trace.problems);
  CheckThatTheyGoTogether(files);

  const ImportContext context = {files, find_binary, etl_supplements,
                                 trace, progress,    keeps_strings};
  for (const auto& [format, inputs] : files) {
    if (format->reads_recording()) format->read(inputs, context);
  }
  ReadSnapshotFiles(context);
  AssignBrowserRoles(trace);
  const bool is_depth_limited = std::all_of(files.begin(), files.end(), [](const auto& entry) {
    return entry.first->limits_stack_depth;
  });
  if (!is_depth_limited && HasTooDeepStack(trace)) {
    throw Error(fmt::format("{} has a stack of more than {} frames, which is the limit",
                            paths.front(), FormatCount(kDeepestStack)));
  }
  return trace;
}

}  // namespace tracelode
