#include "probe/calls/node_guard.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <cstring>

#include "probe/calls/node_options.h"
#include "probe/node/v8_events.h"
#include "probe/system.h"

namespace tracelode::probe {

constinit std::atomic<FILE*> perf_map = nullptr;
constinit std::atomic<FILE*> discarded_traces = nullptr;

namespace {

using ShortPath = std::array<char, 128>;

constinit bool has_v8_flags = false;
constinit ShortPath marks_path = {};

// The recorder's part of NODE_OPTIONS. It is changed in place, since Node has yet to read it.
struct OwnOptions {
  std::string_view flags;
  std::string_view scripts;
  std::string_view folder;  // With its last slash.
};

OwnOptions FindOwnOptions() {
  constexpr std::string_view kRequire = " --require \"";
  const char* variable = std::getenv("NODE_OPTIONS");
  const std::string_view text = variable == nullptr ? "" : variable;
  const size_t start = text.find(kV8Flags);
  if (start == text.npos) return {};
  OwnOptions own = {{text.data() + start, kV8Flags.size()}};
  std::string_view rest = {own.flags.end(), text.end()};
  for (const std::string_view name : {kMarksScriptName, kHeapScriptName}) {
    const size_t end = rest.starts_with(kRequire) ? rest.find('"', kRequire.size()) : rest.npos;
    if (end == rest.npos) break;
    const std::string_view path = {rest.data() + kRequire.size(), end - kRequire.size()};
    if (!path.ends_with(name)) break;
    own.folder = {path.data(), path.size() - name.size()};
    rest.remove_prefix(end + 1);
  }
  own.scripts = {own.flags.end(), rest.begin()};
  return own;
}

void Blank(std::string_view text) {
  std::fill_n(const_cast<char*>(text.data()), text.size(), ' ');
}

ShortPath PathIn(std::string_view folder, std::string_view name) {
  ShortPath path = {};
  if (folder.size() + name.size() < path.size())
    std::copy(name.begin(), name.end(), std::copy(folder.begin(), folder.end(), path.begin()));
  return path;
}

int64_t Access(const ShortPath& path, int mode) {
  return SystemCall(SYS_access, path.data(), mode);
}

bool HasPermissionFlag(std::string_view words) {
  return std::any_of(kPermissionFlags.begin(), kPermissionFlags.end(), [&](std::string_view flag) {
    const size_t at = words.find(flag);
    return at != words.npos && (at + flag.size() == words.size() || words[at + flag.size()] == ' ');
  });
}

bool RestrictsNode(int count, char** words) {
  if (HasPermissionFlag(std::getenv("NODE_OPTIONS"))) return true;
  if (count == 0) return false;
  const char* slash = std::strrchr(words[0], '/');
  return std::strstr(slash == nullptr ? words[0] : slash, "node") != nullptr &&
         std::any_of(words + 1, words + count,
                     [](const char* word) { return HasPermissionFlag(word); });
}

// glibc gives constructors the arguments of main().
[[gnu::constructor]] void CheckNodeOptions(int count, char** words) {
  const OwnOptions own = FindOwnOptions();
  has_v8_flags = !own.flags.empty();
  if (own.scripts.empty()) return;
  if (Access(PathIn(own.folder, kMarksScriptName), R_OK) != 0) return Blank(own.scripts);
  marks_path = PathIn(own.folder, kMarksFileName);
  const bool is_over = Access(marks_path, F_OK) == -ENOENT;
  if (is_over) Blank(own.flags);
  if (is_over || RestrictsNode(count, words)) Blank(own.scripts);
}

bool IsV8Log(std::string_view path) {
  return path.ends_with("-v8.log") && path.find("isolate-0x") != path.npos;
}

bool IsPerfMap(std::string_view path) {
  return path.starts_with("/tmp/perf-") && path.ends_with(".map");
}

// The recorder removes those that the user has not asked for.
bool IsRemovedV8File(int descriptor) {
  constexpr std::string_view kFolder = "/proc/self/fd/";
  constexpr std::string_view kDeleted = " (deleted)";
  ShortPath link = PathIn(kFolder, "");
  std::to_chars(link.data() + kFolder.size(), link.data() + link.size() - 1, descriptor);
  std::array<char, 4096> target;
  std::string_view path(
      target.data(),
      std::max<int64_t>(SystemCall(SYS_readlink, link.data(), target.data(), target.size()), 0));
  if (!path.ends_with(kDeleted)) return false;
  path.remove_suffix(kDeleted.size());
  return IsV8Log(path) || IsPerfMap(path) || path.ends_with(kV8EventsEnding) ||
         (path.ends_with(".dump") && path.find("/jit-") != path.npos);
}

// V8 would go on filling the disk with files that nobody can see.
void DiscardV8Output() {
  constexpr int kMostDescriptors = 1024;
  const int64_t nowhere = SystemCall(SYS_openat, AT_FDCWD, "/dev/null", O_WRONLY | O_CLOEXEC);
  if (nowhere < 0) return;
  for (int descriptor = 0; descriptor < kMostDescriptors; ++descriptor) {
    if (!IsRemovedV8File(descriptor)) continue;
    SystemCall(SYS_ftruncate, descriptor, 0);
    SystemCall(SYS_dup3, nowhere, descriptor, O_CLOEXEC);
  }
  SystemCall(SYS_close, nowhere);
}

// V8 takes only a regular file, and ignores a write that fails.
FILE* OpenUnwritableFile(const char* name) {
  const int64_t file = SystemCall(SYS_memfd_create, name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
  SystemCall(SYS_fcntl, file, F_ADD_SEALS, F_SEAL_WRITE);
  return file < 0 ? nullptr : fdopen(static_cast<int>(file), "w");
}

FILE* DiscardedTraces() {
  FILE* first = discarded_traces;
  if (first != nullptr) return first;
  FILE* own = OpenUnwritableFile("tracelode-discarded");
  if (discarded_traces.compare_exchange_strong(first, own)) return own;
  if (own != nullptr) std::fclose(own);
  return first;
}

}  // namespace

// Without its log V8 writes to the standard output, and without its perf map it aborts.
FILE* AfterOpening(const char* path, FILE* file) {
  if (!has_v8_flags || path == nullptr) return file;
  if (path == kDiscardedTracesPath) return DiscardedTraces();
  if (!IsV8Log(path) && !IsPerfMap(path)) return file;
  // The addon finds the log by its name.
  if (file == nullptr)
    return OpenUnwritableFile(std::strrchr(path, '/') != nullptr ? "tracelode-discarded" : path);
  if (IsPerfMap(path)) perf_map = file;
  return file;
}

void NoteGeneratedCode() {
  constexpr uint32_t kLinesForOneLook = 256;
  static constinit std::atomic<uint32_t> lines = 0;
  if (++lines % kLinesForOneLook != 0 || marks_path[0] == 0 || Access(marks_path, F_OK) != -ENOENT)
    return;
  perf_map = nullptr;
  DiscardV8Output();
}

void DropNodeScripts() {
  Blank(FindOwnOptions().scripts);
}

}  // namespace tracelode::probe
