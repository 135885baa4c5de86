#include "base/io/output.h"

#include <fmt/core.h>

#include <cerrno>
#include <random>
#include <system_error>
#include <utility>

#include "base/error.h"
#include "base/os/system.h"
#include "base/text/paths.h"

namespace tracelode {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void ThrowWriteError(std::string_view name,
                                  std::error_code cause = {errno, std::generic_category()}) {
  throw Error(fmt::format("cannot write {}: {}", name, cause.message()));
}

void WriteStream(std::FILE* stream, std::string_view name, std::string_view text) {
  if (text.empty()) return;
  if (std::fwrite(text.data(), 1, text.size(), stream) != text.size()) ThrowWriteError(name);
}

}  // namespace

StreamOutput::StreamOutput(std::FILE* stream, std::string name)
    : stream_(stream), name_(std::move(name)), terminal_width_(TerminalWidth(stream)) {}

void StreamOutput::Write(std::string_view text) {
  WriteStream(stream_, name_, text);
}

void StreamOutput::Flush() {
  if (std::fflush(stream_) != 0) ThrowWriteError(name_);
}

FileOutput::FileOutput(std::string path, bool is_private)
    : path_(std::move(path)), destination_(AsPath(path_)) {
  std::error_code ignored;
  const fs::file_status status = fs::status(destination_, ignored);
  const bool replaces = fs::is_regular_file(status);
  if (replaces) {
    // Replace the file that a link points to, not the link.
    const fs::path target = fs::canonical(destination_, ignored);
    if (!target.empty()) destination_ = target;
  }
  if (replaces || !fs::exists(status)) {
    partial_path_ =
        fmt::format("{}.{:08x}.partial", PathText(destination_), std::random_device()());
  }
  const bool direct = partial_path_.empty();
  if (!direct) stream_ = OpenNamelessStream(PathText(destination_.parent_path() / "."));
  is_nameless_ = stream_ != nullptr;
  if (!is_nameless_)
    stream_ = OpenStreamForWriting(direct ? path_ : partial_path_, /*exclusive=*/!direct);
  if (stream_ == nullptr) ThrowWriteError(path_);
  // Traces are private: a replaced file must not become more widely readable.
  if (replaces) CopyPermissions(path_, stream_);
  if (is_private && !direct) MakePrivate(stream_);
}

FileOutput::~FileOutput() {
  if (stream_ != nullptr) static_cast<void>(std::fclose(stream_));
  std::error_code ignored;
  if (!partial_path_.empty()) fs::remove(AsPath(partial_path_), ignored);
}

void FileOutput::Write(std::string_view text) {
  WriteStream(stream_, path_, text);
}

void FileOutput::Commit() {
  // After a power cut, a file that was renamed before it reached the disk can be empty.
  if (!partial_path_.empty() && !FlushToDisk(stream_)) ThrowWriteError(path_);
  if (is_nameless_ && !NameStream(stream_, partial_path_)) ThrowWriteError(path_);
  if (std::fclose(std::exchange(stream_, nullptr)) != 0) ThrowWriteError(path_);
  if (partial_path_.empty()) return;
  std::error_code error;
  fs::rename(AsPath(partial_path_), destination_, error);
  if (error) ThrowWriteError(path_, error);
  partial_path_.clear();
}

}  // namespace tracelode
