#pragma once

#include "base/io/output.h"
#include "report/long_tasks.h"
#include "report/page.h"

namespace tracelode {

void PrintTaskReport(const Trace& trace, const Functions& functions, const LongTasks& tasks,
                     Page& page);
void WriteTaskJson(const Trace& trace, const Functions& functions, const LongTasks& tasks,
                   Output& out);

}  // namespace tracelode
