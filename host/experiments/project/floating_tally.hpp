// The mean and spread of numbers of any size that are not negative. The sums are integers, one for each binary
// exponent, so neither the numbers' order nor their scale matters.
#pragma once

#include <map>

#include "host/statistics.hpp"

namespace qflip {

class FloatingTally {
 public:
  void add(double value);
  FloatingTally& operator+=(const FloatingTally& other);

  // Of at least one number.
  [[nodiscard]] Estimate estimate() const;

  void transfer(auto& archive) { archive("by_exponent", by_exponent_); }

 private:
  struct Mantissas {
    Moments moments;
    Uint128 count = 0;

    void operator+=(const Mantissas& other) {
      moments += other.moments;
      count += other.count;
    }

    void transfer(auto& archive) { archive("moments", moments)("count", count); }
  };

  std::map<int, Mantissas> by_exponent_;
};

}  // namespace qflip
