#include "support/etl/stack_scenario.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/etl/scenario.h"
#include "support/etl/scenario_line.h"

namespace tracelode::test {
namespace {

class CodeLayout {
 public:
  explicit CodeLayout(int build) : build_(build) {}

  // The order in which stacks name the code decides its place.
  uint64_t AddressOf(const std::string& frame) {
    const size_t mark = frame.find('!');
    if (mark == std::string::npos) return 0x1000 * PositionOf(frame, scripts_) + 0x1010;
    const std::string function = frame.substr(mark + 1);
    const size_t module = PositionOf(frame.substr(0, mark), modules_);
    const uint64_t offset = function.starts_with("0x")
                                ? std::stoull(function, nullptr, 16)
                                : 0x1010 + 0x100 * PositionOf(function, functions_[module]);
    return BaseOf(module) + offset;
  }

  std::string Loads() const {
    std::string text;
    for (size_t i = 0; i < scripts_.size(); ++i) {
      text += fmt::format("0s js.load pid=100 start={} name='{}'\n", 0x1000 * (i + 1), scripts_[i]);
    }
    for (size_t i = 0; i < modules_.size(); ++i) {
      text += fmt::format("0s image.load pid=100 base={} size=0x100000 path={} pdb={}.pdb age={}\n",
                          BaseOf(i), modules_[i], modules_[i], build_);
    }
    return text;
  }

  void WriteSymbols(const TempFolder& folder) const {
    const std::string id = fmt::format("{:032}{}", 1, build_);
    for (const auto& [module, functions] : functions_) {
      std::string text = fmt::format("MODULE windows x86_64 {} {}.pdb\n", id, modules_[module]);
      for (size_t i = 0; i < functions.size(); ++i) {
        text += fmt::format("FUNC {:x} 100 0 {}\n", 0x1000 + 0x100 * i, functions[i]);
      }
      folder.Write(fmt::format("symbols/{0}.pdb/{1}/{0}.sym", modules_[module], id), text);
    }
  }

 private:
  static uint64_t BaseOf(size_t module) { return 0x10000000 * (module + 1); }

  static size_t PositionOf(const std::string& name, Words& known) {
    const size_t position = std::find(known.begin(), known.end(), name) - known.begin();
    if (position == known.size()) known.push_back(name);
    return position;
  }

  int build_;
  Words scripts_;
  Words modules_;
  std::map<size_t, Words> functions_;
};

}  // namespace

std::string WriteStacks(const TempFolder& folder, const std::string& name, const Counts& stacks,
                        int build, const std::string& period) {
  CodeLayout layout(build);
  std::string samples;
  int time = 0;
  for (const auto& [stack, count] : stacks) {
    std::vector<uint64_t> addresses;
    for (const std::string& frame : Split(stack, ';')) addresses.push_back(layout.AddressOf(frame));
    for (int64_t i = 0; i < count; ++i) {
      samples += fmt::format("{}ms sample tid=1 stack={}\n", ++time, fmt::join(addresses, ","));
    }
  }
  layout.WriteSymbols(folder);
  return folder.Write(name, BuildEtl(WithApp(fmt::format("0s interval period={}\n{}{}", period,
                                                         layout.Loads(), samples))));
}

}  // namespace tracelode::test
