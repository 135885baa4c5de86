#include "record/linux/launch/confinement.h"
#include "support/harness.h"

namespace tracelode::test {
namespace {

// As "DESCRIPTION, PROGRAM, FOLDER, FLAG POSITION".
std::string PackageOf(const TempFolder& folder, const Words& words) {
  const auto package =
      record::Confinement::Of({.program = folder.PathOf(words.front()), .words = words});
  if (!package) return "none";
  return package->Describe() + ", " + package->ProgramName() + ", " + package->SharedFolder("~") +
         ", " + std::to_string(package->flag_position);
}

TEST(Confinement, IsKnownByItsLauncherALinkOrAScript) {
  const TempFolder folder;
  folder.Shell("touch snap flatpak && ln -s snap chromium");
  folder.Write("ubuntu",
               "#!/bin/sh\nif ! [ -x /snap/bin/firefox ]; then\n  exit 1\nfi\nexec "
               "/snap/bin/firefox \"$@\"\n");
  folder.Write("exported",
               "#!/bin/sh\nexec /usr/bin/flatpak run --branch=stable com.google.Chrome \"$@\"\n");
  folder.Write("debian", "#!/bin/sh\n# Not /snap/bin/chromium.\nexec $LIBDIR/chromium \"$@\"\n");

  EXPECT_EQ(PackageOf(folder, {"chromium", "URL"}),
            "the Snap chromium, chromium, ~/snap/chromium/common, 1");
  EXPECT_EQ(PackageOf(folder, {"snap", "run", "firefox.geckodriver"}),
            "the Snap firefox.geckodriver, geckodriver, ~/snap/firefox/common, 3");
  EXPECT_EQ(PackageOf(folder, {"ubuntu"}), "the Snap firefox, firefox, ~/snap/firefox/common, 1");
  EXPECT_EQ(PackageOf(folder, {"flatpak", "--user", "run", "--arch=x86_64",
                               "org.mozilla.firefox//beta", "URL"}),
            "the Flatpak org.mozilla.firefox, firefox, ~/.var/app/org.mozilla.firefox/cache, 5");
  EXPECT_EQ(PackageOf(folder, {"exported"}),
            "the Flatpak com.google.Chrome, chrome, ~/.var/app/com.google.Chrome/cache, 1");
  EXPECT_EQ(PackageOf(folder, {"flatpak", "update"}), "none");
  EXPECT_EQ(PackageOf(folder, {"flatpak", "run", "../../etc"}), "none");
  EXPECT_EQ(PackageOf(folder, {"debian"}), "none");
}

}  // namespace
}  // namespace tracelode::test
