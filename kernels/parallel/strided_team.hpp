// A team of many threads, each of which takes every size()-th index. `Thread` gives rank, size, sync, add and reduce.
#pragma once

#include "kernels/random/philox.hpp"

namespace qflip {

template <class Thread>
struct StridedTeam : Thread {
  using RandomReader = RandomStream;

  [[nodiscard]] QFLIP_KERNEL bool leads() const { return this->rank() == 0; }

  template <class Body>
  QFLIP_KERNEL void for_each(int count, Body body) const {
    for (int i = this->rank(); i < count; i += this->size()) body(i);
  }

  template <class Term>
  QFLIP_KERNEL auto sum(int count, Term term) const {
    using T = decltype(term(0));
    T total{};
    for_each(count, [&](int i) { total += term(i); });
    return this->reduce(total, [](T a, T b) { return a += b; });
  }

  // The terms are not negative.
  template <class Term>
  QFLIP_KERNEL auto max(int count, Term term) const {
    using T = decltype(term(0));
    T largest = 0;
    for_each(count, [&](int i) { largest = larger(largest, term(i)); });
    return this->reduce(largest, [](T a, T b) { return larger(a, b); });
  }

  // These three take a multiple of 8 elements.
  QFLIP_KERNEL double dot(int count, const double* a, const double* b) const {
    return sum(count, [=](int i) { return a[i] * b[i]; });
  }

  // a·(b + factor·c)
  QFLIP_KERNEL double dot(int count, const double* a, const double* b, double factor, const double* c) const {
    return sum(count, [=](int i) { return a[i] * multiply_add(factor, c[i], b[i]); });
  }

  QFLIP_KERNEL void add_multiple(int count, double* target, double factor, const double* source) const {
    for_each(count, [=](int i) { target[i] = multiply_add(factor, source[i], target[i]); });
  }

  // sums = start + Σ factor·row, where terms(add) calls add(factor, row) for each.
  template <class Terms>
  QFLIP_KERNEL void combine_rows(int count, const double* start, double* sums, Terms terms) const {
    for_each(count, [&](int i) {
      double sum = start[i];
      terms([&](double factor, const double* row) { sum = multiply_add(factor, row[i], sum); });
      sums[i] = sum;
    });
  }

  template <class Slot>
  QFLIP_KERNEL void count_into(Uint64* counters, int count, Slot slot) const {
    for_each(count, [&](int i) { this->add(counters + slot(i), 1); });
  }

  template <class Body>
  QFLIP_KERNEL void for_each_random(const RandomStream& stream, Int64 first, int count, Body body) const {
    for_each(count, [&](int i) { body(i, stream[first + i]); });
  }
};

}  // namespace qflip
