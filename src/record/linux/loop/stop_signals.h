#pragma once

#include <csignal>

#include "record/linux/loop/source.h"
#include "record/linux/os/descriptor.h"

namespace tracelode::record {

// While it lives, the signals that would end this process are only counted.
class StopSignals : public Source {
 public:
  StopSignals();
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  ~StopSignals() override { Restore(); }

  // Lets the signals end this process again.
  void Restore();
  // The descriptor becomes readable on a signal, and when a child ends.
  void AddPollEntries(std::vector<pollfd>& entries) const override {
    entries.push_back({descriptor_.get(), POLLIN});
  }
  void Serve(std::span<const pollfd> entries) override {
    if (entries.front().revents != 0) Read();
  }

  int count() const { return count_; }
  // Then all of the terminal's foreground processes got it.
  bool came_from_keyboard() const { return came_from_keyboard_; }

 private:
  void Read();

  sigset_t mask_before_{};
  Descriptor descriptor_;
  int count_ = 0;
  uint64_t latest_at_ = 0;
  bool came_from_keyboard_ = false;
};

}  // namespace tracelode::record
