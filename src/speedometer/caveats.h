#pragma once

#include <string>
#include <vector>

#include "speedometer/results.h"

// Sentences that belong beside the scores.
namespace tracelode::speedometer {

// What distorts the score, and which sandbox is off.
std::vector<std::string> CaveatsOf(const Settings& settings);

// What went wrong, and what is missing.
std::vector<std::string> CaveatsOf(const Results& results);

}  // namespace tracelode::speedometer
