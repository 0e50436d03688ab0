#include "core/regress/distributions.h"

// Boost includes <iostream>, and words its errors with a stream. Either would have every session
// set up the C++ locales as it loads the library, so we skip both. A bad argument gives NaN.
#define _GLIBCXX_IOSTREAM  // NOLINT(bugprone-reserved-identifier, readability-identifier-naming)
#define BOOST_MATH_DOMAIN_ERROR_POLICY ignore_error
#define BOOST_MATH_POLE_ERROR_POLICY ignore_error
#define BOOST_MATH_OVERFLOW_ERROR_POLICY ignore_error
#define BOOST_MATH_EVALUATION_ERROR_POLICY user_error
#define BOOST_MATH_ROUNDING_ERROR_POLICY ignore_error
#define BOOST_MATH_PROMOTE_DOUBLE_POLICY false  // long double would take longer than a small fit.

#include <boost/math/distributions/fisher_f.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>

#include "core/base/error.h"

template <class Number>
Number boost::math::policies::user_evaluation_error(const char*, const char*, const Number&) {
  throw ufl::Error(ufl::ErrorKind::kInternal, "a distribution could not be evaluated");
}

namespace ufl {

double StudentQuantile(double probability, double degrees) {
  return quantile(boost::math::students_t(degrees), probability);
}

double FisherTail(double f, double upper_degrees, double lower_degrees) {
  if (std::isinf(f * upper_degrees)) return 0;
  return cdf(complement(boost::math::fisher_f(upper_degrees, lower_degrees), f));
}

}  // namespace ufl
