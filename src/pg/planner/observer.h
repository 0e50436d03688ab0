#pragma once

// With ufl_qa.observe on, scans that ran to their end tune the weights of ufl_qa.workload.

namespace ufl::pg {

// Called once, as the library loads. May longjmp.
void InstallObserver();

}  // namespace ufl::pg
