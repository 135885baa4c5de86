#include "record/windows/scratch_windows.h"

#include <fmt/core.h>

#include <random>

#include "base/folders.h"
#include "base/text.h"

namespace tracelode::record {
namespace {

// Its owner has this file open, and shares it with nobody.
OwnedHandle OpenLockIn(const std::filesystem::path& folder, DWORD disposition) {
  return OwnedHandle(CreateFileW((folder / "lock").c_str(), GENERIC_WRITE, 0, nullptr, disposition,
                                 FILE_ATTRIBUTE_NORMAL, nullptr));
}

// The lock goes last, so that a folder which is still in use is tried again.
void RemoveScratch(const std::filesystem::path& folder) {
  std::error_code error;
  bool is_empty = true;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code failure;
    if (entry->path().filename() != "lock") std::filesystem::remove_all(*entry, failure);
    is_empty &= !failure;
  }
  if (is_empty) std::filesystem::remove_all(folder, error);
}

}  // namespace

WindowsScratch::WindowsScratch()
    : path_(std::filesystem::temp_directory_path() /
            fmt::format("tracelode-{:08x}", std::random_device()())) {
  if (!CreateDirectoryW(path_.c_str(), nullptr)) ThrowWindowsError("make " + path());
  lock_ = OpenLockIn(path_, CREATE_NEW);
}

WindowsScratch::~WindowsScratch() {
  lock_ = {};
  RemoveScratch(path_);
}

std::string WindowsScratch::path() const {
  return PathText(path_);
}

void WindowsScratch::RemoveAbandoned() const {
  for (const std::string& other : ListFolder(PathText(path_.parent_path()))) {
    if (!MatchesGlob(BaseName(other), "tracelode-????????")) continue;
    const bool is_abandoned = OpenLockIn(AsPath(other), OPEN_EXISTING).valid();
    if (is_abandoned) RemoveScratch(AsPath(other));
  }
}

}  // namespace tracelode::record
