#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/io/byte_reader.h"

// Files, memory and the environment, which differ between systems. Paths are UTF-8 on all of them.
namespace tracelode {

// An open file. Failures throw an Error that names it.
class File {
 public:
  static std::unique_ptr<File> OpenForReading(const std::string& path);
  // A nameless file in the temporary folder. It disappears with the process, however that ends.
  static std::unique_ptr<File> CreateScratch();

  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  // Nothing for a pipe or device, which only Read() can consume.
  std::optional<uint64_t> Size() const;
  // Fills `out` unless the file ends first, and returns the count. Safe from several threads.
  size_t ReadAt(uint64_t offset, std::span<uint8_t> out) const;
  // Returns 0 at the end.
  size_t Read(std::span<uint8_t> out);
  void Write(Bytes bytes);

 private:
  File(intptr_t handle, std::string name) : handle_(handle), name_(std::move(name)) {}

  intptr_t handle_;
  std::string name_;
};

// Like fopen, for binary writing. With `exclusive` it fails if the file exists.
std::FILE* OpenStreamForWriting(const std::string& path, bool exclusive);

// A file in `folder` that disappears with the process, however that ends, unless it is given a
// name. Null if this system or folder has no such files.
std::FILE* OpenNamelessStream(const std::string& folder);
// Returns false, with errno set, if it fails. `path` must not exist.
bool NameStream(std::FILE* stream, const std::string& path);

// Gives the stream's file the permissions of the file at `path`, where files have such.
void CopyPermissions(const std::string& path, std::FILE* stream);

// Takes all permissions from the group and from others, where files have such.
void MakePrivate(std::FILE* stream);

// Returns false, with errno set, if the data could not be stored.
bool FlushToDisk(std::FILE* stream);

// Nothing if the file is missing, or this system has no inodes.
std::optional<uint64_t> InodeOf(const std::string& path);

struct FileStamps {
  // Nanoseconds since 1970. A program can set the first, but not the second.
  int64_t written_at = 0;
  int64_t changed_at = 0;
  uint32_t inode_generation = 0;  // 0 if the file system has none.
};

// Nothing unless it is a regular file, and this system has inodes.
std::optional<FileStamps> StampsOf(const std::string& path);

// Whether other users may not read the file, on a system whose files say so.
bool IsPrivateFile(const std::string& path);

// What this user may still write there.
std::optional<uint64_t> FreeBytesIn(const std::string& folder);

// Empty if the variable is not set.
std::string EnvironmentValue(const char* name);

// For temporary files.
std::string TemporaryFolder();

// Where this user's programs keep files that they can get again. Empty if there is no such place.
std::string UserCacheFolder();

// The width in columns if `stream` is a terminal that understands escape sequences.
std::optional<size_t> TerminalWidth(std::FILE* stream);

// Zeroed memory straight from the system, in huge pages where it offers them.
void* AllocatePages(size_t size);
void FreePages(void* pages, size_t size);

// The CPUs this process may run on.
size_t UsableCpuCount();

// Of UTF-8 text, in every alphabet.
std::string LowerCase(std::string_view text);

}  // namespace tracelode
