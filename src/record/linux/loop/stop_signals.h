#pragma once

#include <csignal>

#include "record/linux/system_call.h"

namespace tracelode::record {

// While it lives, the signals that would end this process are only counted.
class StopSignals {
 public:
  StopSignals();
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  ~StopSignals();

  // It becomes readable on a signal, and when a child ends.
  const Descriptor& descriptor() const { return descriptor_; }
  void Read();

  int count() const { return count_; }
  // Then all of the terminal's foreground processes got it.
  bool came_from_keyboard() const { return came_from_keyboard_; }

 private:
  sigset_t mask_before_{};
  Descriptor descriptor_;
  int count_ = 0;
  bool came_from_keyboard_ = false;
};

}  // namespace tracelode::record
