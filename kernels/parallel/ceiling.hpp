// The plain work that shows how fast a device can go at best.
#pragma once

#include "kernels/device.hpp"
#include "kernels/parallel/launch.hpp"

namespace qflip {

// Entries in [1, 2), since a product of zeros draws less power and so runs at a higher clock.
template <class Backend, class T>
void fill_with_ramp(Backend& backend, T* values, int count) {
  backend.launch(grid_of_spans(1, count), [=] QFLIP_KERNEL(auto& team, int, int part) {
    const Span span(part, count);
    team.for_each(span.length, [&](int i) { values[span.first + i] = 1 + static_cast<T>(i % 1021) / 1021; });
  });
}

template <class Backend>
void copy_doubles(Backend& backend, const double* from, int count, double* to) {
  backend.launch(grid_of_spans(1, count), [=] QFLIP_KERNEL(auto& team, int, int part) {
    const Span span(part, count);
    team.for_each(span.length, [&](int i) { to[span.first + i] = from[span.first + i]; });
  });
}

template <class T, class Backend>
Burst gemm_burst(Backend& backend) {
  constexpr int size = Backend::template gemm_size<T>;
  const auto memory = std::make_shared<Memory<Backend>>();
  const Rows<T> matrices = memory->template rows<T>(3, square(size));
  fill_with_ramp(backend, matrices.data, 3 * size * size);
  return [&backend, memory, matrices] {
    backend.multiply_squares(size, matrices[0], matrices[1], matrices[2]);
    (void)to_host(backend, matrices[2], 1);
    return 2.0 * size * size * size;
  };
}

template <class Backend>
Burst copy_burst(Backend& backend, Int64 bytes) {
  const int count = static_cast<int>(bytes / 16);
  const auto memory = std::make_shared<Memory<Backend>>();
  const Rows<double> arrays = memory->template rows<double>(2, count);
  fill_with_ramp(backend, arrays.data, 2 * count);
  return [&backend, memory, arrays, count] {
    copy_doubles(backend, arrays[0], count, arrays[1]);
    (void)to_host(backend, arrays[1], 1);
    return 16.0 * count;
  };
}

}  // namespace qflip
