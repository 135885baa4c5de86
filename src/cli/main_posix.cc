#include "cli/run.h"

int main(int argc, char** argv) {
  return tracelode::cli::Main({argv + 1, argv + argc});
}
