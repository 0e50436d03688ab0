#pragma once

#include "core/join/join_walk.h"
#include "core/regress/predict/residual_reader.h"
#include "pg/query/cofactors/job.h"

namespace ufl::pg {

// Calls `use` with a fresh walk over a job's source, and a model matched to its columns. This
// throws, and never longjmps.
void Apply(const Model& model, CofactorJob& job,
           FunctionRef<void(JoinWalk&, const Application&)> use);

}  // namespace ufl::pg
