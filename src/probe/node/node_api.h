#pragma once

#include <dlfcn.h>

#include <cstddef>
#include <cstdint>
#include <ctime>

// Node's headers are not needed for so few functions, all of which take opaque pointers.
namespace tracelode::probe {

using Handle = void*;

template <typename Function>
bool Find(const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(RTLD_DEFAULT, name));
  return function != nullptr;
}

inline Handle CurrentIsolate() {
  Handle (*current_isolate)() = nullptr;
  return Find("_ZN2v87Isolate10GetCurrentEv", current_isolate) ? current_isolate() : nullptr;
}

// Returns false if the object has no such string.
inline bool ReadTextProperty(Handle environment, Handle object, const char* name, char* text,
                             size_t size) {
  int (*get_property)(Handle, Handle, const char*, Handle*) = nullptr;
  int (*get_text)(Handle, Handle, char*, size_t, size_t*) = nullptr;
  Handle value = nullptr;
  return Find("napi_get_named_property", get_property) &&
         Find("napi_get_value_string_utf8", get_text) &&
         get_property(environment, object, name, &value) == 0 &&
         get_text(environment, value, text, size, nullptr) == 0;
}

inline uint64_t Now() {
  timespec time = {};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec;
}

}  // namespace tracelode::probe
