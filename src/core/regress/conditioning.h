#pragma once

// Whether sums can be trusted.

#include "core/regress/cofactor_matrix.h"

namespace ufl {

// Whether every regression among the matrix's terms keeps eleven digits, given the terms' noise.
[[nodiscard]] bool KeepsEnoughDigits(const CofactorMatrix& matrix);

// Raises an error for a term whose squares overflow or underflow.
void CheckMagnitudes(const CofactorMatrix& matrix);

}  // namespace ufl
