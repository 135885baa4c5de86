// libFuzzer's entry points. It leaves alone the flags that start with two dashes:
//   tracelode_fuzz --list
//   tracelode_fuzz --target=NAME --write-seeds=FOLDER
//   tracelode_fuzz --target=NAME [libFuzzer's flags] FOLDER-OR-FILE...
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "base/text/text.h"
#include "fuzz/parts.h"

namespace {

const tracelode::fuzz::Target* chosen_target = nullptr;

void WriteSeeds(std::string_view folder) {
  int number = 0;
  for (const std::string& seed : chosen_target->make_seeds(tracelode::fuzz::ScratchFolder()))
    std::ofstream(fmt::format("{}/seed-{}", folder, ++number), std::ios::binary) << seed;
}

}  // namespace

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t room);

extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  for (std::string_view argument : std::span(*arguments, *count)) {
    for (const tracelode::fuzz::Target& target : tracelode::fuzz::AllTargets()) {
      if (argument == "--list") fmt::print("{}\n", target.name);
      if (argument == fmt::format("--target={}", target.name)) chosen_target = &target;
    }
    if (argument == "--list") std::exit(0);
    if (chosen_target != nullptr && tracelode::TakePrefix(argument, "--write-seeds=")) {
      WriteSeeds(argument);
      std::exit(0);
    }
  }
  if (chosen_target != nullptr) return 0;
  fmt::print(stderr, "name a target of --list with --target=NAME\n");
  std::exit(2);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  chosen_target->run(tracelode::AsText({data, size}));
  return 0;
}

// libFuzzer's own changes know what the code compares. Ours know the input's form.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room, unsigned seed) {
  tracelode::fuzz::Random random(seed);
  if (random() % 3 == 0) return LLVMFuzzerMutate(data, size, room);
  const std::string changed = chosen_target->mutate({data, data + size}, random);
  return changed.copy(reinterpret_cast<char*>(data), room);
}
