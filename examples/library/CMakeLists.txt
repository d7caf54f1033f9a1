cmake_minimum_required(VERSION 3.22)
project(qflip_example LANGUAGES CXX)

set(QFLIP_GIT_URL "" CACHE STRING "Build qflip from this repository, instead of using an installed one")
set(QFLIP_GIT_TAG main CACHE STRING "Its branch, tag or commit")

if(QFLIP_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(qflip GIT_REPOSITORY ${QFLIP_GIT_URL} GIT_TAG ${QFLIP_GIT_TAG})
  FetchContent_MakeAvailable(qflip)
else()
  find_package(qflip 0.2 REQUIRED)
endif()

add_executable(example main.cpp)
target_link_libraries(example PRIVATE qflip::qflip)
