// Stands in for Node 18, which exits with 9 for a flag that its V8 lacks. Otherwise it prints what
// it was given.

#include <cstdio>
#include <cstdlib>
#include <string>

int main(int argc, char** argv) {
  const char* options = std::getenv("NODE_OPTIONS");
  std::string given = options == nullptr ? "" : options;
  for (int word = 1; word < argc; ++word) given += std::string(" ") + argv[word];
  if (given.find("--enable-etw-stack-walking") != std::string::npos) {
    std::puts("bad option: --enable-etw-stack-walking");
    return 9;
  }
  std::printf("Node 18 got %s\n", given.c_str());
  return 0;
}
