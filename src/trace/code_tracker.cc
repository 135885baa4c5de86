#include "trace/code_tracker.h"

#include <algorithm>
#include <array>

namespace tracelode {

void CodeTracker::ObserveModule(Sighting sighting, TimeNs time, ProcessIndex process, uint64_t base,
                                const Module& module) {
  CodeTimeline& timeline =
      (module.is_kernel ? kernel_modules_ : spaces_.GrowTo(process).modules).timeline;
  const AddressRange addresses = AddressRange::OfSize(base, module.size);

  // The events about one load differ in how much of the module's identity they carry.
  CodeSpan* live = sighting == Sighting::kStart ? nullptr : timeline.LiveSpanAt(base);
  if (live != nullptr && live->addresses == addresses) {
    if (!trace_.modules[ModuleIndex(live->code)].debug_id.valid() && module.debug_id.valid()) {
      live->code = trace_.modules.Intern(module).value();
    }
    timeline.Observe(sighting, time, addresses, live->code);
  } else {
    timeline.Observe(sighting, time, addresses, trace_.modules.Intern(module).value());
  }
}

bool CodeTracker::ObserveJitCode(Sighting sighting, TimeNs time, ProcessIndex process,
                                 AddressRange addresses, const JitName& name) {
  const JitFunctionIndex function = trace_.jit_functions.Intern(
      {trace_.strings.Intern(name.function), trace_.strings.Intern(name.url), name.line,
       name.column, name.kind});
  const FrameIndex frame = trace_.frames.Intern(Frame::Jit(function, name.tier));
  return spaces_.GrowTo(process).jit.timeline.Observe(sighting, time, addresses, frame.value());
}

void CodeTracker::Seal() {
  SealModules(kernel_modules_, ProcessIndex());
  for (const ProcessIndex process : spaces_.indexes()) {
    AddressSpace& space = spaces_[process];
    SealModules(space.modules, process);
    space.jit.index = CodeIndex(space.jit.timeline.spans());
  }
}

TimeRange CodeTracker::Locate(ProcessIndex process, TimeNs time, std::span<const uint64_t> stack,
                              std::span<CodeLocation> locations) const {
  const AddressSpace& space = process.value() < spaces_.size() ? spaces_[process] : empty_space_;
  TimeRange valid;
  for (size_t first = 0; first < stack.size(); first += CodeIndex::kMostAtOnce) {
    const size_t count = std::min(CodeIndex::kMostAtOnce, stack.size() - first);
    const std::span<CodeLocation> part = locations.subspan(first, count);
    for (size_t i = 0; i < count; ++i) part[i].is_return_address = first + i > 0;
    if (LocateAll(space, time, stack.subspan(first, count), part, valid)) continue;

    // Where no code precedes an address, it is no return address but the place of a fault.
    for (size_t i = 0; i < count; ++i) {
      if (part[i].jit_frame.valid() || part[i].module.valid() || !part[i].is_return_address)
        continue;
      part[i].is_return_address = false;
      LocateAll(space, time, stack.subspan(first + i, 1), part.subspan(i, 1), valid);
    }
  }
  return valid;
}

bool CodeTracker::LocateAll(const AddressSpace& space, TimeNs time,
                            std::span<const uint64_t> addresses, std::span<CodeLocation> locations,
                            TimeRange& valid) const {
  using Found = std::array<const CodeIndex::Entry*, CodeIndex::kMostAtOnce>;
  // A call can be its function's last instruction, and return into the next function.
  std::array<uint64_t, CodeIndex::kMostAtOnce> storage;
  const std::span<uint64_t> running = std::span(storage).first(addresses.size());
  for (size_t i = 0; i < running.size(); ++i) {
    running[i] = addresses[i] - (locations[i].is_return_address ? 1 : 0);
  }
  Found in_jit;
  Found in_modules;
  space.jit.index.Find(running, time, in_jit, valid);
  space.modules.index.Find(running, time, in_modules, valid);

  bool found_all = true;
  for (size_t i = 0; i < running.size(); ++i) {
    const CodeIndex::Entry* jit = in_jit[i];
    const CodeIndex::Entry* module = in_modules[i];
    // Engines name code inside their own module, and those names win. But a module that arrives
    // later has replaced JIT code whose unload went unreported.
    const bool is_jit = jit != nullptr &&
                        (module == nullptr ||
                         module->lifetime.begin <= space.jit.timeline.spans()[jit->span].last_seen);
    locations[i].jit_frame = is_jit ? FrameIndex(jit->code) : FrameIndex();
    locations[i].module = {};
    if (is_jit) continue;

    if (module == nullptr)
      kernel_modules_.index.Find(running.subspan(i, 1), time, {&module, 1}, valid);
    if (module == nullptr) {
      found_all = false;
    } else {
      locations[i].module = ModuleIndex(module->code);
      locations[i].offset = addresses[i] - module->base;
    }
  }
  return found_all;
}

void CodeTracker::SealModules(CodeMap& modules, ProcessIndex process) {
  modules.index = CodeIndex(modules.timeline.spans());
  for (const CodeSpan& span : modules.timeline.spans()) {
    if (span.lifetime.empty()) continue;
    trace_.module_loads.push_back(
        {ModuleIndex(span.code), process, span.addresses.begin, span.lifetime});
  }
}

}  // namespace tracelode
