# enable_language(CUDA) cannot be undone or caught, so find_cuda.cmake first tries each toolchain on this project.
cmake_minimum_required(VERSION 3.22)
project(try_cuda LANGUAGES CXX)
include(../enable_cuda.cmake)
add_executable(try_cuda try_cuda.cu)
target_link_libraries(try_cuda PRIVATE CUDA::cublas CUDA::cusolver)
