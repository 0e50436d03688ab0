#pragma once

// What a value that was read back must satisfy before any code may index by it.

#include <string>

#include "core/regress/cofactor_matrix.h"
#include "core/regress/model.h"

namespace ufl {

// What is wrong with it, as a sentence; empty if nothing is.
[[nodiscard]] std::string FindDamage(const CofactorMatrix& matrix);
[[nodiscard]] std::string FindDamage(const Model& model);

}  // namespace ufl
