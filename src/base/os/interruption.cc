#include "base/os/interruption.h"

#include <atomic>
#include <chrono>
#include <csignal>
#include <thread>

namespace tracelode {
namespace {

std::atomic<bool> is_interrupted = false;

}  // namespace

Interruption::Interruption() {
  is_interrupted = false;
  for (const int number : {SIGINT, SIGTERM}) {
    static_cast<void>(std::signal(number, [](int /*number*/) { is_interrupted = true; }));
  }
}

Interruption::~Interruption() {
  for (const int number : {SIGINT, SIGTERM}) static_cast<void>(std::signal(number, SIG_DFL));
}

bool Interruption::HasCome() {
  return is_interrupted;
}

void Interruption::Wait() {
  while (!HasCome()) std::this_thread::sleep_for(std::chrono::milliseconds(100));
}

}  // namespace tracelode
