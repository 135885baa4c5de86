#include "record/linux/perfetto/perfetto_service.h"

#include <sys/socket.h>

#include <algorithm>

#include "record/linux/os/sockets.h"

namespace tracelode::record {
namespace {

constexpr ProblemKind kLostNames = {
    "lost_jit_names", "Gaps in Chromium's reports of its code, marks and events",
    "Some frames there are unnamed or [lost], or have the name of the code that was at their "
    "address before. Some samples there have no label."};

constexpr ProblemKind kLateNames = {
    "late_jit_names", "Chromium processes that ran scripts before they began to report their code",
    "Their first marks are missing, and functions that were compiled by then may be unnamed or "
    "show as the interpreter. Open the page once the browser has started."};

}  // namespace

Descriptor ListenForProducers(Launch& launch) {
  const std::string path = launch.folder + "/perfetto";
  launch.SetVariable("PERFETTO_PRODUCER_SOCK_NAME", path);
  return ListenAt(path);
}

void PerfettoService::AddPollEntries(std::vector<pollfd>& entries) const {
  for (const auto& producer : producers_) entries.push_back({producer->socket().get(), POLLIN});
  entries.push_back({listener_.get(), POLLIN});
}

void PerfettoService::Serve(std::span<const pollfd> entries) {
  for (size_t i = 0; i < producers_.size(); ++i) {
    if (entries[i].revents != 0 && !producers_[i]->Serve()) Dismiss(producers_[i]);
  }
  std::erase(producers_, nullptr);
  if (entries.back().revents == 0) return;
  Descriptor connection(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
  if (connection.valid()) {
    producers_.push_back(std::make_unique<PerfettoProducer>(std::move(connection), context_));
  }
}

void PerfettoService::Poll(TimeNs /*now*/, bool is_slow_poll) {
  if (!is_slow_poll) return;
  for (const auto& producer : producers_) producer->Scrape();
}

bool PerfettoService::IsReporting(OsId pid) const {
  return std::any_of(producers_.begin(), producers_.end(), [&](const auto& producer) {
    return producer->pid() == pid && producer->is_reporting();
  });
}

void PerfettoService::Finish() {
  // The last messages may hold patches.
  constexpr int kMostRounds = 100;
  for (int round = 0; round < kMostRounds; ++round) {
    std::vector<pollfd> entries;
    AddPollEntries(entries);
    if (poll(entries.data(), entries.size(), 0) <= 0) break;
    Serve(entries);
  }
  for (std::unique_ptr<PerfettoProducer>& producer : producers_) Dismiss(producer);
  producers_.clear();
}

void PerfettoService::Dismiss(std::unique_ptr<PerfettoProducer>& producer) {
  if (const uint64_t losses = producer->Finish(); losses > 0) {
    problems_.Add(kLostNames, losses, context_.trace.ProcessLabel(producer->process()));
  }
  if (producer->was_late())
    problems_.Add(kLateNames, 1, context_.trace.ProcessLabel(producer->process()));
  producer.reset();
}

}  // namespace tracelode::record
