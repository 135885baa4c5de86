#pragma once

#include <string>

#include "labels/label_rules.h"
#include "record/request.h"
#include "trace/model/trace.h"

namespace tracelode::speedometer {

// The raw, labelled and compact files for the Firefox Profiler, whose paths begin with `stem`.
void WriteProfiles(Trace joined, const LabelRules& rules, const std::string& stem,
                   const record::Tell& tell);

}  // namespace tracelode::speedometer
