#include "record/linux/probe/probe_service.h"

#include <fmt/core.h>

#include <filesystem>

#include "base/io/byte_source.h"
#include "record/heap_problems.h"
#include "record/linux/os/clock.h"
#include "record/linux/os/sockets.h"
#include "record/machine.h"

namespace tracelode::record {
namespace {

constexpr ProblemKind kVmNotSeen = {
    "vm_not_seen",
    "Processes whose virtual-memory calls were not recorded, because no probe reported them",
    "Their regions are those of /proc/PID/maps, without stacks. The probe cannot work inside a "
    "sandbox like that of Chromium's renderers, or in a static program. Record with sudo to see "
    "all."};

}  // namespace

Descriptor PreloadProbe(Launch& launch, const ProbeSettings& settings, bool is_for_other_user) {
  constexpr const char* kName = "libtracelode_probe.so";
  const std::filesystem::path program = OwnProgramPath();
  std::string library = program.parent_path().parent_path() / "lib/tracelode" / kName;
  const SharedSource file = TryOpenFile(library);
  if (!file) throw Error(fmt::format("the probe, {}, is missing or cannot be read", library));
  // LD_PRELOAD has no way to quote, and another user may not get into our folder.
  if (is_for_other_user || library.find_first_of(" :$") != std::string::npos) {
    library = launch.AddFile(kName, AsText(file->Read(0, file->size())));
  }

  const std::string path = launch.folder + "/probe";
  std::string letters;
  if (settings.heap_interval) letters += probe::kHeapLetter;
  if (settings.records_vm) letters += probe::kVmLetter;
  if (settings.expects_sandbox) letters += probe::kSandboxLetter;
  launch.MergeVariable("LD_PRELOAD", library, ':');
  // AddressSanitizer would refuse to start behind another library.
  launch.MergeVariable("ASAN_OPTIONS", "verify_asan_link_order=0", ':');
  launch.ReplaceVariable(probe::kSettingsVariable,
                         fmt::format("{}{}:{}", letters, settings.interval(), path));
  return ListenAt(path);
}

void ProbeService::Accept() {
  const size_t slot_count = probe::SlotCountFor(context_.settings.interval());
  for (const RingInbox::Delivery& delivery : inbox_.TakeDeliveries()) {
    std::optional<ProbeRing> ring =
        ProbeRing::Open(delivery.file, slot_count, probe::RingSizeOf(slot_count));
    if (ring) arrivals_.push_back({delivery.pid, std::move(*ring)});
  }
}

void ProbeService::Advance(TimeNs time) {
  arrivals_.remove_if([&](Arrival& arrival) {
    if (!arrival.ring.HasStartedBy(context_.origin, time)) return false;
    Admit(arrival);
    return true;
  });
  for (auto& [index, process] : processes_) {
    const uint64_t before = process.ring().position();
    process.Advance(time);
    pace_.NoteTaken(process.ring(), before);
  }
}

void ProbeService::Release(TimeNs time) {
  for (auto& [index, process] : processes_) process.Release(time);
}

void ProbeService::Release(ProcessIndex process, TimeNs time) {
  const auto probed = processes_.find(process);
  if (probed != processes_.end()) probed->second.Release(time);
}

void ProbeService::OnProcessStart(const perf::ProcessState& process) {
  if (exempt_pids_.contains(context_.trace.processes[process.index].parent_pid))
    Exempt(process.pid);
  if (process.awaits_program && inbox_.is_open() && !exempt_pids_.contains(process.pid))
    awaited_[process.index] = process.begin;
}

void ProbeService::NoteRelaunch(OsId pid) {
  const auto is_its = [&](ProcessIndex process) {
    return context_.trace.processes[process].pid == pid;
  };
  std::erase_if(awaited_, [&](const auto& entry) { return is_its(entry.first); });
}

void ProbeService::OnProcessEnd(const perf::ProcessState& process) {
  if (awaited_.erase(process.index) > 0) CountUnprobed(process.index);
  const auto probed = processes_.find(process.index);
  if (probed == processes_.end()) return;
  probed->second.Finish(context_.trace.processes[process.index].lifetime.end);
  probed->second.ReportProblems(problems_);
  processes_.erase(probed);
}

void ProbeService::NoteShutdown(ProcessIndex process, TimeNs time) {
  const auto probed = processes_.find(process);
  if (probed != processes_.end()) probed->second.NoteShutdown(time);
}

void ProbeService::Finish(TimeNs time) {
  constexpr TimeNs kLongestLoading = 200 * kMillisecond;
  for (const auto& [process, begin] : std::exchange(awaited_, {})) {
    if (time - begin > kLongestLoading) CountUnprobed(process);
  }
  for (auto& [index, process] : processes_) process.Finish(time);
  inbox_.Close();
  CollectProblems();
  processes_.clear();
  arrivals_.clear();
}

void ProbeService::ExpectCallsOf(ProcessIndex process) {
  if (context_.settings.records_vm && accounted_.insert(process).second) {
    problems_.Add(kVmNotSeen, 1, context_.trace.ProcessLabel(process));
  }
}

void ProbeService::CountUnprobed(ProcessIndex process) {
  ExpectCallsOf(process);
  if (context_.settings.heap_interval)
    problems_.Add(kHeapNotSeen, 1, context_.trace.ProcessLabel(process));
}

const ProblemList& ProbeService::CollectProblems() {
  // A browser connects first, and asks for its flags a moment later.
  const TimeNs now = TimeSince(context_.origin, ReadClock(CLOCK_MONOTONIC));
  std::erase_if(own_allocators_, [&](const std::shared_ptr<perf::ProcessState>& process) {
    if (exempt_pids_.contains(process->pid)) return true;
    if (inbox_.is_open() && now - process->begin < kSecond) return false;
    problems_.Add(kOwnMalloc, 1, context_.trace.ProcessLabel(process->index));
    return true;
  });
  for (auto& [index, process] : processes_) process.ReportProblems(problems_);
  return problems_;
}

void ProbeService::Admit(Arrival& arrival) {
  perf::Session& session = context_.session;
  const probe::RingHeader& header = arrival.ring.header();
  std::shared_ptr<perf::ProcessState> process = session.tasks().FindProcess(arrival.pid);
  if (!process || process->has_ended) {
    const TimeNs now = TimeSince(context_.origin, ReadClock(CLOCK_MONOTONIC));
    const TimeNs start = std::clamp<TimeNs>(TimeSince(context_.origin, header.start_time), 0, now);
    // After an exec, its parent's code would give its frames wrong names.
    session.AssumeFork(start, arrival.pid,
                       header.is_forked != 0 ? header.parent_pid : kUnknownOsId);
    process = session.tasks().FindProcess(arrival.pid);
  }
  if (!process || process->has_ended) return;
  awaited_.erase(process->index);
  accounted_.insert(process->index);
  // Firefox's program is little but its allocator, and the browser is in its libraries.
  const bool is_launcher =
      context_.settings.is_firefox && (header.allocator & probe::kIsMozillas) != 0;
  if (context_.settings.heap_interval && (header.allocator & probe::kHidesOwnCalls) != 0 &&
      !is_launcher) {
    own_allocators_.push_back(process);
  }
  processes_.try_emplace(process->index, context_, process, std::move(arrival.ring));
}

}  // namespace tracelode::record
