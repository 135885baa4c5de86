#include "record/linux/probe/call_probe.h"

#include <fmt/core.h>

#include <filesystem>

#include "formats/perf/binaries.h"
#include "record/linux/os/system_error.h"
#include "record/machine.h"

namespace tracelode::record {
namespace {

static_assert(probe::kCallProbeName == perf::kCallProbeName);

// LD_PRELOAD has no way to.
bool NeedsQuoting(const std::string& path) {
  return path.find_first_of(" :$=") != std::string::npos;
}

}  // namespace

std::filesystem::path LibraryFolder() {
  return std::filesystem::path(OwnProgramPath()).parent_path().parent_path() / "lib/tracelode";
}

bool IsCallProbeInstalled() {
  return access((LibraryFolder() / "x86_64" / probe::kCallProbeName).c_str(), R_OK) == 0;
}

bool MayAnyoneLoadCallProbe() {
  using std::filesystem::perms;
  std::error_code error;
  for (std::filesystem::path folder = LibraryFolder() / "x86_64"; folder.has_relative_path();
       folder = folder.parent_path()) {
    if ((std::filesystem::status(folder, error).permissions() & perms::others_exec) == perms::none)
      return false;
  }
  return !error && !NeedsQuoting(LibraryFolder());
}

void PreloadCallProbe(Launch& launch) {
  std::string folder = LibraryFolder();
  if (NeedsQuoting(folder)) {
    const std::string link = launch.folder + "/lib";
    if (symlink(folder.c_str(), link.c_str()) != 0) ThrowSystemError("make " + link);
    folder = link;
  }
  // Last, so that the user's own libraries come first as they expect.
  launch.AppendToVariable("LD_PRELOAD",
                          fmt::format("{}/$PLATFORM/{}", folder, probe::kCallProbeName), ':');
}

std::optional<CallRingReader> TimeCalls(Launch& launch) {
  std::optional<CallRingReader> ring = CallRingReader::Create();
  if (ring) launch.ReplaceVariable(probe::kCallRingVariable, ring->path());
  return ring;
}

}  // namespace tracelode::record
