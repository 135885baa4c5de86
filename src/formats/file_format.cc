#include "formats/file_format.h"

#include <fmt/core.h>

#include "base/io/file_type.h"
#include "base/io/folders.h"
#include "base/json/json_stream.h"
#include "base/text/paths.h"
#include "base/text/text.h"
#include "formats/etl/etl_reader.h"
#include "formats/perf/perf_reader.h"
#include "formats/tlode/tlode_reader.h"

namespace tracelode {
namespace {

constexpr std::string_view kReadFormats =
    "an ETW trace (.etl), a .tlode file, perf.data, a Chrome or Perfetto trace, a Firefox, V8, "
    "pprof or speedscope profile, folded stacks or a heap snapshot";

// A line for the sample, and then one with a tab for each frame, which ends in its module.
bool IsTextOfPerfScript(std::string_view text) {
  while (text.starts_with('#')) TakeUntil(text, '\n');
  const std::string_view sample = TakeUntil(text, '\n');
  const std::string_view frame = TakeUntil(text, '\n');
  return Trim(sample).ends_with(':') && frame.starts_with('\t') && frame.ends_with(')');
}

}  // namespace

const Importer* GuessFormat(std::string_view path, Bytes head) {
  const FileHead file = {path, head, json::OuterKeysOf(AsText(head))};
  for (const Importer& importer : Importers()) {
    if (importer.recognises(file)) return &importer;
  }
  return nullptr;
}

bool IsTlodeFile(const std::string& path) {
  return IsRegularFile(path) && tlode::StartsLikeTlode(OpenSource(path)->Read(0, kHeadSize));
}

bool IsWholeRecording(const std::string& path) {
  const Importer* format = IsRegularFile(path) ? GuessFormat(path, UnpackedHeadOf(path)) : nullptr;
  return format != nullptr && format->role == ImportRole::kWholeRecording;
}

std::string FileBehind(const std::string& path) {
  const std::string inner = path + (path.ends_with('/') ? "data" : "/data");
  const SharedSource file = TryOpenFile(inner);
  return file && perf::StartsLikePerfData(file->Read(0, kHeadSize)) ? inner : path;
}

bool IsHeapSnapshotFile(const std::string& path) {
  const SharedSource file = TryOpenFile(path);
  const Importer* format = file ? GuessFormat(path, file->Read(0, kHeadSize)) : nullptr;
  if (format == nullptr)
    return !IsFolder(path) && BaseName(path).find(".heapsnapshot") != std::string_view::npos;
  return format == &ImporterNamed("heapsnapshot");
}

std::variant<const Importer*, std::string> Identify(const Input& input) {
  const std::vector<uint8_t> head = input.source->Read(0, kHeadSize);
  const Importer* format = GuessFormat(FileNameOf(input), head);
  // An ETW trace is read even if its start is damaged, so that takes a closer look.
  const Importer* etl_format = &ImporterNamed("etl");
  if (format != nullptr && format != etl_format) return format;
  if (head.empty()) return fmt::format("{} is empty", input.name);
  if (format == nullptr) {
    if (const std::optional<std::string_view> type = UnreadArchiveType(head)) {
      return fmt::format("{} is {}, which Tracelode does not read; unpack it first", input.name,
                         *type);
    }
    if (IsTextOfPerfScript(AsText(head))) {
      return fmt::format(
          "{} is the text of 'perf script'; open its perf.data, or fold it with "
          "stackcollapse-perf.pl",
          input.name);
    }
    if (const std::optional<std::string_view> other = DescribeOtherFile(head)) {
      return fmt::format("{} is {}, not {}", input.name, *other, kReadFormats);
    }
  }
  switch (etl::Recognise(input.source)) {
    case etl::Recognition::kReadable:
      return etl_format;
    case etl::Recognition::kCutInHeader:
      return fmt::format("{} is an ETW trace cut off before its first event", input.name);
    case etl::Recognition::kOtherFormat:
      break;
  }
  return fmt::format("{} is not {}, nor an archive that holds one", input.name, kReadFormats);
}

}  // namespace tracelode
