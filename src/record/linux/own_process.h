#pragma once

namespace tracelode::record {

// Sets this process up to keep pace with the kernel at little cost. The command must have been
// forked by now, or it would inherit all this.
void ReadyThisProcess();

}  // namespace tracelode::record
