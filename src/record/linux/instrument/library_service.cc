#include "record/linux/instrument/library_service.h"

#include <random>
#include <thread>

#include "base/os/system.h"
#include "record/linux/instrument/library_problems.h"
#include "record/linux/os/sockets.h"
#include "trace/trackers/counter_tracker.h"
#include "tracelode/tracelode.h"

namespace tracelode::record {

// An abstract name needs no folder, and a process of any user can reach it.
LibraryInvitation::LibraryInvitation(const RecordRequest& request)
    : request_(request),
      socket_name_(fmt::format("@tracelode-{}-{:08x}", getpid(), std::random_device()())),
      listener_(ListenAt(socket_name_)) {}

std::string LibraryInvitation::Text(bool has_pid) const {
  const unsigned enabled = TRACELODE_CODE | TRACELODE_MARKERS | TRACELODE_COUNTERS |
                           (request_.heap_interval ? TRACELODE_HEAPS : 0);
  std::string text = fmt::format("{} {} {} {} ", enabled, request_.heap_interval.value_or(0),
                                 has_pid ? getpid() : 0, socket_name_);
  for (const std::string& filter : request_.url_filters) text += filter + "\n";
  return text;
}

LibraryService::LibraryService(LibraryInvitation invitation, Trace& trace, perf::Session& session,
                               HeapTracker& heaps, uint64_t origin,
                               std::function<void(ProcessIndex, TimeNs)> release_probe)
    : invitation_(std::move(invitation)),
      inbox_(invitation_.TakeListener()),
      context_{trace,
               session,
               origin,
               ReportedHeaps(trace, heaps),
               MarkerTracker(trace),
               CounterTracker(trace.counters),
               std::move(release_probe)},
      heaps_(heaps) {}

bool LibraryService::Wake(OsId pid) {
  Accept();
  // A channel that we have already is locked, and so does not open.
  for (const std::string& path : LibraryChannel::PathsIn(pid)) {
    std::optional<LibraryChannel> channel = LibraryChannel::Open(path);
    if (!channel) continue;
    channel->Ring(invitation_.Text(InodeOf(fmt::format("/proc/{}/ns/pid", pid)) ==
                                   InodeOf("/proc/self/ns/pid")));
    arrivals_.push_back({pid, std::move(*channel)});
  }
  return std::any_of(arrivals_.begin(), arrivals_.end(),
                     [&](const Arrival& arrival) { return arrival.pid == pid; });
}

void LibraryService::AwaitAnswers() const {
  constexpr int kMostNaps = 200;
  const auto is_answered = [](const Arrival& arrival) { return arrival.channel.is_answered(); };
  for (int naps = 0;
       naps < kMostNaps && !std::all_of(arrivals_.begin(), arrivals_.end(), is_answered); ++naps) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

void LibraryService::OnLibraryMapping(const std::shared_ptr<perf::ProcessState>& process) {
  if (!inbox_.is_open() || process->has_ended) return;
  if (!Wake(process->pid) && !processes_.contains(process->index)) {
    problems_.Add(kLibraryUnreached, 1, context_.trace.ProcessLabel(process->index));
  }
}

void LibraryService::OnProcessEnd(const std::shared_ptr<perf::ProcessState>& process) {
  const auto found = processes_.find(process->index);
  if (found == processes_.end()) return;
  found->second.Finish(context_.trace.processes[process->index].lifetime.end, problems_);
  processes_.erase(found);
}

void LibraryService::Accept() {
  for (const RingInbox::Delivery& delivery : inbox_.TakeDeliveries()) {
    // Opened anew, since a lock on the process's own descriptor would outlive us.
    std::optional<LibraryChannel> channel =
        LibraryChannel::Open(fmt::format("/proc/self/fd/{}", delivery.file.get()));
    if (channel) arrivals_.push_back({delivery.pid, std::move(*channel)});
  }
}

void LibraryService::Advance(TimeNs time) {
  arrivals_.remove_if([&](Arrival& arrival) {
    if (!arrival.channel.ring().HasStartedBy(context_.origin, time)) return false;
    const std::shared_ptr<perf::ProcessState> process =
        context_.session.tasks().FindProcess(arrival.pid);
    // One that was woken may not have been described yet.
    if (!process) return !arrival.channel.was_rung();
    if (process->has_ended) return true;
    has_any_ = true;
    if (arrival.channel.ring().header().is_forked != 0) heaps_.NoteOlderBlocks(process->index);
    processes_.try_emplace(process->index, context_, process)
        .first->second.Add(std::move(arrival.channel));
    return true;
  });
  for (auto& [index, process] : processes_) process.Advance(time);
}

void LibraryService::Release(TimeNs time) {
  for (auto& [index, process] : processes_) process.Release(time);
}

bool LibraryService::IsFull() const {
  constexpr uint64_t kMostMessages = 50'000;
  return context_.unsaved_messages > kMostMessages;
}

void LibraryService::Stop(TimeNs time) {
  for (auto& [index, process] : processes_) process.Finish(time, problems_);
  processes_.clear();
  arrivals_.clear();
  inbox_.Close();
  context_.trace.recording.duration = time;
  context_.markers.CloseOpenMarkers();
  problems_.Add(kUnpairedMarkers, context_.markers.extended_count());
}

void LibraryService::ReportProblems(ProblemList& problems) {
  for (auto& [index, process] : processes_) process.ReportProblems(problems_);
  problems.AddAll(problems_);
}

}  // namespace tracelode::record
