#include <csignal>

#include "cli/run.h"

int main(int argc, char** argv) {
  // A limit on file sizes is then an error of the write, like a full disk. A command that we start
  // would inherit SIG_IGN, but does not inherit a handler.
  static_cast<void>(std::signal(SIGXFSZ, [](int) {}));
  return tracelode::cli::Main({argv + 1, argv + argc});
}
