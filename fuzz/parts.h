#pragma once

#include <string>
#include <string_view>

#include "base/io/byte_source.h"
#include "fuzz/targets.h"
#include "trace/model/trace.h"

// What the files of this folder share.
namespace tracelode::fuzz {

// Throws a std::logic_error unless the property holds.
void Require(bool holds, std::string_view property);
void RequireUtf8(std::string_view text);

// An input may be several files, with this between them.
constexpr std::string_view kPartBreak = "\n--part--\n";
std::string_view TakePart(std::string_view& input);

SharedSource SourceOf(std::string_view bytes);
// For a reader that takes a path. The file lasts until the next call with its name.
std::string ScratchFile(const std::string& name, std::string_view bytes);
const std::string& ScratchFolder();

// Asks a few of the questions that the commands ask, chosen by `input`, and checks the answers.
void ExamineTrace(Trace trace, std::string_view input);
// With a row in every table.
const Trace& RichTrace();

std::string MutateBinary(std::string input, Random& random);
std::string MutateText(std::string input, Random& random);
std::string MutateJson(std::string input, Random& random);
std::string MutateProtobuf(std::string input, Random& random);

bool RunArchive(std::string_view input);
bool RunEtl(std::string_view input);
bool RunTlode(std::string_view input);
bool RunPerf(std::string_view input);
bool RunPerfetto(std::string_view input);
bool RunGecko(std::string_view input);
bool RunProcessed(std::string_view input);
bool RunTraceEvents(std::string_view input);
bool RunPprof(std::string_view input);
bool RunSpeedscope(std::string_view input);
bool RunFolded(std::string_view input);
bool RunV8Profile(std::string_view input);
bool RunHeapSnapshot(std::string_view input);
bool RunSymbolFile(std::string_view input);
bool RunSourceMap(std::string_view input);
bool RunUnwinder(std::string_view input);
bool RunLabels(std::string_view input);
bool RunSmallTexts(std::string_view input);
bool RunViewerQuery(std::string_view input);
bool RunSpeedometerArchive(std::string_view input);
bool RunRing(std::string_view input);
bool RunCallRing(std::string_view input);
bool RunProducer(std::string_view input);
bool RunNodeEvents(std::string_view input);
bool RunTask(std::string_view input);
bool RunV8Memory(std::string_view input);
bool RunHotSpotMemory(std::string_view input);
bool RunRelay(std::string_view input);
bool RunJitRules(std::string_view input);

Seeds ArchiveSeeds(const std::string& folder);
Seeds EtlSeeds(const std::string& folder);
Seeds TlodeSeeds(const std::string& folder);
Seeds PerfSeeds(const std::string& folder);
Seeds PerfettoSeeds(const std::string& folder);
Seeds GeckoSeeds(const std::string& folder);
Seeds ProcessedSeeds(const std::string& folder);
Seeds TraceEventsSeeds(const std::string& folder);
Seeds PprofSeeds(const std::string& folder);
Seeds SpeedscopeSeeds(const std::string& folder);
Seeds FoldedSeeds(const std::string& folder);
Seeds V8ProfileSeeds(const std::string& folder);
Seeds HeapSnapshotSeeds(const std::string& folder);
Seeds PdbSeeds(const std::string& folder);
Seeds BinarySeeds(const std::string& folder);
Seeds SymbolTextSeeds(const std::string& folder);
Seeds SourceMapSeeds(const std::string& folder);
Seeds UnwinderSeeds(const std::string& folder);
Seeds LabelSeeds(const std::string& folder);
Seeds SmallTextSeeds(const std::string& folder);
Seeds ViewerQuerySeeds(const std::string& folder);
Seeds SpeedometerArchiveSeeds(const std::string& folder);
Seeds RingSeeds(const std::string& folder);
Seeds CallRingSeeds(const std::string& folder);
Seeds ProducerSeeds(const std::string& folder);
Seeds NodeEventsSeeds(const std::string& folder);
Seeds TaskSeeds(const std::string& folder);
Seeds V8MemorySeeds(const std::string& folder);
Seeds HotSpotMemorySeeds(const std::string& folder);
Seeds RelaySeeds(const std::string& folder);
Seeds JitRulesSeeds(const std::string& folder);

// A scenario with the events of heaps and virtual memory.
std::string MemoryScenario();
// A small program with inlined calls, built by `compiler`.
std::string SmallElfFile(const std::string& folder, const std::string& compiler);

}  // namespace tracelode::fuzz
