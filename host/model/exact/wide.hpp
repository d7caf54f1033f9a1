#pragma once

#include <boost/multiprecision/cpp_bin_float.hpp>

namespace qflip {

// Enough digits to tell one step's cost from the largest double, and an exponent that no chance underflows.
using Wide =
    boost::multiprecision::number<boost::multiprecision::cpp_bin_float<1152, boost::multiprecision::digit_base_2>,
                                  boost::multiprecision::et_off>;

}  // namespace qflip
