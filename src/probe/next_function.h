#pragma once

#include <atomic>
#include <cstddef>

// The functions that the program would call without a probe: glibc's, or another library's.
namespace tracelode::probe {

// Null if there is none. They allocate nothing, even then. `scope` is as for dlsym().
void* FindSymbol(void* scope, const char* name);
void* FindNext(const char* name);

// Whether this thread is inside FindNext(). Its requests for memory must be refused.
extern constinit thread_local bool is_finding_next;

// The path, which is one pointer for each module. Null outside all.
const char* ModuleOf(void* function);

// Whether the process's calls of `name` go to a definition that comes before the probe's.
bool IsDefinedEarlier(const char* name);

// Looks its function up on first use. That takes the dynamic linker's lock and clears dlerror(), so
// each is used once while the program starts.
template <typename Signature>
class NextFunction;

template <typename Result, typename... Arguments>
class NextFunction<Result(Arguments...)> {
 public:
  using Pointer = Result (*)(Arguments...);

  constexpr explicit NextFunction(const char* name) : name_(name) {}

  Pointer get() {
    if (!is_known()) function_ = reinterpret_cast<Pointer>(FindNext(name_));
    return function_;
  }
  void Replace(Pointer function) { function_ = function; }
  bool is_known() const { return function_.load(std::memory_order_relaxed) != nullptr; }
  Result CallKnown(Arguments... arguments) const {
    return function_.load(std::memory_order_relaxed)(arguments...);
  }

 private:
  const char* name_;
  std::atomic<Pointer> function_ = nullptr;
};

template <typename... Functions>
void FindAll(Functions&... functions) {
  (functions.get(), ...);
}

}  // namespace tracelode::probe
