#include "record/recorder.h"

#include "base/error.h"

namespace tracelode::record {
namespace {

[[noreturn]] void RefuseToRecord() {
  throw Error("Tracelode records only on Linux; record with xperf or WPR, and open the .etl file");
}

}  // namespace

RecordResult Record(const RecordRequest& /*request*/, const Tell& /*tell*/,
                    Progress& /*progress*/) {
  RefuseToRecord();
}

Machine DescribeMachine() {
  RefuseToRecord();
}

std::optional<FoundProgram> LookUpProgram(const std::string& /*name*/) {
  RefuseToRecord();
}

bool RunsCommandsAsRoot(const std::optional<std::string>& /*user*/) {
  return false;
}

std::vector<Finding> Diagnose() {
  return {{"Recording", Finding::Verdict::kNo, "Tracelode records only on Linux.",
           "Record with xperf or WPR, and open the .etl file."}};
}

}  // namespace tracelode::record
