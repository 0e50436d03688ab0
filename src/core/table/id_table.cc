#include "core/table/id_table.h"

#include "core/base/error.h"
#include "core/base/interrupt.h"

namespace ufl {

void IdTable::Grow() {
  if (count_ >= (1U << 30)) {
    throw Error(ErrorKind::kLimitExceeded, "an input has more than a billion distinct values");
  }
  // While it is small, a sparser table is the cheaper one.
  Array<Slot> old(slots_.size() * (slots_.size() < (1U << 14) ? 4 : 2));
  std::swap(old, slots_);
  mask_ = slots_.size() - 1;
  for (size_t i = 0; i < old.size(); ++i) {
    if (i % (1U << 18) == 0) Poll();
    if (old[i].id != 0) slots_[Probe(old[i].hash, [](uint32_t) { return false; })] = old[i];
  }
}

}  // namespace ufl
