// A library that is loaded with RTLD_DEEPBIND finds the C library's malloc before the probe's. Its
// frees of the program's blocks would go unseen, so its calls are bound to the probe afterwards.

#include <dlfcn.h>

#include <array>
#include <cstring>

#include "probe/connection.h"
#include "probe/linked_module.h"
#include "probe/next_function.h"

namespace tracelode::probe {
namespace {

constinit NextFunction<void*(const char*, int)> next_dlopen("dlopen");

[[gnu::constructor]] void FindDlopen() {
  FindAll(next_dlopen);
}

struct Rebinding {
  const char* name = nullptr;
  void* to = nullptr;
};

void CountBypass() {
  ++process_state.ring.header()->bypassing_libraries;
}

[[gnu::noinline]] void* OpenAndRebind(const char* path, int mode) {
  std::array<Rebinding, 7> rebindings = {{{"malloc"},
                                          {"calloc"},
                                          {"realloc"},
                                          {"free"},
                                          {"memalign"},
                                          {"aligned_alloc"},
                                          {"posix_memalign"}}};
  size_t older_modules = 0;
  ForEachModule([&](const LinkedModule& /*module*/) { ++older_modules; });
  void* const handle = next_dlopen.get()(path, mode);
  if (handle == nullptr) return nullptr;
  for (Rebinding& rebinding : rebindings) {
    // It must keep the allocator that it has.
    if (FindSymbol(handle, rebinding.name) != FindNext(rebinding.name)) {
      if (FindSymbol(handle, rebinding.name) != nullptr) CountBypass();
      return handle;
    }
    rebinding.to = FindSymbol(RTLD_DEFAULT, rebinding.name);
  }
  size_t position = 0;
  ForEachModule([&](const LinkedModule& module) {
    if (position++ < older_modules) return;
    module.ForEachSlot([&](const char* name, uint64_t* slot) {
      for (const Rebinding& rebinding : rebindings) {
        if (std::strcmp(name, rebinding.name) == 0) module.Write(slot, AsWord(rebinding.to));
      }
    });
  });
  return handle;
}

}  // namespace
}  // namespace tracelode::probe

// It must jump to the real one wherever that searches by its caller's run path.
extern "C" [[gnu::visibility("default")]] void* WrapDlopen(const char* file,
                                                           int mode) asm("dlopen");
void* WrapDlopen(const char* file, int mode) {
  using namespace tracelode::probe;
  if ((mode & RTLD_DEEPBIND) != 0 && file != nullptr && settings.records_heap &&
      process_state.phase == ProcessState::Phase::kRecording) {
    // The probe's functions are not in use then, and the program's are another allocator.
    const bool has_own_malloc = (settings.allocator & kComesBeforeProbe) != 0;
    if (!has_own_malloc && std::strchr(file, '/') != nullptr && std::strchr(file, '$') == nullptr)
      return OpenAndRebind(file, mode);
    CountBypass();
  }
  return next_dlopen.get()(file, mode);
}
