// The kinds of headers and libraries that the CUDA module needs. This is built, and never run.
#include <cublas_v2.h>
#include <cusolverDn.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <span>

__global__ void do_nothing() {}

int main() {
  do_nothing<<<1, 1>>>();
  int version = 0;
  return cublasGetProperty(MAJOR_VERSION, &version) + cusolverGetProperty(MAJOR_VERSION, &version) == 0 ? 0 : 1;
}
