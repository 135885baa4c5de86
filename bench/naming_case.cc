#include <fmt/core.h>

#include <filesystem>
#include <stdexcept>

#include "cases.h"
#include "support/symbols/generated_program.h"
#include "support/symbols/llvm_symbolizer.h"

namespace tracelode::bench {

void MeasureNaming(const std::string& name, const std::string& elf_compiler,
                   const Settings& settings) {
  constexpr size_t kOffsets = 100'000;
  const test::ProgramShape shape = {.units = static_cast<int>(40 * settings.scale),
                                    .functions_per_unit = 300};
  const std::string folder = fmt::format("{}/{}", TRACELODE_BENCH_FOLDER, name);
  std::filesystem::remove_all(folder);
  const std::string program = elf_compiler.empty()
                                  ? test::BuildPeProgram(folder, shape, "x86_64")
                                  : test::BuildElfProgram(folder, shape, elf_compiler);
  const std::string symbols = elf_compiler.empty() ? folder + "/program.pdb" : program;
  const std::string offsets = test::WriteSeededOffsets(program, kOffsets);

  const auto redirected = [&](const std::string& command, const std::string& output) {
    return std::vector<std::string>{
        "sh", "-c", fmt::format("exec {} < '{}' > '{}/{}'", command, offsets, folder, output)};
  };
  const Race race =
      RunRace(redirected(fmt::format("'{}' symbolize '{}' -", TRACELODE_PROGRAM, symbols), "ours"),
              redirected(test::LlvmSymbolizerCommand(program), "llvm"), settings);
  PrintRace(name, std::filesystem::file_size(symbols), "llvm-symbolizer", race);

  const test::Agreement agreement =
      test::Compare(test::ParseSymbolize(test::RunShell(folder, "cat ours")),
                    test::ParseLlvmSymbolizer(test::RunShell(folder, "cat llvm")));
  if (!agreement.differences.empty() || agreement.named < kOffsets / 2) {
    throw std::runtime_error(fmt::format("{} of {} names differ from llvm-symbolizer's; see {}",
                                         agreement.differences.size(), agreement.named, folder));
  }
  if (!settings.keep) std::filesystem::remove_all(folder);
}

}  // namespace tracelode::bench
