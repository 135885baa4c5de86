#include "base/os/system.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/fs.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <locale>
#include <new>
#include <system_error>
#include <thread>

#include "base/error.h"
#include "base/io/folder_names.h"
#include "base/io/folders.h"
#include "base/text/utf8.h"

namespace tracelode {
namespace {

[[noreturn]] void ThrowErrno(std::string_view action, std::string_view name) {
  throw Error(
      fmt::format("cannot {} {}: {}", action, name, std::generic_category().message(errno)));
}

template <typename Call>
ssize_t RetryIfInterrupted(const Call& call) {
  ssize_t result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

}  // namespace

std::unique_ptr<File> File::OpenForReading(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) ThrowErrno("open", path);
  return std::unique_ptr<File>(new File(descriptor, path));
}

std::unique_ptr<File> File::CreateScratch() {
  const std::string folder = TemporaryFolder();
  const std::string name = fmt::format("a temporary file in {} (TMPDIR names the folder)", folder);
  std::string path = folder + "/tracelode-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) ThrowErrno("create", name);
  unlink(path.c_str());
  return std::unique_ptr<File>(new File(descriptor, name));
}

File::~File() {
  close(static_cast<int>(handle_));
}

std::optional<uint64_t> File::Size() const {
  struct stat status {};
  if (fstat(static_cast<int>(handle_), &status) != 0) ThrowErrno("read", name_);
  if (!S_ISREG(status.st_mode)) return std::nullopt;
  return status.st_size;
}

size_t File::ReadAt(uint64_t offset, std::span<uint8_t> out) const {
  size_t done = 0;
  while (done < out.size()) {
    const ssize_t count = RetryIfInterrupted([&] {
      return pread(static_cast<int>(handle_), out.data() + done, out.size() - done,
                   static_cast<off_t>(offset + done));
    });
    if (count < 0) ThrowErrno("read", name_);
    if (count == 0) break;
    done += count;
  }
  return done;
}

size_t File::Read(std::span<uint8_t> out) {
  const ssize_t count =
      RetryIfInterrupted([&] { return read(static_cast<int>(handle_), out.data(), out.size()); });
  if (count < 0) ThrowErrno("read", name_);
  return count;
}

void File::Write(Bytes bytes) {
  while (!bytes.empty()) {
    const ssize_t count = RetryIfInterrupted(
        [&] { return write(static_cast<int>(handle_), bytes.data(), bytes.size()); });
    if (count < 0) ThrowErrno("write", name_);
    bytes = bytes.subspan(count);
  }
}

std::FILE* OpenStreamForWriting(const std::string& path, bool exclusive) {
  return std::fopen(path.c_str(), exclusive ? "wbx" : "wb");
}

std::FILE* OpenNamelessStream([[maybe_unused]] const std::string& folder) {
#ifdef O_TMPFILE
  // Without /proc, it could not be named.
  if (access("/proc/self/fd", X_OK) != 0) return nullptr;
  const int descriptor = open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  if (descriptor >= 0) return fdopen(descriptor, "wb");
#endif
  return nullptr;
}

bool NameStream(std::FILE* stream, const std::string& path) {
  const std::string own = fmt::format("/proc/self/fd/{}", fileno(stream));
  return linkat(AT_FDCWD, own.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

void CopyPermissions(const std::string& path, std::FILE* stream) {
  struct stat status = {};
  if (stat(path.c_str(), &status) == 0) fchmod(fileno(stream), status.st_mode & ACCESSPERMS);
}

void MakePrivate(std::FILE* stream) {
  fchmod(fileno(stream), S_IRUSR | S_IWUSR);
}

bool FlushToDisk(std::FILE* stream) {
  // Some file systems cannot, and say so with EINVAL.
  return std::fflush(stream) == 0 && (fsync(fileno(stream)) == 0 || errno == EINVAL);
}

std::optional<uint64_t> InodeOf(const std::string& path) {
  struct stat status = {};
  return stat(path.c_str(), &status) == 0 ? std::optional<uint64_t>(status.st_ino) : std::nullopt;
}

std::optional<FileStamps> StampsOf(const std::string& path) {
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  const auto nanoseconds = [](const timespec& time) {
    constexpr time_t kLatest = INT64_MAX / 1'000'000'000 - 1;
    return std::clamp<time_t>(time.tv_sec, 0, kLatest) * 1'000'000'000 + time.tv_nsec;
  };
  long generation = 0;
  if (const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK); file >= 0) {
    ioctl(file, FS_IOC_GETVERSION, &generation);
    close(file);
  }
  return FileStamps{nanoseconds(status.st_mtim), nanoseconds(status.st_ctim),
                    static_cast<uint32_t>(generation)};
}

bool IsPrivateFile(const std::string& path) {
  struct stat status = {};
  return stat(path.c_str(), &status) == 0 && (status.st_mode & S_IROTH) == 0;
}

std::optional<uint64_t> FreeBytesIn(const std::string& folder) {
  struct statvfs disk = {};
  if (statvfs(folder.c_str(), &disk) != 0) return std::nullopt;
  return uint64_t{disk.f_bavail} * disk.f_frsize;
}

std::string EnvironmentValue(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::string TemporaryFolder() {
  const std::string chosen = EnvironmentValue("TMPDIR");
  return chosen.empty() ? "/tmp" : chosen;
}

std::string UserCacheFolder() {
  std::string chosen = EnvironmentValue("XDG_CACHE_HOME");
  if (chosen.starts_with('/')) return chosen;
  const std::string home = EnvironmentValue("HOME");
  return home.empty() ? "" : home + "/.cache";
}

std::vector<std::string> NamesInFolder(const std::string& path) {
  std::error_code error;
  std::vector<std::string> names;
  for (std::filesystem::directory_iterator entry(path, error), end; !error && entry != end;
       entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  if (error) throw Error(fmt::format("cannot list {}: {}", path, error.message()));
  return names;
}

bool RemoveTree(const std::string& path) {
  std::error_code error;
  std::filesystem::remove_all(path, error);
  return !error;
}

std::optional<size_t> TerminalWidth(std::FILE* stream) {
  constexpr size_t kWidthIfUnset = 80;
  winsize size{};
  if (ioctl(fileno(stream), TIOCGWINSZ, &size) != 0) return std::nullopt;
  return size.ws_col != 0 ? size.ws_col : kWidthIfUnset;
}

void* AllocatePages(size_t size) {
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  madvise(pages, size, MADV_HUGEPAGE);
#endif
  return pages;
}

void FreePages(void* pages, size_t size) {
  munmap(pages, size);
}

size_t UsableCpuCount() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::max(1U, std::thread::hardware_concurrency());
}

std::string LowerCase(std::string_view text) {
  static const std::locale kUnicode("C.UTF-8");
  static const auto& letters = std::use_facet<std::ctype<wchar_t>>(kUnicode);
  std::string lower;
  while (!text.empty()) AppendUtf8(letters.tolower(static_cast<wchar_t>(TakeUtf8(text))), lower);
  return lower;
}

}  // namespace tracelode
