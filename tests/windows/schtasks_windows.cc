// Stands in for 'schtasks /run /tn NAME', since Wine runs no tasks. It starts the command line in
// NAME.task as an administrator, and does not wait.

#include <windows.h>

#include <fstream>
#include <string>
#include <vector>

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv, argv + argc);
  std::string command;
  if (words.size() != 4 || words[1] != "/run" || words[2] != "/tn" ||
      !std::getline(std::ifstream(words[3] + ".task"), command)) {
    return 1;
  }
  SetEnvironmentVariableA("MOCK_ELEVATED", "1");
  STARTUPINFOA start = {sizeof(start)};
  PROCESS_INFORMATION started = {};
  return CreateProcessA(nullptr, command.data(), nullptr, nullptr, FALSE, DETACHED_PROCESS, nullptr,
                        nullptr, &start, &started) != FALSE
             ? 0
             : 1;
}
