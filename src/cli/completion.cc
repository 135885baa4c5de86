#include "cli/completion.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text/text.h"

namespace tracelode::cli {
namespace {

constexpr const char* kCompleteFiles = "files\n";

class Candidates {
 public:
  explicit Candidates(std::string_view typed) : typed_(typed) {}

  void Offer(std::string_view word, std::string meaning = "") {
    std::replace(meaning.begin(), meaning.end(), '\n', ' ');
    if (word.starts_with(typed_)) answer_ += fmt::format("{}\t{}\n", word, meaning);
  }
  const std::string& answer() const { return answer_; }

 private:
  std::string_view typed_;
  std::string answer_ = "words\n";
};

const Option* FindOption(const CommandSyntax& command, std::string_view name) {
  for (const Option& option : command.options) {
    for (std::string_view names = option.names; !names.empty() && !option.is_positional();) {
      if (TakeUntil(names, ',') == name) return &option;
    }
  }
  return nullptr;
}

// `lead` is the part of the word before the value, as in "--metric=".
std::string CompleteValue(const Option& option, std::string_view word, std::string_view lead = "") {
  for (const char* path : {"FILE", "DIR", "OUT"}) {
    if (option.value_name.starts_with(path)) return kCompleteFiles;
  }
  Candidates candidates(word);
  for (const std::string& choice : option.choices) candidates.Offer(std::string(lead) + choice);
  return candidates.answer();
}

std::string CompleteOption(const CommandSyntax& command, std::string_view word) {
  if (const size_t equals = word.find('='); equals != std::string_view::npos) {
    const Option* option = FindOption(command, word.substr(0, equals));
    return option == nullptr ? Candidates(word).answer()
                             : CompleteValue(*option, word, word.substr(0, equals + 1));
  }
  Candidates candidates(word);
  for (const Option& option : command.options) {
    if (option.is_positional()) continue;
    candidates.Offer(option.names.substr(option.names.find("--")), option.help);
  }
  candidates.Offer("--help", "Show this command's help");
  return candidates.answer();
}

std::string CompleteArgument(const CommandSyntax& command, std::string_view word,
                             std::span<const std::string> earlier) {
  if (std::find(earlier.begin(), earlier.end(), "--") != earlier.end()) {
    const bool starts_command = command.trailing_words != nullptr && earlier.back() == "--";
    return starts_command ? "command\n" : kCompleteFiles;
  }
  // To bash, the equals sign in "--metric=cpu" is a word of its own.
  const bool is_joined = word == "=" || earlier.back() == "=";
  if (earlier.back() == "=") earlier = earlier.first(earlier.size() - 1);
  const Option* previous = FindOption(command, earlier.back());
  if (previous != nullptr && !previous->is_flag() && (is_joined || previous->implied_value.empty()))
    return CompleteValue(*previous, word == "=" ? "" : word);

  const auto positional = std::find_if(command.options.begin(), command.options.end(),
                                       [](const Option& option) { return option.is_positional(); });
  if (word.starts_with('-') || positional == command.options.end())
    return CompleteOption(command, word);
  return positional->choices.empty() ? kCompleteFiles : CompleteValue(*positional, word);
}

}  // namespace

std::string CompleteWord(std::string_view word, std::span<const std::string> earlier,
                         std::span<const CommandSyntax> commands) {
  Candidates candidates(word);
  for (const CommandSyntax& command : commands) {
    if (earlier.empty() || earlier.back() == "help") {
      candidates.Offer(command.name, command.summary);
    } else if (earlier.front() == command.name) {
      return CompleteArgument(command, word, earlier);
    }
  }
  if (earlier.empty() && word.starts_with('-')) {
    candidates.Offer("--help", "List the commands");
    candidates.Offer("--version", "Show the version");
  }
  return candidates.answer();
}

}  // namespace tracelode::cli
