#include "instrument/hosts.h"

#include <atomic>
#include <cstring>

#include "instrument/lock.h"

unsigned tracelode_enabled_bits = 0;
const tracelode_heap tracelode_malloc_heap = {"malloc", nullptr, 0};

namespace tracelode::instrument {
namespace {

// Stopping waits for a thread that may be waiting for the second lock.
constinit Lock starting_lock;
constinit Lock hosts_lock;
constinit tracelode_host* first_host = nullptr;
constinit tracelode_host host_without_callbacks = {};
constinit Wishes published;
constinit std::atomic<Rundown> current_rundown = Rundown::kNone;

void Tell(const tracelode_host& host) {
  if (host.on_change == nullptr) return;
  const UrlFilters& filters = published.url_filters;
  std::array<const char*, sizeof(filters.text) / 2> patterns{};
  size_t count = 0;
  for (size_t at = 0; at < filters.size; at += std::strlen(&filters.text[at]) + 1) {
    if (filters.text[at] != 0) patterns[count++] = &filters.text[at];
  }
  const tracelode_state state = {published.enabled, published.heap_interval, patterns.data(),
                                 count};
  host.on_change(&state, host.context);
}

void AskForCode(const tracelode_host& host, Rundown rundown) {
  if (host.list_code == nullptr) return;
  current_rundown = rundown;
  host.list_code(host.context);
  current_rundown = Rundown::kNone;
}

tracelode_host** LinkTo(const tracelode_host* host) {
  tracelode_host** link = &first_host;
  while (*link != nullptr && *link != host) link = &(*link)->next;
  return link;
}

void AddHost(tracelode_host& host) {
  const Locked locked(hosts_lock);
  tracelode_host** link = LinkTo(&host);
  if (*link != nullptr) return;
  host.next = nullptr;
  *link = &host;
  if (published.enabled != 0) Tell(host);
  if ((published.enabled & TRACELODE_CODE) != 0) AskForCode(host, Rundown::kOnRequest);
}

// Returns whether it was the last.
bool RemoveHost(const tracelode_host& host) {
  const Locked locked(hosts_lock);
  tracelode_host** link = LinkTo(&host);
  if (*link == nullptr) return false;
  *link = host.next;
  return first_host == nullptr;
}

}  // namespace

void SetEnabledBits(unsigned bits) {
#ifdef __GNUC__
  __atomic_store_n(&tracelode_enabled_bits, bits, __ATOMIC_SEQ_CST);
#else
  std::atomic_ref(tracelode_enabled_bits) = bits;
#endif
}

void Publish(const Wishes& wishes) {
  const Locked locked(hosts_lock);
  SetEnabledBits(wishes.enabled);
  if (wishes == published) return;
  published = wishes;
  for (const tracelode_host* host = first_host; host != nullptr; host = host->next) Tell(*host);
}

void RunDown(Rundown rundown) {
  const Locked locked(hosts_lock);
  for (const tracelode_host* host = first_host; host != nullptr; host = host->next) {
    AskForCode(*host, rundown);
  }
}

Rundown CurrentRundown() {
  return current_rundown;
}

void ResetLocks() {
  starting_lock = {};
  hosts_lock = {};
  current_rundown = Rundown::kNone;
}

extern "C" int tracelode_start(tracelode_host* host) {
  const Locked locked(starting_lock);
  AddHost(host != nullptr ? *host : host_without_callbacks);
  return StartBackEnd() ? 1 : 0;
}

extern "C" void tracelode_stop(tracelode_host* host) {
  const Locked locked(starting_lock);
  if (!RemoveHost(host != nullptr ? *host : host_without_callbacks)) return;
  StopBackEnd();
  Publish({});
}

// No back end has an event for this.
extern "C" void tracelode_code_move(const void* old_start, const tracelode_code* code) {
  tracelode_code before = *code;
  before.start = old_start;
  tracelode_code_unload(&before);
  tracelode_code_load(code);
}

}  // namespace tracelode::instrument
