#include <fmt/core.h>

#include <array>
#include <cstdio>

#include "base/error.h"
#include "base/text/text.h"
#include "base/text/text_encoding.h"
#include "base/text/units.h"
#include "cli/command.h"
#include "cli/symbol_arguments.h"
#include "record/diagnosis.h"
#include "report/offset_listing.h"

namespace tracelode::cli {
namespace {

constexpr const char* kSymbolizeExamples = R"(  tracelode symbolize xul.pdb 0x1a2b30 0x1a2c04
  tracelode symbolize kernel32.dll 0x17313 --symbols microsoft
  tracelode symbolize libxul.so - < offsets.txt)";

uint64_t ParseOffset(std::string_view word) {
  const bool has_prefix = word.starts_with("0x") || word.starts_with("0X");
  const std::optional<uint64_t> offset = ParseHex(word.substr(has_prefix ? 2 : 0));
  if (!offset) throw UsageError(fmt::format("an offset is a hexadecimal number, not '{}'", word));
  return *offset;
}

void AddOffsetsFromInput(std::vector<uint64_t>& offsets) {
  Spool input;
  std::array<uint8_t, 4096> buffer;
  while (const size_t count = std::fread(buffer.data(), 1, buffer.size(), stdin))
    input.Append(Bytes(buffer).first(count));
  const std::vector<uint8_t> text = AsUtf8(input.Finish())->Read(0, UINT64_MAX);
  for (std::string_view lines = AsText(text); !lines.empty();) {
    const std::string_view line = Trim(TakeUntil(lines, '\n'));
    if (!line.empty()) offsets.push_back(ParseOffset(line));
  }
}

class SymbolizeCommand : public Command {
 public:
  CommandSyntax Syntax() override {
    std::vector<Option> options = {
        {"FILE", "", "A PDB, PE, ELF or Breakpad file", &file_},
        {"OFFSET", "", "Hexadecimal offsets, or - for standard input", &offsets_},
    };
    symbols_.AddOptionsTo(options);
    return {"symbolize", "Resolve offsets in one module to function names", kSymbolizeExamples,
            options};
  }

  void Run(const Console& console) override {
    std::vector<uint64_t> offsets;
    for (const std::string& word : offsets_) {
      if (word == "-") {
        AddOffsetsFromInput(offsets);
      } else {
        offsets.push_back(ParseOffset(word));
      }
    }

    std::optional<Progress> progress(std::in_place, console.messages);
    const SymbolPath path = symbols_.Path({*file_}, *progress);
    ModuleSearch module = ModuleSearch::StartingFrom(*file_, path.all);
    progress->BeginStage("Finding symbols", 1);
    module.FindFiles();
    progress.reset();
    PrintOffsetNames(module, offsets, console.out);
    console.out.Flush();
    for (const SymbolFault& fault : module.faults()) console.Tell(fault.text);
  }

 private:
  std::optional<std::string> file_;
  std::vector<std::string> offsets_;
  SymbolArguments symbols_;
};

}  // namespace

std::unique_ptr<Command> MakeSymbolizeCommand() {
  return std::make_unique<SymbolizeCommand>();
}

}  // namespace tracelode::cli
