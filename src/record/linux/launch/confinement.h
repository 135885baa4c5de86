#pragma once

#include <optional>
#include <string>

#include "record/runtimes/launch.h"

namespace tracelode::record {

// A Snap or Flatpak package. Its program has a private /tmp, and loads no preloaded library.
struct Confinement {
  enum class Kind { kSnap, kFlatpak };

  // From a command that runs `snap` or `flatpak`, or a link or a script that leads to one.
  static std::optional<Confinement> Of(const Launch& launch);

  // As in "the Snap firefox".
  std::string Describe() const;
  // The name that the program inside goes by, such as "firefox" for org.mozilla.firefox.
  std::string ProgramName() const;
  // A folder that it may write, and sees under the same path as we do.
  std::string SharedFolder(const std::string& home) const;

  Kind kind = Kind::kSnap;
  std::string package;
  size_t flag_position = 1;  // Where the program's own words begin.
};

constexpr std::string_view kUnconfinedBuild =
    "Use a build that is no Snap or Flatpak, such as Mozilla's tarball or .deb, or Google Chrome's "
    ".deb.";

}  // namespace tracelode::record
