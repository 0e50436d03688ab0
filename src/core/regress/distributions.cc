#include "core/regress/distributions.h"

#include <boost/math/distributions/fisher_f.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>

namespace ufl {

double StudentQuantile(double probability, double degrees) {
  return quantile(boost::math::students_t(degrees), probability);
}

double FisherTail(double f, double upper_degrees, double lower_degrees) {
  if (std::isinf(f * upper_degrees)) return 0;
  return cdf(complement(boost::math::fisher_f(upper_degrees, lower_degrees), f));
}

}  // namespace ufl
