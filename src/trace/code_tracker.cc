#include "trace/code_tracker.h"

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

CodeTracker::Resolution CodeTracker::Resolve(ProcessIndex process, TimeNs time, uint64_t address,
                                             bool is_return_address) const {
  TimeRange valid;
  // A call can be its function's last instruction, and return into the next function. Where no
  // code precedes the address, it is no return address but the place of a fault or interrupt.
  Hit hit = is_return_address ? Find(process, time, address - 1, valid) : Hit();
  if (hit.jit == nullptr && hit.module == nullptr) {
    is_return_address = false;
    hit = Find(process, time, address, valid);
  }

  if (hit.jit != nullptr) return {trace_.frames[FrameIndex(hit.jit->code)], valid};
  if (hit.module == nullptr) return {Frame::Address(address), valid};
  const uint64_t offset = address - hit.module->addresses.begin;
  return {Frame::Native(ModuleIndex(hit.module->code), offset, is_return_address), valid};
}

CodeTracker::Hit CodeTracker::Find(ProcessIndex process, TimeNs time, uint64_t address,
                                   TimeRange& valid) const {
  const auto search = [&](const CodeMap& map) {
    const CodeIndex::Match match = map.index.Find(address, time);
    valid = valid.Intersect(match.valid);
    return match.span;
  };
  Hit hit;
  if (process.value() < spaces_.size()) {
    hit = {search(spaces_[process].modules), search(spaces_[process].jit)};
  }
  if (hit.jit == nullptr && hit.module == nullptr) hit.module = search(kernel_modules_);

  // Engines name code inside their own module, and those names win. But a module that arrives
  // later has replaced JIT code whose unload went unreported.
  if (hit.jit != nullptr && hit.module != nullptr &&
      hit.module->lifetime.begin > hit.jit->last_seen) {
    hit.jit = nullptr;
  }
  return hit;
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
