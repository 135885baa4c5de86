#include "fuzz/targets.h"

#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stdexcept>

#include "base/text/text.h"
#include "base/text/utf8.h"
#include "fuzz/parts.h"

namespace tracelode::fuzz {
namespace {

// docs/internals/testing.md says which parsers each one reaches.
constexpr auto kTargets = std::to_array<Target>({
    {"archive", RunArchive, ArchiveSeeds, MutateBinary},
    {"etl", RunEtl, EtlSeeds, MutateBinary},
    {"tlode", RunTlode, TlodeSeeds, MutateBinary},
    {"perf", RunPerf, PerfSeeds, MutateBinary},
    {"perfetto", RunPerfetto, PerfettoSeeds, MutateProtobuf},
    {"gecko", RunGecko, GeckoSeeds, MutateJson},
    {"processed", RunProcessed, ProcessedSeeds, MutateJson},
    {"trace_events", RunTraceEvents, TraceEventsSeeds, MutateJson},
    {"pprof", RunPprof, PprofSeeds, MutateProtobuf},
    {"speedscope", RunSpeedscope, SpeedscopeSeeds, MutateJson},
    {"folded", RunFolded, FoldedSeeds, MutateText},
    {"v8_profile", RunV8Profile, V8ProfileSeeds, MutateJson},
    {"heap_snapshot", RunHeapSnapshot, HeapSnapshotSeeds, MutateText},
    {"pdb", RunSymbolFile, PdbSeeds, MutateBinary},
    {"binary", RunSymbolFile, BinarySeeds, MutateBinary},
    {"symbol_text", RunSymbolFile, SymbolTextSeeds, MutateText},
    {"source_map", RunSourceMap, SourceMapSeeds, MutateJson},
    {"unwinder", RunUnwinder, UnwinderSeeds, MutateBinary},
    {"labels", RunLabels, LabelSeeds, MutateText},
    {"small_texts", RunSmallTexts, SmallTextSeeds, MutateText},
    {"viewer_query", RunViewerQuery, ViewerQuerySeeds, MutateText},
    {"run_archive", RunSpeedometerArchive, SpeedometerArchiveSeeds, MutateJson},
    {"ring", RunRing, RingSeeds, MutateBinary},
    {"call_ring", RunCallRing, CallRingSeeds, MutateBinary},
    {"producer", RunProducer, ProducerSeeds, MutateProtobuf},
    {"node_events", RunNodeEvents, NodeEventsSeeds, MutateText},
    {"task", RunTask, TaskSeeds, MutateText},
    {"v8_memory", RunV8Memory, V8MemorySeeds, MutateBinary},
    {"hotspot_memory", RunHotSpotMemory, HotSpotMemorySeeds, MutateBinary},
    {"relay", RunRelay, RelaySeeds, MutateBinary},
    {"jit_rules", RunJitRules, JitRulesSeeds, MutateBinary},
});

struct RemovedFolder {
  RemovedFolder() : path(std::filesystem::temp_directory_path() / "tracelode-fuzz-XXXXXX") {
    Require(mkdtemp(path.data()) != nullptr, "a temporary folder can be made");
  }
  RemovedFolder(const RemovedFolder&) = delete;
  RemovedFolder& operator=(const RemovedFolder&) = delete;
  ~RemovedFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::string path;
};

}  // namespace

std::span<const Target> AllTargets() {
  return kTargets;
}

void Require(bool holds, std::string_view property) {
  if (!holds) throw std::logic_error("it does not hold that " + std::string(property));
}

void RequireUtf8(std::string_view text) {
  Require(NarrowToUtf8(AsBytes(text)) == text, "text is valid UTF-8");
}

std::string_view TakePart(std::string_view& input) {
  const std::string_view part = input.substr(0, input.find(kPartBreak));
  input.remove_prefix(std::min(input.size(), part.size() + kPartBreak.size()));
  return part;
}

SharedSource SourceOf(std::string_view bytes) {
  return MemorySource({bytes.begin(), bytes.end()});
}

const std::string& ScratchFolder() {
  static const RemovedFolder kFolder;
  return kFolder.path;
}

std::string ScratchFile(const std::string& name, std::string_view bytes) {
  const std::filesystem::path path = ScratchFolder() + "/" + name;
  std::filesystem::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

}  // namespace tracelode::fuzz
