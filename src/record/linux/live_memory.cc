#include "record/linux/live_memory.h"

namespace tracelode::record {
namespace {

constexpr ProblemKind kVmNotSeen = {
    "vm_not_seen",
    "Processes whose virtual-memory calls were not recorded, because no probe reported them",
    "Their regions are those of /proc/PID/maps, without stacks. The probe cannot work inside a "
    "sandbox like that of Chromium's renderers, or in a static program. Record with sudo to see "
    "all."};

}  // namespace

void LiveMemory::ExpectProbes(Descriptor listener, const ProbeSettings& settings) {
  probes_report_vm_ = settings.records_vm;
  probes_.emplace(std::move(listener), ProbeContext{trace_, session_, heaps_, origin_, settings});
}

void LiveMemory::ExpectNode(const std::string& folder, uint64_t interval) {
  node_heaps_.emplace(folder, interval, origin_, trace_, heaps_);
}

void LiveMemory::OnProcessStart(const std::shared_ptr<perf::ProcessState>& process) {
  if (!is_stopped_) poller_.Watch(process);
  if (!is_stopped_ && checker_) checker_->Watch(process);
  if (probes_ && process->awaits_program) probes_->OnProgramStart(*process);
}

void LiveMemory::OnProcessEnd(const perf::ProcessState& process) {
  if (probes_) probes_->OnProcessEnd(process);
}

void LiveMemory::BeforeDrain() {
  if (probes_) probes_->Accept();
}

void LiveMemory::Advance(TimeNs time) {
  if (probes_) probes_->Advance(time);
}

TimeNs LiveMemory::TimeToNextVisit(TimeNs now) {
  return probes_ ? probes_->TimeToNextVisit(now) : kSecond;
}

void LiveMemory::DoChores(TimeNs named_until) {
  if (is_stopped_) return;
  poller_.Commit();
  poller_.Read();
  if (probes_) probes_->Release(named_until);
  if (!checker_) return;
  checker_->Read(/*reads_all=*/false);
  for (const ProcessIndex process : checker_->TakeLasting()) {
    if (probes_report_vm_ && !probes_->WasProbed(process))
      problems_.Add(kVmNotSeen, 1, trace_.ProcessLabel(process));
  }
  session_.calls()->Release(named_until);
}

// While the tables fit the CPU's caches, filling and writing them is much cheaper.
bool LiveMemory::IsFull() const {
  constexpr size_t kMostBlocks = 50'000;
  return trace_.heap.blocks.rows() + trace_.heap.late_frees.size() + trace_.vm.events.size() >
         kMostBlocks;
}

void LiveMemory::PrepareSave(TimeNs now) {
  if (node_heaps_ && !is_stopped_) node_heaps_->Take(now, session_.tasks());
  heaps_.FlushCounters();
  if (checker_) session_.calls()->FlushCounters();
}

void LiveMemory::ReportProblems(ProblemList& problems) {
  heaps_.ReportProblems(problems);
  for (const Problem& problem : problems_) problems.Add(problem);
  if (checker_) {
    for (const Problem& problem : checker_->problems()) problems.Add(problem);
  }
  if (!probes_) return;
  for (const Problem& problem : probes_->CollectProblems()) problems.Add(problem);
}

void LiveMemory::PrepareStop() {
  if (checker_) checker_->Read(/*reads_all=*/true);
}

void LiveMemory::Stop(TimeNs time) {
  is_stopped_ = true;
  poller_.Commit();
  if (probes_) probes_->Finish(time);
  if (checker_) session_.calls()->Finish();
  if (node_heaps_) node_heaps_->Take(time, session_.tasks());
}

}  // namespace tracelode::record
