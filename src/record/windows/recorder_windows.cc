#include "record/recorder.h"

#include "base/error.h"

namespace tracelode::record {

RecordResult Record(const RecordRequest& /*request*/, const Tell& /*tell*/,
                    Progress& /*progress*/) {
  throw Error("Tracelode records only on Linux; record with xperf or WPR, and open the .etl file");
}

std::vector<Finding> Diagnose() {
  return {{"Recording", Finding::Verdict::kNo, "Tracelode records only on Linux.",
           "Record with xperf or WPR, and open the .etl file."}};
}

}  // namespace tracelode::record
