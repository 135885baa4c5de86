#include <fmt/core.h>

#include <regex>

#include "support/etl/call_scenario.h"
#include "support/etl/scenario.h"
#include "support/record/known_phases.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;

// With `prefix`'s program, where neither the sources nor the build can be read.
void ExpectToRecordAndRead(Recorded& folder, const std::string& prefix) {
  const auto run = [&](const std::string& command) {
    // A user namespace would take away the right to record, so only root can hide the folders.
    const std::string hidden =
        fmt::format("mount -t tmpfs none '{}' && mount -t tmpfs none '{}' && {}",
                    TRACELODE_BUILD_DIR, TRACELODE_SOURCE_DIR, command);
    const bool can_hide = folder.Run({"unshare", "--mount", "true"}, RunAs::kThisUser) == 0;
    return can_hide ? folder.Run({"unshare", "--mount", "sh", "-c", hidden}, RunAs::kThisUser)
                    : folder.Run({"sh", "-c", command}, RunAs::kThisUser);
  };
  folder.Write("other.etl", BuildEtl(CallScenario()));
  ASSERT_EQ(run(fmt::format("ln -sf '{0}/bin/tracelode' linked && ./linked record --heap -- node "
                            "'{0}/share/doc/tracelode/examples/phases.js' 5 && ./linked report "
                            "other.etl && ./linked doctor --self-test",
                            prefix)),
            0)
      << folder.Log();
  EXPECT_THAT(folder.Log(), HasSubstr("cpu: 10 samples"));
  EXPECT_GT(WeightOf(folder.Folded(), {"fibonacci"}), 20);
  EXPECT_GT(Sum(folder.Folded({"--metric", "heap-total"})), 100'000);
}

TEST(RecordInstalled, ByCMakeWithItsManualAndCompletions) {
  Recorded folder;
  folder.Shell("cmake --install '" TRACELODE_BUILD_DIR
               "' --prefix \"$PWD/first\" && mv first 'my tools'");
  ExpectToRecordAndRead(folder, folder.PathOf("my tools"));
  const auto shell = [&](const std::string& command) {
    return folder.Shell("export HOME=$PWD; cd 'my tools'; PATH=\"$PWD/bin:$PATH\"; exec 2>&1; " +
                        command);
  };
  EXPECT_EQ(shell("ls include/tracelode/tracelode.h lib/libtracelode.a | wc -l"), "2\n");

  const std::string page = shell("MANWIDTH=200 man --warnings=w tracelode");
  EXPECT_THAT(page, testing::StartsWith("TRACELODE(1)"));
  for (const char* text :
       {"tracelode record [OPTIONS] [-- COMMAND...]", "--heap[=BYTES|all]", "-o, --output FILE",
        "--during '*-sync'", "%USERPROFILE%\\xperf", "--symbol-timeout T"}) {
    EXPECT_THAT(page, HasSubstr(text));
  }

  EXPECT_EQ(shell(". share/bash-completion/completions/tracelode; COMP_CWORD=4; "
                  "COMP_WORDS=(tracelode report --metric = vm); _tracelode tracelode; echo "
                  "\"${COMPREPLY[@]}\""),
            "vm-reserved vm-committed\n");
  EXPECT_EQ(shell("fish --no-config -c 'source share/fish/vendor_completions.d/tracelode.fish; "
                  "complete -C \"tracelode export --format f\"; complete -C \"tracelode info "
                  "sha\"' | cut -f 1"),
            "firefox\nfolded\nshare/\n");
  // zsh completes only on a terminal. The line is then run, and the program names the mistake in
  // it.
  folder.Write("session.zsh", R"(zmodload zsh/zpty; zpty shell zsh -f
    zpty -w shell 'fpath=(share/zsh/site-functions $fpath); autoload compinit; compinit -uD'
    zpty -w shell $'tracelode rep\t--inv\t--metric heap-ret\t absent; exit'
    zpty -r shell)");
  EXPECT_THAT(shell("timeout 60 zsh ../session.zsh"), HasSubstr("tracelode: cannot open absent"));
}

TEST(LongRecordInstalled, FromTheDebAndTheTarball) {
  Recorded folder;
  folder.Shell("cpack --config '" TRACELODE_BUILD_DIR
               "/CPackConfig.cmake' -B packages && "
               "dpkg-deb --extract packages/*.deb deb && mkdir tar && "
               "tar -xf packages/*.tar.gz --strip-components 1 -C tar");
  EXPECT_THAT(folder.Shell("dpkg-deb --field packages/*.deb Depends"), HasSubstr("libdw1"));
  EXPECT_EQ(folder.Shell("ldd tar/bin/tracelode | grep -c \"=> $PWD/tar/\""), "2\n");
  ExpectToRecordAndRead(folder, folder.PathOf("deb/usr"));
  ExpectToRecordAndRead(folder, folder.PathOf("tar"));
}

}  // namespace
}  // namespace tracelode::test
