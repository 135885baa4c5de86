#include "formats/importers.h"

#include <algorithm>
#include <array>
#include <iterator>

#include "formats/etl/etl_reader.h"
#include "formats/gecko/gecko_reader.h"
#include "formats/jitdump/jitdump_reader.h"
#include "formats/memory_infra/memory_infra_reader.h"
#include "formats/perf/perf_reader.h"
#include "formats/perf/side_files.h"
#include "formats/perfetto/perfetto_reader.h"
#include "formats/tlode/tlode_reader.h"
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
     .read =
         [](const Inputs& files, const ImportContext& context) {
           perf::ReadPerfData(files.front(), FilesOf("perf-side-file", context),
                              context.find_binary, context.trace, context.progress);
         }},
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
           return HasAnyKey(head, {"traceEvents", "[]/ph"});
         },
     .read =
         [](const Inputs& files, const ImportContext& context) {
           memory_infra::ReadMemoryInfra(files.front(), *context.snapshots);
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
           return HasAnyKey(head, {"nodes", "timeDeltas"}) &&
                  !HasAnyKey(head, {"snapshot", "head"});
         },
     .read = [](const Inputs& files,
                const ImportContext& context) { v8::ReadCpuProfiles(files, context.trace); }},
    {.name = "heapprofile",
     .description = "a .heapprofile",
     .role = ImportRole::kSnapshotSeries,
     // The old form of .cpuprofile has a head too.
     .recognises =
         [](const FileHead& head) {
           return HasAnyKey(head, {"head"}) &&
                  !HasAnyKey(head, {"head/hitCount", "head/functionName"});
         },
     .read = [](const Inputs& files,
                const ImportContext& context) { v8::ReadHeapProfiles(files, *context.snapshots); }},
    {.name = "gecko",
     .description = "a Gecko profile",
     .rank = 2,
     .recognises =
         [](const FileHead& head) {
           return HasAnyKey(head, {"libs", "meta"});
         },
     .read =
         [](const Inputs& files, const ImportContext& context) {
           gecko::ReadGeckoProfile(files.front(), context.trace);
         }},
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
