#include "formats/load_trace.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "base/error.h"
#include "base/file_type.h"
#include "base/inputs.h"
#include "base/text.h"
#include "formats/etl/etl_reader.h"
#include "formats/tlode/tlode_reader.h"

namespace tracelode {
namespace {

constexpr ProblemKind kDamagedArchive = {
    "damaged_archive", "Archives or members that did not unpack cleanly",
    "What came out was read, but may be incomplete or wrong. Get the file again."};

constexpr ProblemKind kSkippedMember = {"skipped_archive_member",
                                        "Archive members that were left out",
                                        "Their events are missing from every result."};

bool IsTraceMember(std::string_view path, Bytes head) {
  // The name only serves to explain why a member that should be a trace is none.
  const std::string name = AsciiLower(path);
  // Symbol stores keep files in cabinets, under names that end in an underscore.
  const bool may_hold_trace = UnreadArchiveType(head).has_value() && !name.ends_with('_');
  return etl::StartsLikeEtl(head) || tlode::StartsLikeTlode(head) || name.ends_with(".etl") ||
         name.ends_with(".tlode") || may_hold_trace;
}

// A clause that names the file and the cause, if it cannot be read as a trace.
std::optional<std::string> WhyUnusable(const Input& input) {
  const std::vector<uint8_t> head = input.source->Read(0, kHeadSize);
  if (head.empty()) return fmt::format("{} is empty", input.name);
  if (tlode::StartsLikeTlode(head)) return std::nullopt;
  if (!etl::StartsLikeEtl(head)) {
    if (const std::optional<std::string_view> type = UnreadArchiveType(head)) {
      return fmt::format("{} is {}, which Tracelode does not read; unpack it first", input.name,
                         *type);
    }
    if (const std::optional<std::string_view> other = DescribeOtherFile(head)) {
      return fmt::format("{} is {}, not an ETW trace (.etl) or a .tlode file", input.name, *other);
    }
  }
  switch (etl::Recognise(input.source)) {
    case etl::Recognition::kReadable:
      return std::nullopt;
    case etl::Recognition::kCutInHeader:
      return fmt::format("{} is an ETW trace cut off before its first event", input.name);
    case etl::Recognition::kOtherFormat:
      break;
  }
  return fmt::format(
      "{} is not an ETW trace (.etl) or a .tlode file, nor a zip or gzip file that holds one",
      input.name);
}

void AddUsableFiles(const std::string& path, Progress& progress, std::vector<Input>& files,
                    ProblemList& problems) {
  UnpackedPath unpacked = UnpackPath(path, IsTraceMember, progress);
  const size_t files_before = files.size();
  for (Input& file : unpacked.files) {
    if (std::optional<std::string> reason = WhyUnusable(file)) {
      unpacked.skipped.push_back(std::move(*reason));
    } else {
      files.push_back(std::move(file));
    }
  }

  if (files.size() == files_before) {
    if (!unpacked.damage.empty()) {
      throw Error(fmt::format("{}, and no trace could be taken from it", unpacked.damage.front()));
    }
    if (!unpacked.skipped.empty()) throw Error(unpacked.skipped.front());
    throw Error(
        fmt::format("{} is a zip archive that holds no ETW trace (.etl) or .tlode file", path));
  }
  for (const std::string& note : unpacked.damage) problems.Add(kDamagedArchive, 1, note);
  for (const std::string& note : unpacked.skipped) problems.Add(kSkippedMember, 1, note);
}

}  // namespace

Trace LoadTrace(const std::vector<std::string>& paths, Progress& progress) {
  Trace trace;
  std::vector<Input> files;
  for (const std::string& path : paths) AddUsableFiles(path, progress, files, trace.problems);

  const auto saved = std::find_if(files.begin(), files.end(), [](const Input& file) {
    return tlode::StartsLikeTlode(file.source->Read(0, kHeadSize));
  });
  if (saved == files.end()) {
    etl::ReadEtl(files, trace, progress);
  } else if (files.size() == 1) {
    tlode::ReadTlode(*saved, trace, progress);
  } else {
    throw Error(fmt::format("{} is a .tlode file, which holds a whole recording; open it alone",
                            saved->name));
  }
  return trace;
}

}  // namespace tracelode
