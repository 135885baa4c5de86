#include "record/linux/loop/stop_signals.h"

#include <sys/signalfd.h>

#include "record/linux/os/clock.h"
#include "record/linux/os/system_error.h"

namespace tracelode::record {

namespace {

constexpr uint64_t kLongestEcho = 50 * kMillisecond;

}  // namespace

StopSignals::StopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM, SIGCHLD}) sigaddset(&signals, number);
  struct sigaction on_hang_up = {};
  sigaction(SIGHUP, nullptr, &on_hang_up);
  if (on_hang_up.sa_handler != SIG_IGN) sigaddset(&signals, SIGHUP);  // Unless under nohup.
  descriptor_ = Descriptor(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!descriptor_.valid()) ThrowSystemError("watch for signals");
  pthread_sigmask(SIG_BLOCK, &signals, &mask_before_);
}

void StopSignals::Restore() {
  if (!descriptor_.valid()) return;
  if (const uint64_t age = ReadClock(CLOCK_MONOTONIC) - latest_at_;
      count_ > 0 && age < kLongestEcho)
    usleep(static_cast<useconds_t>((kLongestEcho - age) / 1000));
  Read();
  descriptor_.Close();
  pthread_sigmask(SIG_SETMASK, &mask_before_, nullptr);
}

void StopSignals::Read() {
  for (signalfd_siginfo info = {}; read(descriptor_.get(), &info, sizeof(info)) > 0;) {
    if (info.ssi_signo == SIGCHLD) continue;
    // timeout sends its signal twice, to us and to our group. That is one request.
    const uint64_t now = ReadClock(CLOCK_MONOTONIC);
    if (count_ == 0 || now - latest_at_ > kLongestEcho) ++count_;
    latest_at_ = now;
    came_from_keyboard_ |= info.ssi_signo == SIGINT && info.ssi_code == SI_KERNEL;
  }
}

}  // namespace tracelode::record
