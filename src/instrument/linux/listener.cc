// Turns the library on and off: at its start, after a fork, and when a recorder rings.

#include <linux/futex.h>
#include <pthread.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "instrument/linux/channel.h"
#include "instrument/linux/events.h"
#include "probe/loaded_rules.h"

namespace tracelode::instrument {
namespace {

constinit pthread_t listener = {};
constinit std::atomic<bool> is_stopping = false;
constinit bool watches_forks = false;
constinit Request current_request;

void TurnOn(const Request& request) {
  current_request = request;
  BeginSession(request);
  SetEnabledBits(request.wishes.enabled);
  ReportTurnedOn();
}

void TellHostsOfStart() {
  Publish(current_request.wishes);
  if (TRACELODE_IS_ON(TRACELODE_CODE)) RunDown(Rundown::kAtStart);
}

void TurnOff() {
  channel.session = 0;
  Publish({});
}

void Answer(uint32_t rings) {
  TurnOff();
  const Request request = ParseRequest(probe::RequestText(channel.doorbell->request));
  const bool is_wanted = !channel.ring.is_closed() && request.wishes.enabled != 0;
  if (is_wanted) {
    channel.ring.set_recorder_pid(request.recorder_pid);
    TurnOn(request);
  }
  channel.doorbell->answered = rings;
  if (is_wanted) TellHostsOfStart();
}

void* Listen(void* /*argument*/) {
  constexpr timespec kCheckInterval = {.tv_nsec = 200'000'000};
  pthread_setname_np(pthread_self(), "tracelode");
  probe::Doorbell& doorbell = *channel.doorbell;
  uint64_t unloads = 0;
  for (uint32_t heard = 0;;) {
    const uint32_t rings = doorbell.rings;
    if (is_stopping) return nullptr;
    if (std::exchange(heard, rings) != rings) Answer(rings);
    if (channel.session != 0 && (channel.ring.is_closed() || channel.ring.IsRecorderGone())) {
      TurnOff();
    }
    if (TRACELODE_IS_ON(TRACELODE_HEAPS)) {
      const uint64_t count = probe::UnloadCount();
      if (std::exchange(unloads, count) != count) probe::ForgetLoadedCode();
    }
    probe::SystemCall(SYS_futex, &doorbell.rings, FUTEX_WAIT, rings,
                      channel.session != 0 ? &kCheckInterval : nullptr);
  }
}

bool StartListener() {
  // The program's signals must not be handled on a thread that it does not know.
  sigset_t all = {};
  sigset_t before = {};
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  is_stopping = false;
  channel.has_listener = true;
  if (pthread_create(&listener, nullptr, Listen, nullptr) != 0) channel.has_listener = false;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return channel.has_listener;
}

// It starts no thread and calls no host: the host's allocator may still be locked.
void ContinueInChild() {
  ResetLocks();
  CloseDescriptor();
  const bool was_on = TRACELODE_IS_ON(~0U);
  SetEnabledBits(0);
  if (was_on && OpenChannel(&current_request) == Opening::kTaken) TurnOn(current_request);
}

bool OpenAtStart() {
  probe::RequestText text{};
  if (const char* variable = secure_getenv(probe::kRequestVariable)) {
    std::strncpy(text.data(), variable, text.size() - 1);
  }
  const Request request = ParseRequest(text);
  const Opening opening = OpenChannel(request.wishes.enabled != 0 ? &request : nullptr);
  if (opening == Opening::kTaken) {
    TurnOn(request);
    TellHostsOfStart();
  }
  return opening != Opening::kFailed;
}

}  // namespace

bool StartBackEnd() {
  if (channel.has_listener) return true;
  if (!std::exchange(watches_forks, true)) pthread_atfork(nullptr, nullptr, ContinueInChild);
  // A child's hosts may still believe in their parent's recording.
  if (channel.session == 0) TurnOff();
  return (channel.doorbell != nullptr || OpenAtStart()) && StartListener();
}

void StopBackEnd() {
  if (channel.has_listener) {
    is_stopping = true;
    ++channel.doorbell->rings;
    probe::SystemCall(SYS_futex, &channel.doorbell->rings, FUTEX_WAKE, 1);
    pthread_join(listener, nullptr);
    channel.has_listener = false;
  }
  CloseChannel();
}

}  // namespace tracelode::instrument
