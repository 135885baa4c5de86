#include "record/windows/etw/command_line.h"

namespace tracelode::record {

std::string WindowsCommandLine(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words) {
    if (!line.empty()) line += ' ';
    // The last six matter to cmd.exe, which runs scripts.
    if (!word.empty() && word.find_first_of(" \t\n\"&|<>^%") == std::string::npos) {
      line += word;
      continue;
    }
    line += '"';
    size_t backslashes = 0;
    for (const char character : word) {
      if (character == '"') line.append(backslashes + 1, '\\');
      backslashes = character == '\\' ? backslashes + 1 : 0;
      line += character;
    }
    line.append(backslashes, '\\') += '"';
  }
  return line;
}

}  // namespace tracelode::record
