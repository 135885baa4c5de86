#include "record/runtimes/launch.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/io/byte_source.h"
#include "base/io/output.h"
#include "base/os/system.h"
#include "base/text/paths.h"
#include "base/text/text.h"
#include "record/machine.h"

namespace tracelode::record {
namespace {

bool IsFlag(std::string_view word, std::string_view name) {
  return TakeUntil(word, '=') == name;
}

std::string Assignment(std::string_view name, std::string_view value) {
  const bool needs_quotes = value.find_first_of(" $") != std::string_view::npos;
  return needs_quotes ? fmt::format("{}='{}'", name, value) : fmt::format("{}={}", name, value);
}

}  // namespace

Launch Launch::Of(const std::vector<std::string>& command) {
  const std::optional<std::string> program = FindProgram(command.front());
  if (!program) throw Error(fmt::format("cannot run {}: it is not on the PATH", command.front()));
  return {*program, command, OwnEnvironment()};
}

std::string Launch::DescribeAdditions() const {
  return fmt::format("added {} (--runtime none adds nothing)", fmt::join(additions, " "));
}

bool Launch::HasFlag(std::string_view name) const {
  return std::any_of(words.begin() + 1, words.end(),
                     [&](const std::string& word) { return IsFlag(word, name); });
}

void Launch::AddFlags(const std::vector<std::string>& flags) {
  words.insert(words.begin() + 1, flags.begin(), flags.end());
  additions.insert(additions.end(), flags.begin(), flags.end());
}

void Launch::MergeFlag(const std::string& name, const std::string& values, char separator) {
  additions.push_back(Assignment(name, values));
  const auto own = std::find_if(words.rbegin(), words.rend() - 1, [&](const std::string& word) {
    return word.starts_with(name + "=");
  });
  if (own == words.rend() - 1) {
    words.insert(words.begin() + 1, name + "=" + values);
  } else {
    own->insert(name.size() + 1, values + separator);
  }
}

void Launch::SetVariable(const std::string& name, const std::string& value) {
  if (environment.emplace(name, value).second) additions.push_back(Assignment(name, value));
}

void Launch::ReplaceVariable(const std::string& name, const std::string& value) {
  environment.erase(name);
  SetVariable(name, value);
}

void Launch::MergeVariable(const std::string& name, const std::string& values, char separator) {
  additions.push_back(Assignment(name, values));
  std::string& own = environment[name];
  own = own.empty() ? values : values + separator + own;
}

void Launch::AppendToVariable(const std::string& name, const std::string& values, char separator) {
  additions.push_back(Assignment(name, values));
  std::string& own = environment[name];
  own = own.empty() ? values : own + separator + values;
}

std::string Launch::AddFile(const std::string& name, std::string_view content) const {
  std::string path = folder + "/" + name;
  FileOutput file(path);
  file.Write(content);
  file.Commit();
  return path;
}

std::string Launch::AddFolder(const std::string& name) const {
  std::string path = PathText(AsPath(folder) / name);
  std::filesystem::create_directory(AsPath(path));
  return path;
}

}  // namespace tracelode::record
