# What the build does about CUDA, with a stand-in for nvcc. CTest runs it, and gives it SCRATCH and GENERATOR.
cmake_minimum_required(VERSION 3.22)
set(modules ${CMAKE_CURRENT_LIST_DIR}/../cmake)
include(${modules}/cuda_architectures.cmake)

function(expect_architectures cards known expected expected_left_out)
  choose_cuda_architectures("${cards}" "${known}" chosen left_out)
  if(NOT "${chosen} | ${left_out}" STREQUAL "${expected} | ${expected_left_out}")
    message(SEND_ERROR "cards ${cards}: chose ${chosen}, and left out ${left_out}")
  endif()
endfunction()

set(cuda_12_0 50 60 61 70 75 80 86 89 90)
set(cuda_13_0 75 80 86 89 90 100 110 103 120 121)
expect_architectures(75 "${cuda_13_0}" "75-real;75-virtual" "")
expect_architectures(120 "${cuda_13_0}" "120-real;75-virtual" "")
expect_architectures("70;89" "${cuda_12_0}" "89-real;75-virtual" 70)
expect_architectures("86;89" "${cuda_13_0}" "86-real;89-real;75-virtual" "")
expect_architectures(120 "${cuda_12_0}" "90;75-virtual" "")
expect_architectures(61 "${cuda_12_0}" "75-real;80-real;90-real;75-virtual" 61)

# An nvcc of that release, which compiles nothing.
function(expect_cpu_build release advice)
  file(REMOVE_RECURSE ${SCRATCH})
  file(WRITE ${SCRATCH}/nvcc "#!/bin/sh
[ \"$1\" = --version ] && echo 'nvcc: NVIDIA (R) Cuda compiler driver, release ${release}, V${release}.1' && exit
exit 1\n")
  file(CHMOD ${SCRATCH}/nvcc PERMISSIONS OWNER_READ OWNER_EXECUTE)
  file(WRITE ${SCRATCH}/CMakeLists.txt
       "cmake_minimum_required(VERSION 3.22)\nproject(scratch CXX)\ninclude(\"${modules}/find_cuda.cmake\")\n")
  execute_process(COMMAND ${CMAKE_COMMAND} -E env CUDACXX=${SCRATCH}/nvcc CUDAARCHS=75
                          ${CMAKE_COMMAND} -S ${SCRATCH} -B ${SCRATCH}/build -G ${GENERATOR}
                  OUTPUT_VARIABLE log ERROR_VARIABLE log RESULT_VARIABLE failed)
  string(REGEX REPLACE "[ \n]+" " " log "${log}")
  if(failed OR NOT log MATCHES "for the CPU only.*${advice}")
    message(SEND_ERROR "CUDA ${release}: ${log}")
  endif()
endfunction()

expect_cpu_build(11.8 "12 or later")
expect_cpu_build(12.0 "cannot build a small program.*CUDAHOSTCXX")
