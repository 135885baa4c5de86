#pragma once

#include <cstdint>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tracelode::fuzz {

using Random = std::mt19937_64;
using Seeds = std::vector<std::string>;

// One parser, or a few that read the same kind of input.
struct Target {
  std::string_view name;
  // Returns whether the input was accepted. A refusal is an Error, which it catches. Any exception
  // that it lets out is a fault.
  bool (*run)(std::string_view input);
  // Sound inputs. `folder` is empty, and is for the tools that make them.
  Seeds (*make_seeds)(const std::string& folder);
  // A change that keeps enough of the form to get past the parser's first checks.
  std::string (*mutate)(std::string input, Random& random);
};

std::span<const Target> AllTargets();

}  // namespace tracelode::fuzz
