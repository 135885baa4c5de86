#include "trace/model/trace.h"

#include <fmt/core.h>

#include "base/text/paths.h"
#include "base/text/text.h"
#include "trace/code/jit_name.h"

namespace tracelode {

uint64_t EventProvider::RecordCount() const {
  uint64_t total = 0;
  for (const EventCount& event : events) total += event.count;
  return total;
}

TimeRange Trace::Extent() const {
  TimeRange extent = {0, std::max<TimeNs>(recording.duration, 0)};
  if (samples.size() > 0) {
    extent = {std::min(extent.begin, samples.time.front()),
              std::max(extent.end, samples.time.back())};
  }
  return {extent.begin, extent.end + 1};
}

std::string_view Trace::ProcessName(ProcessIndex process) const {
  const StringIndex name = processes[process].name;
  return name.valid() ? strings[name] : "unknown";
}

std::string Trace::ProcessTitle(ProcessIndex process) const {
  std::string title(ProcessName(process));
  for (const StringIndex part : {processes[process].role, processes[process].site}) {
    if (!part.valid()) continue;
    // Chromium's own traces name a process by its role, as in "WebUI Top Renderer".
    const std::string words = AsciiLower(fmt::format(" {} ", title));
    if (words.find(AsciiLower(fmt::format(" {} ", strings[part]))) == std::string::npos)
      title.append(" ").append(strings[part]);
  }
  return title;
}

std::string Trace::ProcessLabel(ProcessIndex process) const {
  return fmt::format("{} ({})", ProcessTitle(process), processes[process].pid);
}

std::string Trace::ThreadInProcess(ThreadIndex thread) const {
  return fmt::format("{} in {}", ThreadLabel(thread), ProcessLabel(threads[thread].process));
}

std::string Trace::ThreadLabel(ThreadIndex thread) const {
  const Thread& row = threads[thread];
  if (!row.name.valid()) return fmt::format("thread {}", row.tid);
  return fmt::format("{} ({})", strings[row.name], row.tid);
}

std::string_view Trace::ModuleName(ModuleIndex module) const {
  return BaseName(strings[modules[module].path]);
}

CodeKind Trace::KindOf(const Frame& frame) const {
  if (frame.type() == Frame::Type::kJit) return jit_functions[frame.jit_function()].kind;
  if (frame.type() != Frame::Type::kNative) return CodeKind::kUnknown;
  return modules[frame.module()].is_kernel ? CodeKind::kKernel : CodeKind::kNative;
}

CodeKind Trace::KindOf(FrameIndex frame) const {
  if (const PlaceIndex place = symbols.of_frame.GetOrDefault(frame); place.valid()) {
    const BuiltinName builtin = BuiltinOfSymbol(strings[symbols.places[place].function]);
    if (!builtin.function.empty()) return builtin.kind;
  }
  return KindOf(frames[frame]);
}

const JitFunction& Trace::SourceOf(JitFunctionIndex function) const {
  const auto original = symbols.originals.find(function);
  return original == symbols.originals.end() ? jit_functions[function] : original->second;
}

Table<ModuleIndex, ModuleIndex> Trace::FirstOfEachBuild() const {
  HashMap<std::tuple<std::string, StringIndex, StringIndex, uint32_t, bool>, ModuleIndex> known;
  Table<ModuleIndex, ModuleIndex> first;
  for (const ModuleIndex index : modules.indexes()) {
    const Module& module = modules[index];
    const bool has_identity = module.debug_id.valid() || module.build_id.valid();
    // A PDB's identity is enough, but that of an ELF file without a build id is weak.
    const uint32_t checksum = module.debug_file.valid() ? 0 : module.checksum;
    const std::tuple key(AsciiLower(ModuleName(index)), module.debug_id, module.build_id, checksum,
                         module.is_kernel);
    first.Add(has_identity ? known.try_emplace(key, index).first->second : index);
  }
  return first;
}

}  // namespace tracelode
