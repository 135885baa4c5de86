#include <unistd.h>

#include <thread>

#include "support/record/split_page.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;
using testing::Not;

// A browser's words, with `launcher` in place of its name.
Words Behind(Words launcher, const Words& browser) {
  launcher.insert(launcher.end(), browser.begin() + 1, browser.end());
  return launcher;
}

class PackagedPage : public SplitPage {
 public:
  PackagedPage() : SplitPage({"snap"}) {}

  void InstallSnap(const std::string& name) const {
    Shell("mkdir bin && ln -s ../snap bin/" + name + " && setcap cap_sys_admin+ep snap");
  }

  void InstallFlatpak(const std::string& app, const std::string& program) {
    Shell("cp '" TRACELODE_SOURCE_DIR "/tests/record/packages/make_flatpak.sh' .");
    ASSERT_EQ(Run({"./make_flatpak.sh", app, program}), 0) << Log();
  }

  // Flatpak needs a system bus, for which an empty one will do.
  void RecordUntilDone(const Words& options, const Words& command) {
    Write("with_bus",
          "DBUS_SYSTEM_BUS_ADDRESS=$DBUS_SESSION_BUS_ADDRESS \"$@\" &\n"
          "until [ -e stop ]; do sleep 0.1; done; kill $!; wait $!");
    Words words = {"dbus-run-session", "sh", "with_bus", TRACELODE_PROGRAM, "record"};
    words.insert(words.end(), options.begin(), options.end());
    words.emplace_back("--");
    words.insert(words.end(), command.begin(), command.end());
    std::jthread stopper([&] {
      Eventually([&] { return is_done(); });
      Write("stop", "");
    });
    EXPECT_EQ(Run(words), 0) << Log();
    EXPECT_TRUE(Eventually([&] {
      return Shell("find home -name 'tracelode-*' -not -name 'tracelode-test-*'").empty();
    }));
  }
};

class LongRecordPackage : public testing::Test {
 protected:
  void SetUp() override {
    SKIP_WITHOUT("/usr/bin/flatpak");
    if (geteuid() != 0) GTEST_SKIP() << "only root can give a file a capability";
  }

  PackagedPage trace_;
};

TEST_F(LongRecordPackage, ChromiumBehindAStandInForSnap) {
  trace_.InstallSnap("chromium");
  trace_.RecordUntilDone({"--heap"}, Behind({"bin/chromium"}, ChromiumCommand(trace_.url())));
  trace_.ExpectNamesMarksAndEvents();
  trace_.ExpectLeak();
  EXPECT_EQ(trace_.Problems()["unfollowed_processes"], 0);
}

TEST_F(LongRecordPackage, FirefoxBehindAStandInForSnap) {
  trace_.InstallSnap("firefox-esr");
  trace_.RecordUntilDone({"--gecko", "--heap"}, {"bin/firefox-esr", "--headless", trace_.url()});
  trace_.ExpectNamesMarksAndEvents();
  EXPECT_THAT(trace_.Log(), HasSubstr("--heap cannot see inside the Snap firefox-esr"));
  EXPECT_EQ(trace_.Problems()["confined_heap_not_seen"], 1);
}

TEST_F(LongRecordPackage, OneThatStaysOutOfReachIsNamedAndNoProfileIsBlamed) {
  trace_.InstallSnap("stuck");
  ASSERT_EQ(trace_.Record({"--runtime", "firefox", "--", "bin/stuck"}), 0);
  EXPECT_THAT(trace_.Log(), testing::AllOf(HasSubstr("does not let us record the Snap stuck"),
                                           HasSubstr("Use a build that is no Snap"),
                                           Not(HasSubstr("profile is in use"))));
  EXPECT_EQ(trace_.Problems()["unfollowed_processes"], 1);
}

TEST_F(LongRecordPackage, FirefoxInARealFlatpak) {
  trace_.InstallFlatpak("org.mozilla.firefox", "/usr/lib/firefox-esr/firefox-esr");
  trace_.RecordUntilDone({"--gecko"}, {"home/.local/share/flatpak/exports/bin/org.mozilla.firefox",
                                       "--headless", trace_.url()});
  trace_.ExpectNamesMarksAndEvents();
}

TEST_F(LongRecordPackage, ChromiumInARealFlatpak) {
  trace_.InstallFlatpak("org.chromium.Chromium", "/usr/lib/chromium/chromium");
  // Flatpak forbids the namespaces of Debian's sandbox.
  trace_.RecordUntilDone({"--heap"},
                         Behind({"flatpak", "run", "org.chromium.Chromium", "--no-sandbox"},
                                ChromiumCommand(trace_.url())));
  trace_.ExpectNamesMarksAndEvents();
  trace_.ExpectLeak();
}

// Flathub's Chromium has Flatpak's portal start its renderers. Here a waiting shell does.
TEST_F(LongRecordPackage, AProcessThatADaemonStartsForItIsFound) {
  trace_.Write("flatpak",
               "#!/bin/sh\necho \"$PERFETTO_PRODUCER_SOCK_NAME\" >request\n"
               "until [ -e served ]; do sleep 0.1; done");
  trace_.Shell("chmod +x flatpak; mkfifo -m 666 request");
  const BackgroundProgram portal(
      {"sh", "-c", "SOCKET=$(cat request) timeout 1 md5sum /dev/zero; touch served"},
      trace_.TempFolder::path(), trace_.PathOf("portal.log"), RunAs::kOrdinaryUser);
  ASSERT_EQ(trace_.Record({"--", "./flatpak", "run", "org.chromium.Chromium"}), 0);
  EXPECT_GT(Sum(trace_.Folded({"--process", "md5sum"})), 300);
}

}  // namespace
}  // namespace tracelode::test
