// C++11 helpers for tracelode.h.
#ifndef TRACELODE_TRACELODE_HPP_
#define TRACELODE_TRACELODE_HPP_

#include <functional>
#include <utility>

#include "tracelode/tracelode.h"

namespace tracelode {
inline namespace helpers {

// Keeps the library started while it lives. The callbacks are those of tracelode_host, and may run
// before the constructor returns, so make it the last member of what they use.
class Host {
 public:
  using OnChange = std::function<void(const tracelode_state&)>;

  explicit Host(OnChange on_change = {}, std::function<void()> list_code = {})
      : on_change_(std::move(on_change)), list_code_(std::move(list_code)) {
    Start();
  }
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  ~Host() { tracelode_stop(&host_); }

  // Call it in a forked child that lives on.
  bool Start() { return tracelode_start(&host_) != 0; }

 private:
  static void Change(const tracelode_state* state, void* context) noexcept {
    const Host& self = *static_cast<Host*>(context);
    if (self.on_change_) self.on_change_(*state);
  }

  static void List(void* context) noexcept {
    const Host& self = *static_cast<Host*>(context);
    if (self.list_code_) self.list_code_();
  }

  OnChange on_change_;
  std::function<void()> list_code_;
  tracelode_host host_ = {Change, List, this, nullptr};
};

// An interval up to the end of its scope. The name must last as long; null makes no interval.
class Scope {
 public:
  explicit Scope(const char* name) : name_(name) {
    if (name_ != nullptr) tracelode_marker(TRACELODE_PHASE_BEGIN, name_, 0, nullptr, 0);
  }
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope() {
    if (name_ != nullptr) tracelode_marker(TRACELODE_PHASE_END, name_, 0, nullptr, 0);
  }

 private:
  const char* name_;
};

}  // namespace helpers
}  // namespace tracelode

#define TRACELODE_PASTE(first, second) first##second
#define TRACELODE_JOIN(first, second) TRACELODE_PASTE(first, second)
#define TRACELODE_SCOPE(name)              \
  const ::tracelode::Scope TRACELODE_JOIN( \
      tracelode_scope_, __LINE__)(TRACELODE_IS_ON(TRACELODE_MARKERS) ? (name) : nullptr)

#endif  // TRACELODE_TRACELODE_HPP_
