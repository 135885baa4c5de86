#pragma once

#include <functional>
#include <optional>
#include <string>

#include "support/harness.h"
#include "support/programs/background_program.h"

namespace tracelode::test {

// A folder in which the real program records, into trace.tlode.
class Recorded : public TempFolder, public Files {
 public:
  // The names are of files from tests/record/programs or examples, which it copies in.
  explicit Recorded(const Words& files = {});
  using Files::path;
  using TempFolder::PathOf;

  // Runs any command in the folder, and returns its status.
  int Run(const Words& command, RunAs user = RunAs::kOrdinaryUser);
  BackgroundProgram& Start(Words command, RunAs user);
  // The words follow "tracelode record".
  int Record(const Words& words, RunAs user = RunAs::kOrdinaryUser);
  BackgroundProgram& StartRecording(Words words, RunAs user = RunAs::kOrdinaryUser);
  // Sends Ctrl-C's signal to the recording's process group, and returns the status.
  int Interrupt();

  // All that the latest command has written.
  std::string Log() const;
  bool Has(const std::string& name) const;
  // Whether the file, which may be being written, has something that `holds`.
  bool EventuallyHas(const std::function<bool(const Json& info)>& holds) const;
  // The names in the folder and in its TMPDIR, but for those that are always there.
  Words Listing() const;

 private:
  std::optional<BackgroundProgram> program_;
};

// Of the program's own marks and measures, in the JSON of 'info'.
inline int64_t CountUserTimings(const Json& info) {
  int64_t count = 0;
  for (const Json& named : info["marker_names"])
    count += named["provider"] == "UserTiming" ? named["count"].get<int64_t>() : 0;
  return count;
}

// That is Debian 12's own.
inline bool IsNode18() {
  return Recorded().Run({"node", "-e", "process.exit(+(parseInt(process.versions.node) < 20))"}) !=
         0;
}

#define SKIP_WITHOUT_NODE_COLUMNS()                                     \
  do {                                                                  \
    if (IsNode18()) GTEST_SKIP() << "Node 18's jitdump has no columns"; \
  } while (false)

inline bool AreUsersUnprivileged() {
  return ReadFile("/proc/sys/kernel/perf_event_paranoid") == "2\n";
}

inline auto IsWithin(int64_t tolerance, int64_t expected) {
  return testing::AllOf(testing::Ge(expected - tolerance), testing::Le(expected + tolerance));
}

// The weight of the stacks that have these functions in this order, with any frames between. A
// function goes by its bare name. "A>B" is a direct call, "^" the root and "$" the end.
int64_t WeightOf(const Counts& folded, const Words& chain);

}  // namespace tracelode::test
