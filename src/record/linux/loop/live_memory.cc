#include "record/linux/loop/live_memory.h"

namespace tracelode::record {

void LiveMemory::ExpectProbes(Descriptor listener, const ProbeSettings& settings) {
  if (settings.records_vm) checker_->ReadOften();
  probes_.emplace(std::move(listener), ProbeContext{trace_, session_, heaps_, origin_, settings});
}

void LiveMemory::ExpectNode(const std::string& folder, uint64_t interval, NodeTasks& tasks) {
  const auto find_thread = [&tasks](std::string_view task, TimeNs /*time*/) {
    const perf::ThreadState* thread = tasks.Find(task);
    return thread == nullptr ? ThreadIndex() : thread->index;
  };
  node_heaps_.emplace(folder, interval, origin_, trace_, heaps_, find_thread,
                      [this](ProcessIndex process, TimeNs time) {
                        if (probes_) probes_->NoteShutdown(process, time);
                      });
}

void LiveMemory::OnProcessStart(const std::shared_ptr<perf::ProcessState>& process) {
  if (!is_stopped_) poller_.Watch(process);
  if (!is_stopped_ && checker_) checker_->Watch(process);
  if (probes_ && process->awaits_program) probes_->OnProgramStart(*process);
}

void LiveMemory::OnProcessEnd(const perf::ProcessState& process) {
  if (node_heaps_ && process.generates_code) node_heaps_->TakeExits();
  if (probes_) probes_->OnProcessEnd(process);
}

void LiveMemory::BeforeDrain() {
  if (probes_) probes_->Accept();
}

void LiveMemory::Advance(TimeNs time) {
  if (probes_) probes_->Advance(time);
}

void LiveMemory::Release(ProcessIndex process, TimeNs time) {
  if (probes_) probes_->Release(process, time);
}

TimeNs LiveMemory::TimeToNextVisit(TimeNs now) {
  return probes_ ? probes_->TimeToNextVisit(now) : kSecond;
}

void LiveMemory::DoChores(TimeNs named_until) {
  if (is_stopped_) return;
  poller_.Commit();
  poller_.Read();
  if (node_heaps_) node_heaps_->TakeExits();
  if (probes_) probes_->Release(named_until);
  if (!checker_) return;
  checker_->Read(/*reads_all=*/false);
  for (const ProcessIndex process : checker_->TakeLasting()) {
    if (probes_) probes_->ExpectCallsOf(process);
  }
  session_.calls()->Release(named_until);
}

// While the tables fit the CPU's caches, filling and writing them is much cheaper.
bool LiveMemory::IsFull() const {
  constexpr size_t kMostBlocks = 50'000;
  return heaps_.unsaved_events() + trace_.vm.events.size() > kMostBlocks;
}

void LiveMemory::PrepareSave(TimeNs now) {
  if (node_heaps_ && !is_stopped_) node_heaps_->Take(now);
  heaps_.FlushCounters();
  if (checker_) session_.calls()->FlushCounters();
}

void LiveMemory::ReportProblems(ProblemList& problems) {
  heaps_.ReportProblems(problems);
  if (node_heaps_) node_heaps_->ReportProblems(problems, /*is_final=*/is_stopped_);
  if (checker_) {
    problems.AddAll(checker_->problems());
  }
  if (!probes_) return;
  problems.AddAll(probes_->CollectProblems());
}

void LiveMemory::PrepareStop() {
  if (checker_) checker_->Read(/*reads_all=*/true);
}

void LiveMemory::Stop(TimeNs time) {
  is_stopped_ = true;
  poller_.Commit();
  if (probes_) probes_->Finish(time);
  if (checker_) session_.calls()->Finish();
  if (node_heaps_) node_heaps_->Take(time);
}

}  // namespace tracelode::record
