// The controller's side of ETW. It reads every structure by the offsets that Microsoft documents
// for x64, not through a header, and refuses what Windows would.
//
// All is kept in the current folder: a file for each running session, the sample interval, and in
// etw-log.txt a line for each call. Variables:
// - MOCK_KERNEL_ETL: the file that the kernel's session leaves, in place of the providers' mock's.
// - MOCK_ELEVATED: 0 for an ordinary account.
// - MOCK_ENDS_EARLY: the kernel's session ends by itself when it is first asked about.
// - MOCK_SDDL: the access rules of every file. MOCK_PIPE_SDDL: those of every pipe.
// - MOCK_SLOW_RUNDOWN: a request for a provider's state takes 2 s once a provider runs, as it takes
//   10 s with an idle V8 isolate.
// - MOCK_FIXED_INTERVAL: the sample interval cannot be set.

// The headers would declare the functions as imports.
#define _ADVAPI32_
#include <windows.h>
// clang-format off
#include <accctrl.h>
#include <sddl.h>
// clang-format on

#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <utility>
#include <vector>

#include "windows/mock_text.h"

namespace tracelode::test {
namespace {

namespace fs = std::filesystem;

constexpr ULONG kNoSuchInstance = 4201;
constexpr size_t kPropertiesSize = 120;
constexpr ULONG kSystemLoggerMode = 0x02000000;

template <typename Value>
Value& At(void* start, size_t offset) {
  return *reinterpret_cast<Value*>(static_cast<char*>(start) + offset);
}

std::string Setting(const char* name, const char* otherwise = "") {
  std::array<char, 1024> value{};
  return GetEnvironmentVariableA(name, value.data(), value.size()) > 0 ? value.data() : otherwise;
}

std::ofstream Log() {
  std::ofstream log("etw-log.txt", std::ios::app | std::ios::binary);
  log << std::hex;
  return log;
}

std::ofstream Commands() {
  return std::ofstream("etw-control.txt", std::ios::app | std::ios::binary);
}

struct MockSession {
  std::string name;
  std::string path;
  ULONG mode = 0;

  static fs::path FileOf(uint64_t handle) { return "session-" + std::to_string(handle) + ".txt"; }

  static MockSession Of(uint64_t handle) {
    MockSession session;
    std::ifstream file(FileOf(handle));
    std::getline(std::getline(file, session.name), session.path) >> session.mode;
    return session;
  }

