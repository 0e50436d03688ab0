#include "core/regress/refusals.h"

namespace ufl {

Error InfiniteValue(const std::string& column) {
  return Error(ErrorKind::kBadData, "column " + Quoted(column) + " holds an infinite value", "",
               "Filter those rows out, or make the value NULL.");
}

Error NegativeWeight(const std::string& column) {
  return Error(ErrorKind::kBadData, "column " + Quoted(column) + " holds a negative weight");
}

Error TooManyNumericTerms(size_t max_terms) {
  return Error(ErrorKind::kLimitExceeded,
               "the model has more than " + std::to_string(max_terms) + " numeric terms", "",
               "Name fewer features, or raise ufl_qa.max_terms.");
}

Error TooManyLevels(const CofactorMatrix& shape, size_t feature, size_t max_terms) {
  const std::string limit = std::to_string(max_terms);
  const std::string name = Quoted(shape.FeatureName(feature));
  if (shape.features[feature].size() > 1) {
    return Error(
        ErrorKind::kLimitExceeded, "interaction " + name + " makes more than " + limit + " terms",
        "Each combination of levels becomes a term.", "Leave it out, or raise ufl_qa.max_terms.");
  }
  return Error(
      ErrorKind::kLimitExceeded,
      "column " + name + " has too many distinct values for a model of at most " + limit + " terms",
      "The column is categorical, and each level becomes a term.",
      "Leave it out with exclude, or raise ufl_qa.max_terms.");
}

}  // namespace ufl
