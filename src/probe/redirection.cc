#include "probe/redirection.h"

#include <algorithm>
#include <cstring>

#include "probe/allocator_functions.h"
#include "probe/allocator_wrappers.h"
#include "probe/linked_module.h"
#include "probe/ring.h"

namespace tracelode::probe {
namespace {

constexpr const char* kTotalsFunction = "jemalloc_stats_lite";

// Such as libjemalloc.so: it calls its functions only on behalf of others.
bool IsAllocatorLibrary(const LinkedModule& module) {
  const char* slash = std::strrchr(module.path(), '/');
  return std::strstr(slash == nullptr ? module.path() : slash, "malloc") != nullptr;
}

bool IsProbe(const LinkedModule& module) {
  return module.Holds(&kAllocatorFunctions);
}

LinkedModule FirstToDefine(const char* name) {
  LinkedModule first;
  bool is_found = false;
  ForEachModule([&](const LinkedModule& module) {
    if (is_found || module.FindFunction(name) == nullptr) return;
    first = module;
    is_found = true;
  });
  return first;
}

class Redirector {
 public:
  Redirector() : has_own_malloc_(!IsProbe(FirstToDefine("malloc"))) {}

  // The dynamic linker then binds the wrappers by itself: in lazy slots, for dlsym(), and in new
  // libraries before their constructors run.
  void RewriteSymbols(const LinkedModule& module) {
    // Where a module uses its functions itself, their frees would be missed without a warning.
    const bool is_wanted = !IsProbe(module) && (has_own_malloc_ || IsAllocatorLibrary(module));
    for (size_t number = 0; number < kAllocatorFunctions.size(); ++number) {
      Redirection& redirection = redirections_[number];
      if (redirection.is_defined) continue;
      Elf64_Sym* symbol = module.FindFunction(kAllocatorFunctions[number].name);
      redirection.is_defined = symbol != nullptr;
      if (symbol == nullptr || !is_wanted) continue;
      const uint64_t original = module.base() + symbol->st_value;
      const uint64_t wrapper = WrapperFor(number, original);
      if (module.Write(&symbol->st_value, wrapper - module.base())) {
        redirection.original = original;
        redirection.wrapper = wrapper;
        has_redirections_ = true;
      } else {
        is_complete_ = false;
      }
    }
  }

  void RewriteSlots(const LinkedModule& module) {
    const bool is_allocator = IsAllocatorLibrary(module);
    module.ForEachSlot([&](const char* name, uint64_t* slot) {
      for (size_t number = 0; number < kAllocatorFunctions.size(); ++number) {
        const Redirection& redirection = redirections_[number];
        if (redirection.wrapper == 0 || !(is_allocator || *slot == redirection.original) ||
            std::strcmp(name, kAllocatorFunctions[number].name) != 0) {
          continue;
        }
        // An allocator's calls of itself serve a request that has been counted.
        const bool is_inner =
            is_allocator && module.Holds(reinterpret_cast<void*>(redirection.original));
        if (is_inner || *slot == redirection.original)
          is_complete_ &= module.Write(slot, is_inner ? redirection.original : redirection.wrapper);
      }
    });
  }

  bool has_redirections() const { return has_redirections_; }
  bool is_complete() const { return is_complete_; }

 private:
  struct Redirection {
    bool is_defined = false;  // Only the first definition is ever called.
    uint64_t original = 0;
    uint64_t wrapper = 0;
  };

  bool has_own_malloc_;
  bool has_redirections_ = false;
  bool is_complete_ = true;
  std::array<Redirection, kAllocatorFunctions.size()> redirections_;
};

}  // namespace

uint32_t DescribeAllocator() {
  const LinkedModule module = FirstToDefine("malloc");
  if (IsProbe(module)) return 0;
  uint32_t bits = kComesBeforeProbe;
  if (!IsAllocatorLibrary(module)) bits |= kHidesOwnCalls;
  if (module.FindFunction("moz_xmalloc") != nullptr) bits |= kIsMozillas;
  if (module.FindFunction(kTotalsFunction) != nullptr) bits |= kReportsTotals;
  return bits;
}

bool RedirectAllocator() {
  const LinkedModule owner = FirstToDefine("malloc");
  if (const Elf64_Sym* totals = owner.FindFunction(kTotalsFunction))
    ReportTotalsFrom(owner.base() + totals->st_value);

  Redirector redirector;
  ForEachModule([&](const LinkedModule& module) { redirector.RewriteSymbols(module); });
  if (redirector.has_redirections())
    ForEachModule([&](const LinkedModule& module) { redirector.RewriteSlots(module); });
  return redirector.is_complete();
}

}  // namespace tracelode::probe
