#include "core/regress/distributions.h"

#include <boost/math/distributions/fisher_f.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>

namespace ufl {
namespace {

// Working in long double would take longer than a small fit does.
using InDouble = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
using Student = boost::math::students_t_distribution<double, InDouble>;
using Fisher = boost::math::fisher_f_distribution<double, InDouble>;

}  // namespace

double StudentQuantile(double probability, double degrees) {
  return quantile(Student(degrees), probability);
}

double FisherTail(double f, double upper_degrees, double lower_degrees) {
  if (std::isinf(f * upper_degrees)) return 0;
  return cdf(complement(Fisher(upper_degrees, lower_degrees), f));
}

}  // namespace ufl
