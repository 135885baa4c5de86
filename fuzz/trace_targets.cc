#include "base/error.h"
#include "formats/etl/etl_reader.h"
#include "formats/folded/folded_reader.h"
#include "formats/gecko/gecko_merge.h"
#include "formats/gecko/gecko_reader.h"
#include "formats/gecko/processed_reader.h"
#include "formats/load_trace.h"
#include "formats/perf/perf_reader.h"
#include "formats/perfetto/perfetto_reader.h"
#include "formats/pprof/pprof_reader.h"
#include "formats/speedscope/speedscope_reader.h"
#include "formats/tlode/chunks.h"
#include "formats/tlode/tlode_reader.h"
#include "formats/trace_events/json_trace_reader.h"
#include "formats/v8/cpuprofile_reader.h"
#include "formats/v8/heapprofile_reader.h"
#include "formats/v8/heapsnapshot_reader.h"
#include "fuzz/parts.h"
#include "support/etl/scenario.h"
#include "support/sample_files.h"

namespace tracelode::fuzz {
namespace {

constexpr const char* kInputName = "fuzzed-input";

Input InputOf(std::string_view bytes) {
  return {kInputName, SourceOf(bytes)};
}

bool ReadAndExamine(std::string_view input, const std::function<void(Trace&, Progress&)>& read) {
  Trace trace;
  try {
    Progress unseen;
    read(trace, unseen);
  } catch (const Error& error) {
    Require(std::string_view(error.what()).find(kInputName) != std::string_view::npos,
            std::string("this refusal names the file: ") + error.what());
    return false;
  }
  ExamineTrace(std::move(trace), input);
  return true;
}

void ReadRichScenario(Trace& trace) {
  static const std::array kFiles = {
      InputOf(test::BuildEtl(test::RichScenario() + MemoryScenario()))};
  Progress unseen;
  etl::ReadEtl(kFiles, {}, trace, unseen);
}

// Alone or beside a recording, by the input's length.
bool ReadSnapshots(std::string_view input,
                   const std::function<void(SnapshotImport&, Progress&)>& read) {
  return ReadAndExamine(input, [&](Trace& trace, Progress& progress) {
    if (input.size() % 4 == 0) ReadRichScenario(trace);
    SnapshotImport import(trace);
    read(import, progress);
    import.Finish();
  });
}

// Checksums would stop nearly every change. So an input may leave them out: it is then a list of
// chunks, each with its kind, two bytes for its size, and its content.
std::string WithChecksums(std::string_view input) {
  if (input.starts_with(tlode::kMagic)) return std::string(input);
  StringOutput file;
  tlode::WriteFileHeader(file);
  for (ByteReader reader(AsBytes(input)); !reader.empty();) {
    tlode::Chunk chunk = {std::string(AsText(reader.Take(4)))};
    const Bytes content = reader.Take(reader.U16());
    chunk.content = {content.begin(), content.end()};
    tlode::WriteChunk(chunk, file, DeflateEffort::kLow);
  }
  return file.Take();
}

}  // namespace

const Trace& RichTrace() {
  static const Trace kTrace = [] {
    Trace trace;
    ReadRichScenario(trace);
    return trace;
  }();
  return kTrace;
}

bool RunArchive(std::string_view input) {
  return ReadAndExamine(input, [&](Trace& trace, Progress& progress) {
    trace = LoadTrace({ScratchFile(kInputName, input)}, progress);
  });
}

bool RunEtl(std::string_view input) {
  std::vector<Input> files;
  for (std::string_view rest = input; !rest.empty();) {
    files.push_back(InputOf(TakePart(rest)));
    if (etl::Recognise(files.back().source) != etl::Recognition::kReadable) return false;
  }
  return !files.empty() && ReadAndExamine(input, [&](Trace& trace, Progress& progress) {
    etl::ReadEtl(files, {}, trace, progress);
  });
}

bool RunTlode(std::string_view input) {
  return ReadAndExamine(input, [&](Trace& trace, Progress& progress) {
    tlode::ReadTlode(InputOf(WithChecksums(input)), trace, progress);
  });
}

// The parts are perf.data, and the jitdump, perf map, marker file and program of its process 100.
bool RunPerf(std::string_view input) {
  std::string_view rest = input;
  const Input recording = InputOf(TakePart(rest));
  std::vector<Input> side_files;
  for (const char* name : {"jit-100.dump", "perf-100.map", "marker-100-101.txt"})
    side_files.push_back({name, SourceOf(TakePart(rest))});
  const auto find_program = [&](const perf::MappingRecord&, const perf::BinaryJudge& judge) {
    judge(SourceOf(rest));
  };
  return ReadAndExamine(input, [&](Trace& trace, Progress& progress) {
    perf::ReadPerfData(recording, side_files, find_program, trace, progress);
  });
}

bool RunPerfetto(std::string_view input) {
  return ReadSnapshots(input, [&](SnapshotImport& import, Progress& progress) {
    perfetto::ReadOutsideCode(InputOf(input), progress);
    perfetto::ReadPerfettoTrace(InputOf(input), import, progress);
  });
}

bool RunGecko(std::string_view input) {
  return ReadAndExamine(input, [&](Trace& trace, Progress&) {
    if (input.size() % 4 != 0) return gecko::ReadGeckoProfile(InputOf(input), trace);
    ReadRichScenario(trace);
    gecko::MergeGeckoProfile(InputOf(input),
                             {.origin = test::kScenarioStartNs, .wants_stacks = true}, trace);
  });
}

bool RunTraceEvents(std::string_view input) {
  return ReadSnapshots(input, [&](SnapshotImport& import, Progress&) {
    trace_events::ReadJsonTrace(InputOf(input), import);
  });
}

bool RunProcessed(std::string_view input) {
  return ReadAndExamine(
      input, [&](Trace& trace, Progress&) { gecko::ReadProcessedProfile(InputOf(input), trace); });
}

bool RunPprof(std::string_view input) {
  return ReadAndExamine(
      input, [&](Trace& trace, Progress&) { pprof::ReadPprof(InputOf(input), nullptr, trace); });
}

bool RunSpeedscope(std::string_view input) {
  return ReadAndExamine(
      input, [&](Trace& trace, Progress&) { speedscope::ReadSpeedscope(InputOf(input), trace); });
}

bool RunFolded(std::string_view input) {
  return ReadAndExamine(
      input, [&](Trace& trace, Progress&) { folded::ReadFoldedStacks(InputOf(input), trace); });
}

bool RunV8Profile(std::string_view input) {
  const std::vector<Input> files = {InputOf(input), InputOf(input)};
  if (input.find("\"selfSize\"") == std::string_view::npos) {
    return ReadAndExamine(input,
                          [&](Trace& trace, Progress&) { v8::ReadCpuProfiles(files, trace); });
  }
  return ReadSnapshots(
      input, [&](SnapshotImport& import, Progress&) { v8::ReadHeapProfiles(files, import); });
}

bool RunHeapSnapshot(std::string_view input) {
  return ReadSnapshots(input, [&](SnapshotImport& import, Progress&) {
    v8::ReadHeapSnapshots({InputOf(input), InputOf(input)}, input.size() % 2 == 0, import);
  });
}

}  // namespace tracelode::fuzz