  // Without a name, a free one. 0 if there is none.
  static uint64_t HandleOf(const std::string& name) {
    for (uint64_t handle = 1; handle <= 64; ++handle) {
      if (Of(handle).name == name) return handle;
    }
    return 0;
  }
};

// Both texts must have room behind the structure.
bool HasSoundLayout(void* properties) {
  const ULONG size = At<ULONG>(properties, 0);
  const ULONG path = At<ULONG>(properties, 112);
  const ULONG name = At<ULONG>(properties, 116);
  constexpr ULONG kTextBytes = 2048;
  return std::min(path, name) >= kPropertiesSize && std::max(path, name) + kTextBytes <= size &&
         std::max(path, name) - std::min(path, name) >= kTextBytes;
}

wchar_t* TextAt(void* properties, size_t offset_of_offset) {
  return &At<wchar_t>(properties, At<ULONG>(properties, offset_of_offset));
}

void Describe(uint64_t handle, void* properties) {
  const MockSession session = MockSession::Of(handle);
  At<uint64_t>(properties, 8) = handle;
  At<ULONG>(properties, 64) = session.mode;
  std::wcscpy(TextAt(properties, 112), fs::path(session.path).c_str());
  std::wcscpy(TextAt(properties, 116), fs::path(session.name).c_str());
}

// As "kind=value,value kind=value".
std::string ExtensionAt(void* start) {
  std::ostringstream text;
  text << std::hex;
  size_t word = 1;
  for (USHORT item = 0; item < At<USHORT>(start, 2); ++item) {
    const size_t end = word + At<USHORT>(start, 4 * word);
    text << ' ' << At<USHORT>(start, 4 * word + 2);
    for (char sign = '='; ++word < end; sign = ',') text << sign << At<ULONG>(start, 4 * word);
  }
  return word == At<USHORT>(start, 0) ? text.str() : " of the wrong length";
}

void EndSession(uint64_t handle) {
  const MockSession session = MockSession::Of(handle);
  fs::remove(MockSession::FileOf(handle));
  if ((session.mode & kSystemLoggerMode) == 0) return;
  Commands() << "stop\n";
  const fs::path source = Setting("MOCK_KERNEL_ETL", "trace.etl");
  // A provider may still be busy with the rundown.
  const int most_naps = fs::exists("unfinished.etl") ? 2000 : 500;
  for (int naps = 0; naps < most_naps && !fs::exists(source); ++naps) Sleep(10);
  CopyFileW(source.c_str(), fs::path(session.path).c_str(), FALSE);
}

bool IsElevated() {
  return Setting("MOCK_ELEVATED") != "0";
}

}  // namespace

// NOLINTBEGIN(readability-*): these are Windows' declarations.
extern "C" {

ULONG WINAPI StartTraceW(uint64_t* handle, const wchar_t* name, void* properties) {
  constexpr ULONG kTracedGuid = 0x00020000;
  constexpr ULONG kCircular = 0x2;
  if (!IsElevated()) return ERROR_ACCESS_DENIED;
  const ULONG mode = At<ULONG>(properties, 64);
  if (!HasSoundLayout(properties)) return ERROR_BAD_LENGTH;
  const fs::path path = TextAt(properties, 112);
  if ((At<ULONG>(properties, 44) & kTracedGuid) == 0 || At<ULONG>(properties, 48) > 1024 ||
      At<ULONG>(properties, 52) > At<ULONG>(properties, 56) ||
      ((mode & kCircular) != 0 && At<ULONG>(properties, 60) == 0)) {
    return ERROR_INVALID_PARAMETER;
  }
  if (!path.is_absolute() || !fs::is_directory(path.parent_path())) return ERROR_PATH_NOT_FOUND;
  const std::string narrow_name = fs::path(name).string();
  if (MockSession::HandleOf(narrow_name) != 0) return ERROR_ALREADY_EXISTS;
  *handle = MockSession::HandleOf("");
  std::ofstream(MockSession::FileOf(*handle)) << narrow_name << '\n'
                                              << path.string() << '\n'
                                              << mode;
  if ((mode & kSystemLoggerMode) != 0) {
    fs::remove("etw-control.txt");
    fs::remove("trace.etl");
  }

  const ULONG flags = At<ULONG>(properties, 72);
  std::ofstream log = Log();
  log << "start " << narrow_name << " guid=" << TextOf(At<GUID>(properties, 24))
      << " clock=" << At<ULONG>(properties, 40) << " mode=" << mode
      << " size=" << At<ULONG>(properties, 60);
  if (flags >> 16 == 0x80FF) {
    log << " extension" << ExtensionAt(&At<char>(properties, flags & 0xFFFF)) << '\n';
  } else {
    log << " flags=" << flags << '\n';
  }
  return ERROR_SUCCESS;
}

ULONG WINAPI ControlTraceW(uint64_t handle, const wchar_t* name, void* properties, ULONG code) {
  enum Code : ULONG { kQuery, kStop };
  if (!HasSoundLayout(properties)) return ERROR_BAD_LENGTH;
  if (name != nullptr) handle = MockSession::HandleOf(fs::path(name).string());
  if ((MockSession::Of(handle).mode & kSystemLoggerMode) != 0 &&
      !Setting("MOCK_ENDS_EARLY").empty()) {
    EndSession(handle);
  }
  if (MockSession::Of(handle).name.empty()) return kNoSuchInstance;
  Describe(handle, properties);
  if (code != kStop) return code == kQuery ? ERROR_SUCCESS : ERROR_INVALID_PARAMETER;
  Log() << "stop " << MockSession::Of(handle).name << '\n';
  EndSession(handle);
  return ERROR_SUCCESS;
}

ULONG WINAPI QueryAllTracesW(void** list, ULONG room, ULONG* count) {
  *count = 0;
  for (uint64_t handle = 1; handle <= room; ++handle) {
    if (MockSession::Of(handle).name.empty()) continue;
    if (!HasSoundLayout(list[*count])) return ERROR_INVALID_PARAMETER;
    Describe(handle, list[(*count)++]);
  }
  return ERROR_SUCCESS;
}

ULONG WINAPI TraceQueryInformation(uint64_t handle, int kind, void* data, ULONG size,
                                   ULONG* /*used*/) {
  if (handle != 0 || kind != 5 || size != 8 || At<ULONG>(data, 0) != 0)
    return ERROR_INVALID_PARAMETER;
  At<ULONG>(data, 4) = 0x2222;
  std::ifstream("interval.txt") >> std::hex >> At<ULONG>(data, 4);
  return ERROR_SUCCESS;
}

ULONG WINAPI TraceSetInformation(uint64_t handle, int kind, void* data, ULONG size) {
  const bool is_kernels = (MockSession::Of(handle).mode & kSystemLoggerMode) != 0;
  if (!IsElevated()) return ERROR_ACCESS_DENIED;
  if (kind == 5 && handle == 0 && size == 8 && At<ULONG>(data, 0) == 0) {
    if (!Setting("MOCK_FIXED_INTERVAL").empty()) return ERROR_NOT_SUPPORTED;
    std::ofstream("interval.txt") << std::hex << At<ULONG>(data, 4);
    Log() << "interval " << At<ULONG>(data, 4) << '\n';
  } else if (kind == 4 && is_kernels && size == 32) {
    Log() << "flags " << At<ULONG>(data, 0) << '\n';
  } else if (kind == 3 && is_kernels && size % 24 == 0) {
    for (ULONG at = 0; at < size; at += 24) {
      Log() << "stacks " << TextOf(At<GUID>(data, at)) << ' ' << At<uint64_t>(data, at + 16)
            << '\n';
    }
  } else {
    return ERROR_INVALID_PARAMETER;
  }
  return ERROR_SUCCESS;
}

ULONG WINAPI EnableTraceEx2(uint64_t handle, const GUID* provider, ULONG code, UCHAR level,
                            uint64_t any, uint64_t all, ULONG /*timeout*/, void* parameters) {
  const ULONG filter_count = At<ULONG>(parameters, 40);
  void* const filter = At<void*>(parameters, 32);
  if (MockSession::Of(handle).name.empty() || (code != 1 && code != 2) ||
      At<ULONG>(parameters, 0) != 2 || filter_count != (filter != nullptr ? 1U : 0U) ||
      (filter != nullptr && (At<ULONG>(filter, 12) != 0x80000000 || At<ULONG>(filter, 8) > 1024))) {
    return ERROR_INVALID_PARAMETER;
  }
  std::ostringstream command;
  command << (code == 1 ? "enable " : "capture ") << TextOf(*provider) << ' ' << int{level}
          << std::hex << ' ' << any << ' ' << all;
  if (filter != nullptr)
    command << ' ' << HexOf({At<const char*>(filter, 0), At<ULONG>(filter, 8)});
  Commands() << command.str() << '\n';
  Log() << command.str() << ((At<ULONG>(parameters, 4) & 0x4) != 0 ? " stacks\n" : "\n");
  if (code == 2 && !Setting("MOCK_SLOW_RUNDOWN").empty() && fs::exists("unfinished.etl"))
    Sleep(2000);
  return ERROR_SUCCESS;
}

// One provider, behind the count and an entry of GUID, source and the offset of its name.
ULONG WINAPI TdhEnumerateProviders(void* list, ULONG* size) {
  constexpr std::wstring_view kName = L"Microsoft-Windows-Win32k";
  constexpr ULONG kNameOffset = 32;
  const ULONG room = std::exchange(*size, static_cast<ULONG>(kNameOffset + 2 * kName.size() + 2));
  if (room < *size) return ERROR_INSUFFICIENT_BUFFER;
  At<ULONG>(list, 0) = 1;
  At<GUID>(list, 8) = {
      0x8c416c79, 0xd49b, 0x4f01, {0xa4, 0x67, 0xe5, 0x6d, 0x3a, 0xa8, 0x23, 0x4c}};
  At<ULONG>(list, 28) = kNameOffset;
  std::wcscpy(&At<wchar_t>(list, kNameOffset), kName.data());
  return ERROR_SUCCESS;
}

// Wine makes every account an administrator, and keeps no access rules for files.
BOOL WINAPI CheckTokenMembership(HANDLE /*token*/, PSID /*group*/, PBOOL is_member) {
  *is_member = IsElevated();
  return TRUE;
}

DWORD WINAPI GetNamedSecurityInfoW(const wchar_t* path, SE_OBJECT_TYPE /*type*/,
                                   SECURITY_INFORMATION /*parts*/, PSID* owner, PSID* /*group*/,
                                   PACL* rules, PACL* /*audit*/, PSECURITY_DESCRIPTOR* descriptor) {
  if (!fs::exists(path)) return ERROR_FILE_NOT_FOUND;
  const std::string sddl =
      Setting("MOCK_SDDL", "O:BAD:(A;;FA;;;SY)(A;;FA;;;BA)(A;;0x1200a9;;;BU)(A;OICIIO;GA;;;CO)");
  BOOL unused = FALSE;
  ConvertStringSecurityDescriptorToSecurityDescriptorA(sddl.c_str(), SDDL_REVISION_1, descriptor,
                                                       nullptr);
  GetSecurityDescriptorOwner(*descriptor, owner, &unused);
  GetSecurityDescriptorDacl(*descriptor, &unused, rules, &unused);
  return ERROR_SUCCESS;
}

DWORD WINAPI GetSecurityInfo(HANDLE /*object*/, SE_OBJECT_TYPE /*type*/,
                             SECURITY_INFORMATION /*parts*/, PSID* owner, PSID* /*group*/,
                             PACL* /*rules*/, PACL* /*audit*/, PSECURITY_DESCRIPTOR* descriptor) {
  BOOL unused = FALSE;
  ConvertStringSecurityDescriptorToSecurityDescriptorA(Setting("MOCK_PIPE_SDDL", "O:BA").c_str(),
                                                       SDDL_REVISION_1, descriptor, nullptr);
  GetSecurityDescriptorOwner(*descriptor, owner, &unused);
  return ERROR_SUCCESS;
}
}
// NOLINTEND(readability-*)

}  // namespace tracelode::test
