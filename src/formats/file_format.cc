#include "formats/file_format.h"

#include <fmt/core.h>

#include "base/file_type.h"
#include "base/text.h"
#include "formats/etl/etl_reader.h"
#include "formats/jitdump/jitdump_reader.h"
#include "formats/perf/perf_reader.h"
#include "formats/perf/side_files.h"
#include "formats/perfetto/perfetto_reader.h"
#include "formats/tlode/tlode_reader.h"

namespace tracelode {
namespace {

constexpr std::string_view kReadFormats =
    "an ETW trace (.etl), a .tlode file, perf.data, a Gecko or V8 profile, or a trace from "
    "Chromium";

std::optional<FileFormat> GuessJsonFormat(std::string_view text) {
  text = Trim(text);
  const auto has = [&](std::string_view key) { return text.find(key) != std::string_view::npos; };
  if (text.starts_with('[') && has("\"ph\"")) return FileFormat::kMemoryInfra;
  if (!text.starts_with('{')) return std::nullopt;
  if (has("\"traceEvents\"")) return FileFormat::kMemoryInfra;
  if (has("\"selfSize\"") || (has("\"head\"") && has("\"callFrame\"") && !has("\"hitCount\"")))
    return FileFormat::kHeapProfile;
  if (has("\"libs\"") || has("\"meta\"")) return FileFormat::kGecko;
  if (has("\"nodes\"") || has("\"timeDeltas\"")) return FileFormat::kCpuProfile;
  return std::nullopt;
}

}  // namespace

std::string_view DescriptionOf(FileFormat format) {
  switch (format) {
    case FileFormat::kEtl:
      return "an ETW trace";
    case FileFormat::kTlode:
      return "a .tlode file";
    case FileFormat::kPerf:
      return "a perf.data file";
    case FileFormat::kRuntimeFile:
      return "a jitdump, perf map or marker file";
    case FileFormat::kGecko:
      return "a Gecko profile";
    case FileFormat::kPerfetto:
      return "a Perfetto trace";
    case FileFormat::kMemoryInfra:
      return "a JSON trace";
    case FileFormat::kHeapProfile:
      return "a .heapprofile";
    case FileFormat::kCpuProfile:
      break;
  }
  return "a .cpuprofile";
}

std::optional<FileFormat> GuessFormat(std::string_view path, Bytes head) {
  if (tlode::StartsLikeTlode(head)) return FileFormat::kTlode;
  if (etl::StartsLikeEtl(head)) return FileFormat::kEtl;
  if (perf::StartsLikePerfData(head)) return FileFormat::kPerf;
  if (jitdump::StartsLikeJitdump(head) || perf::IsSideFileName(path))
    return FileFormat::kRuntimeFile;
  if (perfetto::StartsLikePerfettoTrace(head)) return FileFormat::kPerfetto;
  return GuessJsonFormat(AsText(head));
}

bool IsTlodeFile(const std::string& path) {
  return IsRegularFile(path) && tlode::StartsLikeTlode(OpenSource(path)->Read(0, kHeadSize));
}

std::variant<FileFormat, std::string> Identify(const Input& input) {
  const std::vector<uint8_t> head = input.source->Read(0, kHeadSize);
  const std::optional<FileFormat> format = GuessFormat(FileNameOf(input), head);
  if (format && format != FileFormat::kEtl) return *format;
  if (head.empty()) return fmt::format("{} is empty", input.name);
  if (!format) {
    if (const std::optional<std::string_view> type = UnreadArchiveType(head)) {
      return fmt::format("{} is {}, which Tracelode does not read; unpack it first", input.name,
                         *type);
    }
    if (const std::optional<std::string_view> other = DescribeOtherFile(head)) {
      return fmt::format("{} is {}, not {}", input.name, *other, kReadFormats);
    }
  }
  switch (etl::Recognise(input.source)) {
    case etl::Recognition::kReadable:
      return FileFormat::kEtl;
    case etl::Recognition::kCutInHeader:
      return fmt::format("{} is an ETW trace cut off before its first event", input.name);
    case etl::Recognition::kOtherFormat:
      break;
  }
  return fmt::format("{} is not {}, nor a zip or gzip file that holds one", input.name,
                     kReadFormats);
}

}  // namespace tracelode
