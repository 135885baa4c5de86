#include "record/windows/win32/scratch_windows.h"

#include <fmt/core.h>

#include <random>

#include "base/error.h"
#include "base/io/folders.h"
#include "base/os/system.h"
#include "base/text/glob.h"
#include "base/text/paths.h"

namespace tracelode::record {
namespace {

// Its owner has this file open, and shares it with nobody.
OwnedHandle OpenLockIn(const std::filesystem::path& folder, DWORD disposition) {
  return OwnedHandle(CreateFileW((folder / "lock").c_str(), GENERIC_WRITE, 0, nullptr, disposition,
                                 FILE_ATTRIBUTE_NORMAL, nullptr));
}

// The lock goes last, so that a folder which is still in use is tried again.
void RemoveScratch(const std::string& folder) {
  bool is_empty = true;
  try {
    for (const std::string& path : ListFolder(folder))
      is_empty &= BaseName(path) == "lock" || RemoveTree(path);
  } catch (const Error&) {
    return;
  }
  if (is_empty) RemoveTree(folder);
}

}  // namespace

WindowsScratch::WindowsScratch()
    : path_(AsPath(TemporaryFolder()) / fmt::format("tracelode-{:08x}", std::random_device()())) {
  if (!CreateDirectoryW(path_.c_str(), nullptr)) ThrowWindowsError("make " + path());
  lock_ = OpenLockIn(path_, CREATE_NEW);
}

WindowsScratch::~WindowsScratch() {
  lock_ = {};
  RemoveScratch(path());
}

std::string WindowsScratch::path() const {
  return PathText(path_);
}

void WindowsScratch::RemoveAbandoned() const {
  for (const std::string& other : ListFolder(PathText(path_.parent_path()))) {
    if (!MatchesGlob(BaseName(other), "tracelode-????????")) continue;
    const bool is_abandoned = OpenLockIn(AsPath(other), OPEN_EXISTING).valid();
    if (is_abandoned) RemoveScratch(other);
  }
}

}  // namespace tracelode::record
