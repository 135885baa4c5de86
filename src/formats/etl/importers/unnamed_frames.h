#pragma once

#include "formats/etl/importers/jit_importer.h"
#include "formats/etl/importers/stack_assembler.h"
#include "trace/model/trace.h"

namespace tracelode::etl {

// Adds problems that say why frames lie in no known code, and what to do about it. A process can
// have several causes, and its stacks then count for each.
void ExplainUnnamedFrames(const StackAssembler& stacks, const JitReports& jit_reports,
                          bool records_were_lost, Trace& trace);

}  // namespace tracelode::etl
