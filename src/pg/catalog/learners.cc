#include "pg/catalog/learners.h"

#include <algorithm>
#include <array>

#include "pg/backend/boundary.h"
#include "pg/catalog/store.h"

extern "C" {
#include <utils/acl.h>
#include <utils/syscache.h>
}

namespace ufl::pg {

std::vector<Oid> Learners() { return KeysOf(Section::kLearners); }

// Two at once may each add the role, which does no harm and makes neither wait.
void AddLearner(Oid role) {
  if (std::ranges::count(Learners(), role) > 0) return;
  ReplaceSection(role, Section::kLearners, 0, std::array<uint8_t, 1>{});
}

std::vector<Oid> LearnersRemovableBy(Oid role) {
  std::vector<Oid> learners = Learners();
  std::erase_if(learners, [&](Oid learner) {
    return Call([&] {
      return SearchSysCacheExists1(AUTHOID, ObjectIdGetDatum(learner)) &&
             !has_privs_of_role(role, learner);
    });
  });
  return learners;
}

void RemoveLearner(Oid learner) { ReplaceSection(learner, Section::kLearners, 0, {}); }

}  // namespace ufl::pg
