// Connects an unmodified node.exe to the mock of ETW. Node takes one function from winmm.dll, so a
// library of that name beside it is loaded first, and can change Node's table of imports.

#define WIN32_LEAN_AND_MEAN  // Or the header would declare timeGetTime.
#include <windows.h>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace {

void RedirectProviderCalls() {
  HMODULE mock = LoadLibraryW(L"libmock_etw.dll");
  auto* base = reinterpret_cast<char*>(GetModuleHandleW(nullptr));
  const auto* headers = reinterpret_cast<const IMAGE_NT_HEADERS*>(
      base + reinterpret_cast<const IMAGE_DOS_HEADER*>(base)->e_lfanew);
  const auto* library = reinterpret_cast<const IMAGE_IMPORT_DESCRIPTOR*>(
      base + headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress);
  for (; library->Name != 0; ++library) {
    const auto* entry = reinterpret_cast<const uint64_t*>(base + library->OriginalFirstThunk);
    auto* slot = reinterpret_cast<FARPROC*>(base + library->FirstThunk);
    for (; *entry != 0; ++entry, ++slot) {
      if (IMAGE_SNAP_BY_ORDINAL64(*entry)) continue;
      const char* name = base + *entry + offsetof(IMAGE_IMPORT_BY_NAME, Name);
      if (!std::string_view(name).starts_with("Event")) continue;
      DWORD protection = 0;
      VirtualProtect(slot, sizeof(*slot), PAGE_READWRITE, &protection);
      *slot = GetProcAddress(mock, name);
      VirtualProtect(slot, sizeof(*slot), protection, &protection);
    }
  }
}

}  // namespace

// NOLINTBEGIN(readability-*): these are Windows' declarations.
extern "C" {

__declspec(dllexport) DWORD WINAPI timeGetTime() {
  return GetTickCount();
}

BOOL WINAPI DllMain(HINSTANCE /*library*/, DWORD reason, LPVOID /*reserved*/) {
  if (reason == DLL_PROCESS_ATTACH) RedirectProviderCalls();
  return TRUE;
}
}
// NOLINTEND(readability-*)
