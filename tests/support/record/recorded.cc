#include "support/record/recorded.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "support/etl/scenario_line.h"

namespace tracelode::test {
namespace {

// As ">^>first>second>$>".
std::string BareNamesOf(const std::string& stack) {
  std::string names = ">^>";
  const Words frames = Split(stack, ';');
  for (size_t i = 1; i < frames.size(); ++i) {
    const std::string name = frames[i].substr(frames[i].find('!') + 1);
    names += (name.starts_with('[') ? name : name.substr(0, name.find(' '))) + ">";
  }
  return names + "$>";
}

bool IsOpenToAll(std::filesystem::path path) {
  using std::filesystem::perms;
  for (; path.has_relative_path(); path = path.parent_path()) {
    if ((status(path).permissions() & perms::others_exec) == perms::none) return false;
  }
  return true;
}

// Root's tests record as nobody, who cannot get at a probe in root's home.
std::string ProgramForAnyUser() {
  if (geteuid() != 0 || IsOpenToAll(TRACELODE_PROGRAM)) return TRACELODE_PROGRAM;
  static const TempFolder kCopy;
  kCopy.Shell("[ -d bin ] || { mkdir bin && cp '" TRACELODE_PROGRAM
              "' bin && cp -r '" TRACELODE_BUILD_DIR "/lib' . && chmod -R a+rX .; }");
  return kCopy.PathOf("bin/tracelode");
}

}  // namespace

Recorded::Recorded(const Words& files) : Files({PathOf("trace.tlode")}) {
  for (const std::string& name : files) {
    const std::string example = TRACELODE_SOURCE_DIR "/examples/" + name;
    std::filesystem::copy(
        std::filesystem::exists(example) ? example : TRACELODE_RECORDED_PROGRAMS "/" + name,
        PathOf(name));
  }
}

int Recorded::Run(const Words& command, RunAs user) {
  return Start(command, user).Wait();
}

int Recorded::Record(const Words& words, RunAs user) {
  return StartRecording(words, user).Wait();
}

BackgroundProgram& Recorded::StartRecording(Words words, RunAs user) {
  words.insert(words.begin(), {TRACELODE_PROGRAM, "record"});
  return Start(words, user);
}

BackgroundProgram& Recorded::Start(Words command, RunAs user) {
  std::replace(command.begin(), command.end(), std::string(TRACELODE_PROGRAM), ProgramForAnyUser());
  return program_.emplace(command, TempFolder::path(), PathOf("log"), user);
}

int Recorded::Interrupt() {
  kill(-program_->pid(), SIGINT);
  return program_->Wait();
}

std::string Recorded::Log() const {
  return Has("log") ? ReadFile(PathOf("log")) : "";
}

bool Recorded::Has(const std::string& name) const {
  return std::filesystem::exists(PathOf(name));
}

bool Recorded::EventuallyHas(const std::function<bool(const Json& info)>& holds) const {
  return Eventually([&] {
    usleep(200'000);
    const Outcome outcome = Try("info", {"--json", "--no-symbols"});
    return outcome.status == 0 && holds(Json::parse(outcome.out));
  });
}

Words Recorded::Listing() const {
  Words names;
  for (const char* folder : {"", "tmp"}) {
    for (const auto& entry : std::filesystem::directory_iterator(PathOf(folder))) {
      const std::string name = entry.path().filename();
      if (name != "home" && name != "log" && name != "tmp" && !name.starts_with("trace.tlode"))
        names.push_back(name);
    }
  }
  std::sort(names.begin(), names.end());
  return names;
}

int64_t WeightOf(const Counts& folded, const Words& chain) {
  int64_t total = 0;
  for (const auto& [stack, weight] : folded) {
    const std::string names = BareNamesOf(stack);
    size_t position = 0;
    for (const std::string& part : chain) {
      position = names.find(">" + part + ">", position);
      if (position == std::string::npos) break;
      position += part.size() + 1;
    }
    total += position == std::string::npos ? 0 : weight;
  }
  return total;
}

}  // namespace tracelode::test
