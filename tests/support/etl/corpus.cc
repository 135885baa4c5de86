#include "support/etl/corpus.h"

#include <cstdlib>
#include <filesystem>

namespace tracelode::test {

void Corpus::SetUp() {
  if (std::filesystem::exists(PathOf("INDEX.md"))) return;
  const char* ci = std::getenv("CI");
  if (ci != nullptr && std::string_view(ci) == "true") FAIL() << "no corpus at " << PathOf("");
  GTEST_SKIP() << "no corpus at " << PathOf("");
}

std::string Corpus::PathOf(const std::string& name) {
  const char* chosen = std::getenv("TRACELODE_CORPUS");
  const std::filesystem::path folder =
      chosen != nullptr ? chosen : TRACELODE_SOURCE_DIR "/../shared/etl";
  return std::filesystem::absolute(folder / name);
}

Files Corpus::Open(const std::string& name) {
  if (!name.ends_with(".7z")) return Files({PathOf(name)});
  unpacked_.Shell("7z x -so '" + PathOf(name) + "' '*.etl' > unpacked.etl");
  return Files({unpacked_.PathOf("unpacked.etl")});
}

}  // namespace tracelode::test
