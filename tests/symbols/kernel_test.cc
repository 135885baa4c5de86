#include "support/symbols/sample_library.h"
#include "symbols/files/kernel_symbols.h"

namespace tracelode::test {
namespace {

using testing::ElementsAre;

TEST(Kernel, RunningKernelIsNamedFromItsSymbolList) {
  const TempFolder folder;
  const auto address_of = [&](const std::string& name) {
    return std::stoull("0" + folder.Shell("awk '$3 == \"" + name +
                                          "\" { print $1; exit }' /proc/kallsyms || true"),
                       nullptr, 16);
  };
  const std::string notes = folder.Shell("od -An -v -tx1 /sys/kernel/notes | tr -d ' \\n'");
  const size_t note = notes.find("1400000003000000474e5500");  // 20 bytes, a build id, "GNU".
  if (address_of("_text") == 0 || note == std::string::npos)
    GTEST_SKIP() << "the kernel hides its symbols";

  const uint64_t offset = address_of("vfs_read") - address_of("_text") + 8;
  EXPECT_EQ(FileOf(SampledElf("[kernel]", notes.substr(note + 24, 40), {offset}, true)).Folded(),
            (Counts{{"app (100);[kernel]!vfs_read", 1}}));
  EXPECT_EQ(FileOf(SampledElf("[kernel]", "0123456789", {offset}, true)).Folded(),
            (Counts{{"app (100);[kernel]!" + Hex(offset), 1}}));
}

Words KernelNames(const std::string& list, const std::string& module, uint64_t base,
                  std::vector<Lookup> lookups) {
  Names names;
  OpenKernelSymbols({MemorySource({list.begin(), list.end()}), "id", module, base})
      ->Name(lookups, {}, names);
  Words found;
  for (const Lookup& lookup : lookups) {
    found.emplace_back(lookup.place.valid() ? names.strings[names.places[lookup.place].function]
                                            : "?");
  }
  return found;
}

TEST(Kernel, ListKeepsModulesAndDataApart) {
  const std::string list =
      "ffffffff81000000 T _text\nffffffff81000100 t helper.isra.0\nffffffff81000200 T _etext\n"
      "ffffffffc0001000 t ext4_read\t[ext4]\nffffffffc0001100 d table\t[ext4]\nffffffffc0002000 t "
      "other\t[xfs]\n";
  EXPECT_THAT(KernelNames(list, "", 0, {{0x110}, {0x210}, {0x3f001010}}),
              ElementsAre("helper", "?", "?"));
  EXPECT_THAT(KernelNames(list, "ext4", 0xffffffffc0001000, {{0x10}, {0x110}, {0x1010}}),
              ElementsAre("ext4_read", "?", "?"));
  EXPECT_THROW(KernelNames("0000000000000000 T _text\n", "", 0, {{0x10}}), Error);
}

TEST(Kernel, ModulesWithHiddenAddressesAreLeftOut) {
  const std::vector<KernelModule> modules = ParseKernelModules(
      "ext4 983040 1 - Live 0xffffffffc0001000\n"
      "xfs 4096 0 a,b, Live 0x0000000000000000\n"
      "nvidia 8192 2 drm, Live 0xffffffffc1000000 (POE)\n");
  ASSERT_EQ(modules.size(), 2U);
  EXPECT_EQ(modules[0].name, "ext4");
  EXPECT_EQ(modules[0].addresses.size(), 983040U);
  EXPECT_EQ(modules[1].addresses.begin, 0xffffffffc1000000);
}

}  // namespace
}  // namespace tracelode::test
