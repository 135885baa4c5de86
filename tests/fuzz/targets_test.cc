#include <filesystem>

#include "fuzz/targets.h"
#include "support/harness.h"

namespace tracelode::test {
namespace {

// A target throws where a property fails. The sanitizers and the time limit check the rest.
void ExpectChangedSeedsAreSurvived(const fuzz::Target& target, int rounds) {
  const TempFolder folder;
  const fuzz::Seeds seeds = target.make_seeds(folder.path());
  for (size_t number = 0; number < seeds.size(); ++number)
    EXPECT_TRUE(target.run(seeds[number])) << "seed " << number << " is refused";

  fuzz::Random random(1);
  int accepted = 0;
  for (int round = 0; round < rounds; ++round) {
    const std::string input = target.mutate(seeds[round % seeds.size()], random);
    ASSERT_NO_THROW(accepted += target.run(input) ? 1 : 0) << "round " << round;
  }
  EXPECT_GT(accepted, rounds / 10) << "the changes do not get past the first checks";
}

class Fuzz : public testing::TestWithParam<size_t> {
 protected:
  static const fuzz::Target& target() { return fuzz::AllTargets()[GetParam()]; }
};
class LongFuzz : public Fuzz {};

TEST_P(Fuzz, ChangedSeedsAndPastFaultsAreSurvived) {
  ExpectChangedSeedsAreSurvived(target(), 200);
  const std::string folder = TRACELODE_SOURCE_DIR "/fuzz/regressions/" + std::string(target().name);
  std::error_code has_none;
  for (const auto& file : std::filesystem::directory_iterator(folder, has_none))
    EXPECT_NO_THROW(target().run(ReadFile(file.path()))) << file;
}

TEST_P(LongFuzz, ChangedSeedsAreSurvived) {
  ExpectChangedSeedsAreSurvived(target(), 2000);
}

std::string NameOfTarget(const testing::TestParamInfo<size_t>& info) {
  return std::string(fuzz::AllTargets()[info.param].name);
}

INSTANTIATE_TEST_SUITE_P(, Fuzz, testing::Range<size_t>(0, fuzz::AllTargets().size()),
                         NameOfTarget);
INSTANTIATE_TEST_SUITE_P(, LongFuzz, testing::Range<size_t>(0, fuzz::AllTargets().size()),
                         NameOfTarget);

}  // namespace
}  // namespace tracelode::test
