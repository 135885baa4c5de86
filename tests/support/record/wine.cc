#include "support/record/wine.h"

#include <fmt/core.h>
#include <sys/personality.h>

namespace tracelode::test {
namespace {

// Making one takes seconds, and so does each program that finds no server.
class WinePrefix : public TempFolder {
 public:
  WinePrefix() {
    // Debian's Wine has no preloader. Once in some thousand starts, a randomised heap covers the
    // address of Windows' shared user data, and Wine exits with 1. Child processes inherit this.
    personality(ADDR_NO_RANDOMIZE);
    // Services start only after the first boot. The server then lingers for a minute, and not for
    // ever, since a test may be killed.
    Shell(Settings() +
          "(wineboot --init; wine winecfg -v win10; wineserver -k; wineserver -w; wineserver -p60; "
          "wineboot) "
          ">/dev/null 2>&1 </dev/null");
  }
  WinePrefix(const WinePrefix&) = delete;
  WinePrefix& operator=(const WinePrefix&) = delete;
  ~WinePrefix() { Shell(Settings() + "wineserver -k; wineserver -w; true"); }

  static const WinePrefix& Get() {
    static const WinePrefix kPrefix;
    return kPrefix;
  }

  // The overrides keep it from offering to download .NET and a browser engine.
  std::string Settings() const {
    return fmt::format(
        "export WINEPREFIX='{}' WINEDEBUG=-all LC_ALL=C.UTF-8 "
        "WINEDLLOVERRIDES='mscoree,mshtml=;schtasks.exe=n;winmm=n,b'; unset DISPLAY; ",
        path());
  }
};

}  // namespace

std::string WineFolder::Shell(const std::string& commands) const {
  return TempFolder::Shell(WinePrefix::Get().Settings() + commands);
}

std::string WineFolder::DriveC() {
  return WinePrefix::Get().PathOf("drive_c");
}

}  // namespace tracelode::test
