#include "formats/importers.h"

#include <algorithm>
#include <array>
#include <iterator>

#include "formats/etl/etl_reader.h"
#include "formats/folded/folded_reader.h"
#include "formats/gecko/gecko_reader.h"
#include "formats/jitdump/jitdump_reader.h"
#include "formats/perf/perf_reader.h"
#include "formats/perf/side_files.h"
#include "formats/perfetto/perfetto_reader.h"
#include "formats/pprof/pprof_reader.h"
#include "formats/speedscope/speedscope_reader.h"
#include "formats/tlode/tlode_reader.h"
#include "formats/trace_events/json_trace_reader.h"
#include "formats/v8/cpuprofile_reader.h"
#include "formats/v8/heapprofile_reader.h"
#include "formats/v8/heapsnapshot_reader.h"

namespace tracelode {
namespace {

using Inputs = std::vector<Input>;

Inputs FilesOf(std::string_view format, const ImportContext& context) {
  const auto found = context.files.find(&ImporterNamed(format));
  return found == context.files.end() ? Inputs() : found->second;
}

void ReadEtlFiles(const Inputs& files, const ImportContext& context) {
  etl::Supplements supplements = context.etl_supplements;
  for (const Input& file : FilesOf("perfetto", context)) {
    std::vector<OutsideCode> code = perfetto::ReadOutsideCode(file, context.progress);
    std::move(code.begin(), code.end(), std::back_inserter(supplements.outside_code));
  }
  etl::ReadEtl(files, supplements, context.trace, context.progress);
}

void ReadPerfFiles(const Inputs& files, const ImportContext& context) {
  Inputs others = FilesOf("perf-side-file", context);
  for (const Input& part : FilesOf("perf-part", context)) others.push_back(part);
  perf::ReadPerfData(files.front(), others, context.find_binary, context.trace, context.progress);
}

void ReadPprofFile(const Inputs& files, const ImportContext& context) {
  const auto find_elf = [&](const std::string& path, const std::string& build_id) {
    const perf::BinarySearch search = [&](const perf::MappingRecord& mapping,
                                          const perf::BinaryJudge& judge) {
      perf::SearchHereAndElsewhere(mapping, judge, context.find_binary);
    };
    return perf::Binaries(context.trace, search).Find({.build_id = build_id, .path = path});
  };
  pprof::ReadPprof(files.front(), find_elf, context.trace);
}

bool HasAnyKey(const FileHead& head, std::initializer_list<const char*> keys) {
  return std::any_of(keys.begin(), keys.end(),
                     [&](const char* key) { return head.json_keys.contains(key); });
}

constexpr auto kImporters = std::to_array<Importer>({
    {.name = "etl",
     .description = "an ETW trace",
     .role = ImportRole::kPartOfRecording,
     .limits_stack_depth = true,
     .recognises = [](const FileHead& head) { return etl::StartsLikeEtl(head.bytes); },
     .read = ReadEtlFiles},
    {.name = "tlode",
     .description = "a .tlode file",
     .recognises = [](const FileHead& head) { return tlode::StartsLikeTlode(head.bytes); },
     .read =
         [](const Inputs& files, const ImportContext& context) {
           tlode::ReadTlode(files.front(), context.trace, context.progress);
         }},
    {.name = "perf",
     .description = "a perf.data file",
     .rank = 1,
     .recognises = [](const FileHead& head) { return perf::StartsLikePerfData(head.bytes); },
     .read = ReadPerfFiles},
    {.name = "perf-side-file",
     .description = "a jitdump, perf map or marker file",
     .role = ImportRole::kSideFile,
     .rank = 1,
     .recognises =
         [](const FileHead& head) {
           return jitdump::StartsLikeJitdump(head.bytes) || perf::IsSideFileName(head.path);
         }},
    {.name = "perfetto",
     .description = "a Perfetto trace",
     .role = ImportRole::kSnapshots,
     .recognises =
         [](const FileHead& head) { return perfetto::StartsLikePerfettoTrace(head.bytes); },
     .read =
         [](const Inputs& files, const ImportContext& context) {
           perfetto::ReadPerfettoTrace(files.front(), *context.snapshots, context.progress);
         }},
    {.name = "trace-events",
     .description = "a JSON trace",
     .role = ImportRole::kSnapshots,
     .recognises =
         [](const FileHead& head) {
           return HasAnyKey(head,
                            {"traceEvents", "[]/ph", "[]/args", "displayTimeUnit", "otherData",
                             "metadata/source", "metadata/dataOrigin", "metadata/startTime"});
         },
     .read =
         [](const Inputs& files, const ImportContext& context) {
           trace_events::ReadJsonTrace(files.front(), *context.snapshots);
         }},
    {.name = "heapsnapshot",
     .description = "a heap snapshot",
     .role = ImportRole::kSnapshotSeries,
     .recognises = [](const FileHead& head) { return HasAnyKey(head, {"snapshot/meta"}); },
     .read =
         [](const Inputs& files, const ImportContext& context) {
           v8::ReadHeapSnapshots(files, context.keeps_strings, *context.snapshots);
         }},
    {.name = "cpuprofile",
     .description = "a .cpuprofile",
     .role = ImportRole::kPartOfRecording,
     .rank = 2,
     // A heap snapshot has nodes too.
     .recognises =
         [](const FileHead& head) {
           if (HasAnyKey(head, {"head/hitCount", "head/functionName"})) return true;
           return HasAnyKey(head, {"nodes", "timeDeltas"}) &&
                  !HasAnyKey(head, {"snapshot", "head"});
         },
     .read = [](const Inputs& files,
                const ImportContext& context) { v8::ReadCpuProfiles(files, context.trace); }},
    {.name = "heapprofile",
     .description = "a .heapprofile",
     .role = ImportRole::kSnapshotSeries,
     // The old form of .cpuprofile has a head too, and comes first.
     .recognises = [](const FileHead& head) { return HasAnyKey(head, {"head"}); },
     .read = [](const Inputs& files,
                const ImportContext& context) { v8::ReadHeapProfiles(files, *context.snapshots); }},
    {.name = "speedscope",
     .description = "a speedscope file",
     .rank = kRankOfSums,
     .recognises =
         [](const FileHead& head) {
           return HasAnyKey(head, {"profiles", "shared/frames", "activeProfileIndex"});
         },
     .read =
         [](const Inputs& files, const ImportContext& context) {
           speedscope::ReadSpeedscope(files.front(), context.trace);
         }},
    {.name = "gecko",
     .description = "a Firefox profile",
     .rank = 2,
     .recognises =
         [](const FileHead& head) {
           return HasAnyKey(head, {"libs", "meta", "shared/stringArray", "shared/stackTable",
                                   "shared/frameTable"});
         },
     .read =
         [](const Inputs& files, const ImportContext& context) {
           gecko::ReadGeckoProfile(files.front(), context.trace);
         }},
    {.name = "pprof",
     .description = "a pprof profile",
     .rank = kRankOfSums,
     .recognises = [](const FileHead& head) { return pprof::StartsLikePprof(head.bytes); },
     .read = ReadPprofFile},
    {.name = "folded",
     .description = "a file of folded stacks",
     .rank = kRankOfSums,
     .recognises =
         [](const FileHead& head) {
           return head.json_keys.empty() && folded::StartsLikeFoldedStacks(head.path, head.bytes);
         },
     .read =
         [](const Inputs& files, const ImportContext& context) {
           folded::ReadFoldedStacks(files.front(), context.trace);
         }},
    {.name = "perf-part",
     .description = "a part of what 'perf record --threads' wrote",
     .role = ImportRole::kSideFile,
     .rank = 1,
     .recognises = [](const FileHead& head) { return perf::IsPartName(head.path); }},
});

}  // namespace

std::span<const Importer> Importers() {
  return kImporters;
}

const Importer& ImporterNamed(std::string_view name) {
  return *std::find_if(kImporters.begin(), kImporters.end(),
                       [&](const Importer& importer) { return importer.name == name; });
}

}  // namespace tracelode
