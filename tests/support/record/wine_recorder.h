#pragma once

#include <fmt/core.h>

#include "support/etl/corpus.h"
#include "support/record/wine.h"

namespace tracelode::test {

constexpr const char* kHeapKey =
    R"('HKLM\Software\Microsoft\Windows NT\CurrentVersion\Image File Execution Options\cmd.exe')";

// Runs the Windows recorder against the mock of ETW.
class WineRecorder : public Corpus {
 protected:
  // Returns all that the commands write. 'tracelode' is the program that is linked to the mock.
  std::string Run(const std::string& commands) const {
    return folder_.Shell(
        fmt::format("export WINEPATH='{0}'; tracelode() {{ timeout 200 wine '{0}/tracelode.exe' "
                    "\"$@\"; echo \"status $?\"; }}\n"
                    "( {1}\n) > output 2>&1 < /dev/null; tr -d '\\r' < output",
                    kMockedPrograms, commands));
  }

  // Makes the mock's kernel session leave a real trace.
  std::string WithRealTrace() const {
    return fmt::format(
        "7z e -y '{}' '*.etl' > /dev/null && mv net.*.etl real.etl; export "
        "MOCK_KERNEL_ETL=real.etl\n",
        PathOf(kBusyTrace));
  }

  static std::string WithSchtasks() {
    return fmt::format("cp '{}/schtasks.exe' '{}/windows/system32/'\n", kMockedPrograms,
                       WineFolder::DriveC());
  }

  // The mock of schtasks runs what the installed task would.
  static std::string WithTask() {
    return WithSchtasks() + R"(tracelode task install --account Everyone
      echo '"C:\Program Files\Tracelode Recorder\tracelode.exe" task serve --account S-1-1-0' > 'Tracelode Recorder.task'
      export MOCK_ELEVATED=0
    )";
  }

  void ExpectNothingLeft() const {
    EXPECT_EQ(
        Run(fmt::format("ls | grep 'session-\\|partial'; cat interval.txt; echo; wine reg query "
                        "'HKLM\\Software\\Tracelode' > /dev/null || "
                        "wine reg query {} > /dev/null || find '{}/users' -name 'tracelode-*'",
                        kHeapKey, WineFolder::DriveC())),
        "2222\n");
  }

  Files Output(const std::string& name = "trace.tlode") const {
    return Files({folder_.PathOf(name)});
  }

  WineFolder folder_;
};

}  // namespace tracelode::test
