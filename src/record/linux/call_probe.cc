#include "record/linux/call_probe.h"

#include <fmt/core.h>

#include <filesystem>

#include "formats/perf/binaries.h"

namespace tracelode::record {
namespace {

static_assert(probe::kCallProbeName == perf::kCallProbeName);

std::filesystem::path LibraryFolder() {
  return std::filesystem::path(OwnProgramPath()).parent_path().parent_path() / "lib/tracelode";
}

}  // namespace

bool IsCallProbeInstalled() {
  return access((LibraryFolder() / "x86_64" / probe::kCallProbeName).c_str(), R_OK) == 0;
}

std::optional<CallRingReader> PreloadCallProbe(Launch& launch) {
  if (!IsCallProbeInstalled()) return std::nullopt;
  std::optional<CallRingReader> ring = CallRingReader::Create();
  if (!ring) return std::nullopt;

  std::string folder = LibraryFolder();
  // LD_PRELOAD has no way to quote.
  if (folder.find_first_of(" :$=") != std::string::npos) {
    const std::string link = launch.folder + "/lib";
    if (symlink(folder.c_str(), link.c_str()) != 0) ThrowSystemError("make " + link);
    folder = link;
  }
  // Last, so that the user's own libraries come first as they expect.
  launch.AppendToVariable("LD_PRELOAD",
                          fmt::format("{}/$PLATFORM/{}", folder, probe::kCallProbeName), ':');
  launch.ReplaceVariable(probe::kCallRingVariable, ring->path());
  return ring;
}

}  // namespace tracelode::record
