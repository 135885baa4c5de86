#include "base/os/system.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <io.h>
#include <sys/stat.h>
#include <windows.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <new>
#include <random>
#include <thread>

#include "base/error.h"
#include "base/io/folder_names.h"
#include "base/io/folders.h"
#include "base/os/win32_windows.h"
#include "base/text/paths.h"

namespace tracelode {
namespace {

constexpr size_t kMaxTransfer = size_t{1} << 30;

HANDLE AsHandle(intptr_t handle) {
  return reinterpret_cast<HANDLE>(handle);
}

DWORD TransferSize(size_t wanted) {
  return static_cast<DWORD>(std::min(wanted, kMaxTransfer));
}

[[noreturn]] void ThrowLastError(std::string_view action, std::string_view name) {
  const DWORD code = GetLastError();
  ThrowWindowsError(fmt::format("{} {}", action, name), code);
}

}  // namespace

std::unique_ptr<File> File::OpenForReading(const std::string& path) {
  // Sharing everything lets a trace be read while ETW still writes it.
  HANDLE handle = CreateFileW(AsPath(path).c_str(), GENERIC_READ,
                              FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                              OPEN_EXISTING, FILE_ATTRIBUTE_NORMAL, nullptr);
  if (handle == INVALID_HANDLE_VALUE) ThrowLastError("open", path);
  return std::unique_ptr<File>(new File(reinterpret_cast<intptr_t>(handle), path));
}

std::unique_ptr<File> File::CreateScratch() {
  const std::string name = "a temporary file (TMP names the folder)";
  // GetTempFileName refuses a long path.
  std::random_device random;
  const std::filesystem::path path =
      AsPath(TemporaryFolder()) / fmt::format("tracelode-{:08x}{:08x}.tmp", random(), random());
  HANDLE handle = CreateFileW(path.c_str(), GENERIC_READ | GENERIC_WRITE, 0, nullptr, CREATE_NEW,
                              FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE, nullptr);
  if (handle == INVALID_HANDLE_VALUE) ThrowLastError("create", name);
  return std::unique_ptr<File>(new File(reinterpret_cast<intptr_t>(handle), name));
}

File::~File() {
  CloseHandle(AsHandle(handle_));
}

std::optional<uint64_t> File::Size() const {
  if (GetFileType(AsHandle(handle_)) != FILE_TYPE_DISK) return std::nullopt;
  LARGE_INTEGER size{};
  if (!GetFileSizeEx(AsHandle(handle_), &size)) ThrowLastError("read", name_);
  return size.QuadPart;
}

size_t File::ReadAt(uint64_t offset, std::span<uint8_t> out) const {
  size_t done = 0;
  while (done < out.size()) {
    OVERLAPPED position{};
    position.Offset = static_cast<DWORD>(offset + done);
    position.OffsetHigh = static_cast<DWORD>((offset + done) >> 32);
    DWORD count = 0;
    if (!ReadFile(AsHandle(handle_), out.data() + done, TransferSize(out.size() - done), &count,
                  &position) &&
        GetLastError() != ERROR_HANDLE_EOF) {
      ThrowLastError("read", name_);
    }
    if (count == 0) break;
    done += count;
  }
  return done;
}

size_t File::Read(std::span<uint8_t> out) {
  DWORD count = 0;
  if (!ReadFile(AsHandle(handle_), out.data(), TransferSize(out.size()), &count, nullptr) &&
      GetLastError() != ERROR_BROKEN_PIPE) {
    ThrowLastError("read", name_);
  }
  return count;
}

void File::Write(Bytes bytes) {
  while (!bytes.empty()) {
    DWORD count = 0;
    if (!WriteFile(AsHandle(handle_), bytes.data(), TransferSize(bytes.size()), &count, nullptr)) {
      ThrowLastError("write", name_);
    }
    bytes = bytes.subspan(count);
  }
}

std::FILE* OpenStreamForWriting(const std::string& path, bool exclusive) {
  // msvcrt's fopen has no "x" mode.
  const int flags =
      _O_WRONLY | _O_CREAT | _O_BINARY | _O_NOINHERIT | (exclusive ? _O_EXCL : _O_TRUNC);
  const int descriptor = _wopen(AsPath(path).c_str(), flags, _S_IREAD | _S_IWRITE);
  return descriptor < 0 ? nullptr : _fdopen(descriptor, "wb");
}

std::FILE* OpenNamelessStream(const std::string& /*folder*/) {
  return nullptr;
}

bool NameStream(std::FILE* /*stream*/, const std::string& /*path*/) {
  errno = ENOTSUP;
  return false;
}

// A new file has those of its folder.
void CopyPermissions(const std::string& /*path*/, std::FILE* /*stream*/) {}

void MakePrivate(std::FILE* /*stream*/) {}

bool FlushToDisk(std::FILE* stream) {
  return std::fflush(stream) == 0 && _commit(_fileno(stream)) == 0;
}

std::optional<uint64_t> InodeOf(const std::string& /*path*/) {
  return std::nullopt;
}

std::optional<FileStamps> StampsOf(const std::string& /*path*/) {
  return std::nullopt;
}

bool IsPrivateFile(const std::string& /*path*/) {
  return false;
}

std::optional<uint64_t> FreeBytesIn(const std::string& folder) {
  ULARGE_INTEGER free = {};
  if (!GetDiskFreeSpaceExW(ToWide(folder).c_str(), &free, nullptr, nullptr)) return std::nullopt;
  return free.QuadPart;
}

std::string EnvironmentValue(const char* name) {
  const wchar_t* value = _wgetenv(AsPath(name).c_str());
  return value == nullptr ? "" : PathText(value);
}

// In the order of GetTempPath, which refuses a long path.
std::string TemporaryFolder() {
  for (const char* name : {"TMP", "TEMP", "USERPROFILE"}) {
    const std::string folder = EnvironmentValue(name);
    if (!folder.empty()) return PathText(std::filesystem::absolute(AsPath(folder)));
  }
  return EnvironmentValue("SystemRoot");
}

std::string UserCacheFolder() {
  return EnvironmentValue("LOCALAPPDATA");
}

std::vector<std::string> NamesInFolder(const std::string& path) {
  WIN32_FIND_DATAW entry = {};
  HANDLE search = FindFirstFileW((AsPath(path) / "*").c_str(), &entry);
  if (search == INVALID_HANDLE_VALUE) {
    // An empty drive lacks even the two dots.
    if (GetLastError() == ERROR_FILE_NOT_FOUND) return {};
    ThrowLastError("list", path);
  }
  const std::unique_ptr<void, decltype(&FindClose)> closer(search, FindClose);
  std::vector<std::string> names;
  do {
    std::string name = FromWide(entry.cFileName);
    if (name != "." && name != "..") names.push_back(std::move(name));
  } while (FindNextFileW(search, &entry));
  if (GetLastError() != ERROR_NO_MORE_FILES) ThrowLastError("list", path);
  return names;
}

// mingw-w64's remove_all finds nothing under a long path, and takes a junction for a folder.
bool RemoveTree(const std::string& path) {
  const std::wstring wide = ToWide(path);
  const DWORD attributes = GetFileAttributesW(wide.c_str());
  if (attributes == INVALID_FILE_ATTRIBUTES)
    return GetLastError() == ERROR_FILE_NOT_FOUND || GetLastError() == ERROR_PATH_NOT_FOUND;
  if ((attributes & FILE_ATTRIBUTE_DIRECTORY) == 0) return DeleteFileW(wide.c_str());
  if ((attributes & FILE_ATTRIBUTE_REPARSE_POINT) == 0) {
    try {
      for (const std::string& inner : ListFolder(path)) RemoveTree(inner);
    } catch (const Error&) {
      return false;
    }
  }
  return RemoveDirectoryW(wide.c_str());
}

std::optional<size_t> TerminalWidth(std::FILE* stream) {
  HANDLE console = AsHandle(_get_osfhandle(_fileno(stream)));
  DWORD mode = 0;
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  if (!GetConsoleMode(console, &mode) ||
      !SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) ||
      !GetConsoleScreenBufferInfo(console, &screen)) {
    return std::nullopt;
  }
  return screen.srWindow.Right - screen.srWindow.Left + 1;
}

void* AllocatePages(size_t size) {
  void* pages = VirtualAlloc(nullptr, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
  if (pages == nullptr) throw std::bad_alloc();
  return pages;
}

void FreePages(void* pages, size_t /*size*/) {
  VirtualFree(pages, 0, MEM_RELEASE);
}

size_t UsableCpuCount() {
  return std::max(1U, std::thread::hardware_concurrency());
}

std::string LowerCase(std::string_view text) {
  std::wstring wide = ToWide(text);
  CharLowerBuffW(wide.data(), static_cast<DWORD>(wide.size()));
  return FromWide(wide);
}

}  // namespace tracelode
