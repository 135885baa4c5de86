#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>

#include "base/io/output.h"

namespace tracelode {

// A one-line progress bar. It appears only on a terminal, and only once the work has lasted long
// enough to wonder about. Safe from several threads.
class Progress {
 public:
  // Shows nothing.
  Progress() = default;
  explicit Progress(Output& messages,
                    std::chrono::milliseconds quiet_period = std::chrono::milliseconds(300));
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { Erase(); }

  void BeginStage(std::string label, uint64_t total);
  void Advance(uint64_t amount);
  // Changes the label of the stage, for work whose steps are few and long.
  void Describe(std::string label);
  // Clears the line for other output.
  void Erase();

 private:
  using Clock = std::chrono::steady_clock;

  void Draw();

  Output* terminal_ = nullptr;
  std::mutex mutex_;
  std::string label_;
  uint64_t total_ = 0;
  uint64_t done_ = 0;
  Clock::time_point next_draw_;
  bool drawn_ = false;
};

}  // namespace tracelode
