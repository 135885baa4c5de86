#include "formats/etl/importers/unnamed_frames.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "base/text/text.h"

namespace tracelode::etl {
namespace {

constexpr ProblemKind kNoJScriptProvider = {
    "jscript_provider_missing",
    "Stacks with unnamed frames, because the trace has no Microsoft-JScript events",
    "Record that provider with keywords 0x3: xperf -start js -on Microsoft-JScript:0x3."};

constexpr ProblemKind kV8FlagMissing = {
    "v8_flag_missing", "Stacks with unnamed frames, because V8 was not told to report its code",
    "Start Node with --enable-etw-stack-walking --interpreted-frames-native-stack. Chromium and "
    "Electron take the same flags inside --js-flags."};

constexpr ProblemKind kFirefoxEtwDisabled = {
    "firefox_etw_disabled",
    "Stacks with unnamed frames, because Firefox was not told to report its code",
    "Start it with the environment variable ETW_ENABLED=1."};

constexpr ProblemKind kNoClrProvider = {
    "clr_provider_missing",
    "Stacks with unnamed frames, because the CLR's methods were not recorded",
    "Record Microsoft-Windows-DotNETRuntime with keyword 0x10 at level 5, and its rundown "
    "provider when stopping."};

constexpr ProblemKind kNoRundown = {
    "jit_rundown_missing",
    "Stacks with unnamed frames, because tracing began after start-up and no rundown lists the "
    "code compiled before",
    "Start tracing before the program, or ask for a rundown (xperf -capturestate). Firefox has "
    "none."};

constexpr ProblemKind kNoImages = {
    "image_events_missing",
    "Stacks with unnamed frames, because the trace does not say what the process had loaded",
    "Record with the kernel flags PROC_THREAD+LOADER. If the trace is unmerged, give all its "
    "files."};

constexpr ProblemKind kUnnamedAfterLoss = {
    "unnamed_frames_after_loss",
    "Stacks with unnamed frames, probably because the events that named them were lost",
    "Fix the loss of events, which is listed as another problem, and record again."};

constexpr ProblemKind kUnnamedFrames = {
    "unnamed_frames", "Stacks with a frame in no known module or JIT function",
    "V8 does not report Wasm, and reports its builtins only with --no-short-builtin-calls: pass "
    "that flag to Node if a script starts it. Runtimes do not report some stubs, and a stack walk "
    "can go wrong. If the program embeds a JavaScript engine, record Microsoft-JScript:0x3."};

constexpr ProblemKind kUnnamedKernelFrames = {
    "unnamed_kernel_frames", "Stacks with a kernel frame in no known driver",
    "A few come from code that the kernel or hypervisor generates. If there are many, record with "
    "the kernel flag LOADER."};

enum Runtime : uint8_t { kV8 = 1, kSpiderMonkey = 2, kChakra = 4, kClr = 8 };

// Programs and libraries that give a runtime away.
constexpr auto kRuntimeFiles = std::to_array<std::pair<std::string_view, Runtime>>({
    {"chrome.exe", kV8},
    {"chrome.dll", kV8},
    {"chrome_child.dll", kV8},
    {"chromium.exe", kV8},
    {"msedge.exe", kV8},
    {"msedge.dll", kV8},
    {"electron.exe", kV8},
    {"libcef.dll", kV8},
    {"node.exe", kV8},
    {"libnode.dll", kV8},
    {"deno.exe", kV8},
    {"d8.exe", kV8},
    {"v8.dll", kV8},
    {"firefox.exe", kSpiderMonkey},
    {"xul.dll", kSpiderMonkey},
    {"chakra.dll", kChakra},
    {"chakracore.dll", kChakra},
    {"jscript9.dll", kChakra},
    {"clr.dll", kClr},
    {"coreclr.dll", kClr},
    {"mscorwks.dll", kClr},
});

uint8_t RuntimesOfFile(std::string_view name) {
  const std::string lower = AsciiLower(name);
  for (const auto& [file, runtime] : kRuntimeFiles) {
    if (file == lower) return runtime;
  }
  return 0;
}

struct Evidence {
  uint8_t runtimes = 0;
  bool has_modules = false;
  bool has_v8_flag = false;
  bool predates_trace = false;
  JitCoverage jscript;
  JitCoverage clr;
};

Table<ProcessIndex, Evidence> GatherEvidence(const Trace& trace, const JitReports& reports) {
  Table<ProcessIndex, Evidence> table(trace.processes.size());
  for (const ProcessIndex index : trace.processes.indexes()) {
    const Process& process = trace.processes[index];
    // V8 takes underscores for dashes.
    std::string command_line(trace.strings[process.command_line]);
    std::replace(command_line.begin(), command_line.end(), '_', '-');

    Evidence& evidence = table[index];
    evidence.runtimes = RuntimesOfFile(trace.strings[process.name]);
    // Electron applications go by names of their own.
    if (command_line.find("--type=renderer") != std::string::npos) evidence.runtimes |= kV8;
    evidence.has_v8_flag = command_line.find("--enable-etw-") != std::string::npos;
    evidence.predates_trace = process.lifetime.begin == kBeforeTrace;
  }
  for (const ModuleLoad& load : trace.module_loads) {
    if (!load.process.valid()) continue;
    table[load.process].has_modules = true;
    table[load.process].runtimes |= RuntimesOfFile(trace.ModuleName(load.module));
  }
  for (const auto& [process, coverage] : reports.jscript) table[process].jscript = coverage;
  for (const auto& [process, coverage] : reports.clr) table[process].clr = coverage;
  return table;
}

std::vector<ProblemKind> FindCauses(const Evidence& evidence, bool trace_has_jscript) {
  const auto runs = [&](int runtimes) { return (evidence.runtimes & runtimes) != 0; };
  std::vector<ProblemKind> causes;

  const bool engine_is_silent = runs(kV8 | kSpiderMonkey | kChakra) && !evidence.jscript.has_events;
  if (engine_is_silent) {
    if (!trace_has_jscript) causes.push_back(kNoJScriptProvider);
    if (runs(kV8) && !evidence.has_v8_flag) causes.push_back(kV8FlagMissing);
    if (runs(kSpiderMonkey)) causes.push_back(kFirefoxEtwDisabled);
  }
  // An engine that is set up right is also silent if it compiled everything before the trace.
  const bool engine_would_report =
      evidence.jscript.has_events || (engine_is_silent && causes.empty());
  const bool lacks_rundown = (engine_would_report && !evidence.jscript.has_rundown) ||
                             (evidence.clr.has_events && !evidence.clr.has_rundown);
  if (evidence.predates_trace && lacks_rundown) causes.push_back(kNoRundown);
  if (runs(kClr) && !evidence.clr.has_events) causes.push_back(kNoClrProvider);
  if (!evidence.has_modules) causes.push_back(kNoImages);
  return causes;
}

}  // namespace

void ExplainUnnamedFrames(const StackAssembler& stacks, const JitReports& jit_reports,
                          bool records_were_lost, Trace& trace) {
  const Table<ProcessIndex, uint64_t>& counts = stacks.with_unnamed_user_frame();
  std::vector<ProcessIndex> affected;
  for (const ProcessIndex process : counts.indexes()) {
    if (counts[process] > 0) affected.push_back(process);
  }
  // A problem names only its first few places.
  std::stable_sort(affected.begin(), affected.end(),
                   [&](ProcessIndex a, ProcessIndex b) { return counts[a] > counts[b]; });

  const Table<ProcessIndex, Evidence> evidence = GatherEvidence(trace, jit_reports);
  for (const ProcessIndex process : affected) {
    std::vector<ProblemKind> causes = FindCauses(evidence[process], !jit_reports.jscript.empty());
    if (records_were_lost) causes.push_back(kUnnamedAfterLoss);
    if (causes.empty()) causes.push_back(kUnnamedFrames);
    for (const ProblemKind& cause : causes) {
      trace.problems.Add(cause, counts[process], trace.ProcessLabel(process));
    }
  }
  trace.problems.Add(kUnnamedKernelFrames, stacks.with_unnamed_kernel_frame());
}

}  // namespace tracelode::etl
