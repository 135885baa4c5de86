#include "record/linux/loop/memory_source.h"

#include <utility>

namespace tracelode::record {

void MemorySource::ExpectProbes(Descriptor listener, const ProbeSettings& settings) {
  if (settings.records_vm) checker_->ReadOften();
  probes_.emplace(std::move(listener), ProbeContext{trace_, session_, heaps_, origin_, settings});
}

void MemorySource::NoteShutdown(ProcessIndex process, TimeNs time) {
  if (probes_) probes_->NoteShutdown(process, time);
}

void MemorySource::OnProcessStart(const std::shared_ptr<perf::ProcessState>& process) {
  if (!is_stopped_) poller_.Watch(process);
  if (!is_stopped_ && checker_) checker_->Watch(process);
  if (probes_) probes_->OnProcessStart(*process);
}

void MemorySource::OnProcessEnd(const std::shared_ptr<perf::ProcessState>& process) {
  if (probes_) probes_->OnProcessEnd(*process);
}

void MemorySource::BeforeDrain() {
  if (probes_) probes_->Accept();
}

void MemorySource::Advance(TimeNs time) {
  if (probes_) probes_->Advance(time);
}

void MemorySource::ReleaseProcess(ProcessIndex process, TimeNs time) {
  if (probes_) probes_->Release(process, time);
}

TimeNs MemorySource::TimeToNextVisit(TimeNs now) {
  return probes_ ? probes_->TimeToNextVisit(now) : kSecond;
}

void MemorySource::Release(TimeNs named_until) {
  if (is_stopped_) return;
  poller_.Commit();
  poller_.Read();
  if (probes_) probes_->Release(named_until);
  if (!checker_) return;
  checker_->Read(/*reads_all=*/false);
  for (const ProcessIndex process : checker_->TakeLasting()) {
    if (probes_) probes_->ExpectCallsOf(process);
  }
  session_.calls()->Release(named_until);
}

// While the tables fit the CPU's caches, filling and writing them is much cheaper.
bool MemorySource::IsFull() const {
  constexpr size_t kMostBlocks = 50'000;
  return heaps_.unsaved_events() + trace_.vm.events.size() > kMostBlocks;
}

void MemorySource::PrepareSave(TimeNs /*now*/, LateChanges& changes) {
  heaps_.FlushCounters();
  if (checker_) session_.calls()->FlushCounters();
  LateChanges of_blocks = heaps_.HandOverBlocks();
  changes.frees = std::move(of_blocks.frees);
  changes.pools = std::move(of_blocks.pools);
}

void MemorySource::ReportProblems(ProblemList& problems) {
  heaps_.ReportProblems(problems);
  if (checker_) {
    problems.AddAll(checker_->problems());
  }
  if (!probes_) return;
  problems.AddAll(probes_->CollectProblems());
}

void MemorySource::PrepareStop() {
  if (checker_) checker_->Read(/*reads_all=*/true);
}

void MemorySource::Stop(TimeNs time) {
  is_stopped_ = true;
  poller_.Commit();
  if (probes_) probes_->Finish(time);
  if (checker_) session_.calls()->Finish();
}

}  // namespace tracelode::record
