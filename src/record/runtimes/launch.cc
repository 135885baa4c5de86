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
  return std::any_of(words.begin() + static_cast<ptrdiff_t>(flag_position), words.end(),
                     [&](const std::string& word) { return IsFlag(word, name); });
}

bool Launch::HasFlags(const std::vector<std::string>& names) const {
  return std::all_of(names.begin(), names.end(),
                     [&](const std::string& name) { return HasFlag(name); });
}

void Launch::AddFlags(const std::vector<std::string>& flags) {
  words.insert(words.begin() + static_cast<ptrdiff_t>(flag_position), flags.begin(), flags.end());
  additions.insert(additions.end(), flags.begin(), flags.end());
}

void Launch::MergeFlag(const std::string& name, const std::string& values, char separator) {
  additions.push_back(Assignment(name, values));
  const std::span<std::string> own_words = OwnWords();
  const auto own = std::find_if(own_words.rbegin(), own_words.rend(), [&](const std::string& word) {
    return word.starts_with(name + "=");
  });
  if (own == own_words.rend()) {
    words.insert(words.begin() + static_cast<ptrdiff_t>(flag_position), name + "=" + values);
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
