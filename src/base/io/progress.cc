#include "base/io/progress.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text/terminal_text.h"

namespace tracelode {
namespace {

constexpr std::chrono::milliseconds kRedrawInterval(80);
constexpr std::string_view kEraseLine = "\r\x1b[K";

}  // namespace

Progress::Progress(Output& messages, std::chrono::milliseconds quiet_period)
    : terminal_(messages.terminal_width() ? &messages : nullptr),
      next_draw_(Clock::now() + quiet_period) {}

void Progress::Erase() {
  if (!std::exchange(drawn_, false)) return;
  try {
    terminal_->Write(kEraseLine);
    terminal_->Flush();
  } catch (const Error&) {
    // The terminal is gone, and the bar with it.
  }
}

void Progress::BeginStage(std::string label, uint64_t total) {
  const std::lock_guard lock(mutex_);
  label_ = std::move(label);
  total_ = total;
  done_ = 0;
}

void Progress::Advance(uint64_t amount) {
  if (terminal_ == nullptr) return;
  const std::lock_guard lock(mutex_);
  done_ = std::min(done_ + amount, total_);
  if (total_ == 0 || Clock::now() < next_draw_) return;
  next_draw_ = Clock::now() + kRedrawInterval;
  Draw();
}

void Progress::Describe(std::string label) {
  {
    const std::lock_guard lock(mutex_);
    label_ = std::move(label);
  }
  Advance(0);
}

void Progress::Draw() {
  constexpr size_t kWidestBar = 30;
  // Writing to the last column would wrap the line on some terminals.
  const size_t width = std::max<size_t>(terminal_->terminal_width().value_or(0), 1) - 1;
  const size_t bar_width = std::min(kWidestBar, width / 3);
  const double share = static_cast<double>(done_) / static_cast<double>(total_);
  const auto filled = static_cast<size_t>(share * static_cast<double>(bar_width));

  const std::string bar = std::string(filled, '#') + std::string(bar_width - filled, '-');
  const std::string line = fmt::format("[{}] {:3.0f}% {}", bar, share * 100, Printable(label_));
  terminal_->Write(fmt::format("{}{}", kEraseLine, Elide(line, width)));
  terminal_->Flush();
  drawn_ = true;
}

}  // namespace tracelode
