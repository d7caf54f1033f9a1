if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU" OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12)
  message(FATAL_ERROR "qflip needs g++ 12 or later. Name it with CXX=g++-12, in a new build folder.")
endif()

# Contraction would give a seed different numbers on different machines. The other two flags change no value, and
# let loops with square roots and comparisons vectorise.
add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off;-fno-math-errno;-fno-trapping-math>"
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow;-Wno-missing-field-initializers;-Wno-psabi>")
# g++ 12 raises these two falsely inside its own headers. clang-tidy and the sanitizers cover the same ground.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wno-maybe-uninitialized;-Wno-restrict>")
# From g++ 13, this one fires on any reference returned by a call that was also given a temporary.
if(CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-dangling-reference>)
endif()
include_directories(${PROJECT_SOURCE_DIR})

# The library goes into Python's extension too. With hidden symbols, that costs it no inlining and no speed.
if(QFLIP_PYTHON)
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
endif()
if(PROJECT_IS_TOP_LEVEL AND CMAKE_POSITION_INDEPENDENT_CODE)
  set(CMAKE_CXX_VISIBILITY_PRESET hidden)
  set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
endif()

if(QFLIP_WERROR)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Werror> $<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>)
endif()

if(QFLIP_SANITIZE)
  add_compile_options(-Og -g1 -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
                      -D_GLIBCXX_ASSERTIONS)
  set(sanitizer_link_options -fsanitize=address,undefined)
  add_link_options(${sanitizer_link_options})
elseif(NOT CMAKE_BUILD_TYPE)
  # A project that fetches qflip and names no build type would get kernels that are some fifty times slower.
  add_compile_options(-O3 -DNDEBUG)
endif()

function(compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${QFLIP_UNITY} UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME folder)
    if(QFLIP_FEW_UNITS AND folder MATCHES "^(doctor|exact|landscape|learn|project|reproduce)$")
      set(folder with_eigen)
    elseif(QFLIP_FEW_UNITS)
      set(folder without_eigen)
    endif()
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
  endforeach()
endfunction()
