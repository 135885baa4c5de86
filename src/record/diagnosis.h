#pragma once

#include <string>
#include <vector>

#include "base/io/progress.h"
#include "record/request.h"

namespace tracelode::record {

struct Finding {
  enum class Verdict { kYes, kLimited, kNo };

  std::string topic;
  Verdict verdict = Verdict::kYes;
  std::string detail;
  std::string remedy;
};

// What this user can record on this machine, found by trying.
std::vector<Finding> Diagnose();

// Records a workload whose profile is known, and checks the file.
std::vector<Finding> RunSelfTest(const Tell& tell, Progress& progress);

}  // namespace tracelode::record
