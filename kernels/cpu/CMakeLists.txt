add_library(qflip_cpu STATIC control_groups.cpp dispatch.cpp host_memory.cpp)

# Early scheduling interleaves the long dependent chains of the random numbers. It would slow the register tiles.
set_source_files_properties(backend.cpp PROPERTIES COMPILE_OPTIONS "-fschedule-insns;-fsched-pressure")

# Compiles the back end for one instruction set, and merges it into an object whose only global symbol is its entry.
# The linker then cannot pick, say, the AVX-512 copy of an inline function for use everywhere.
function(add_instruction_set name)
  add_library(qflip_${name} OBJECT backend.cpp cholesky.cpp elimination.cpp gram.cpp lane_solver.cpp
              learners/engines.cpp learners/interleaved.cpp learners/shared_trajectory.cpp
              learners/tiles.cpp products.cpp sorter.cpp sorting_network.cpp weighted_gram.cpp)
  target_compile_options(qflip_${name} PRIVATE ${ARGN} -fopenmp-simd -fno-strict-aliasing -fno-gnu-unique)
  set_target_properties(qflip_${name} PROPERTIES UNITY_BUILD ${QFLIP_UNITY})
  target_compile_definitions(qflip_${name} PRIVATE QFLIP_CPU_ENTRY=qflip_open_${name})
  add_custom_command(
    OUTPUT ${name}.o
    COMMAND ${CMAKE_LINKER} -r --force-group-allocation -o ${name}.o $<TARGET_OBJECTS:qflip_${name}>
    COMMAND ${CMAKE_OBJCOPY} --keep-global-symbol=qflip_open_${name} ${name}.o
    DEPENDS qflip_${name} $<TARGET_OBJECTS:qflip_${name}>
    COMMAND_EXPAND_LISTS)
  target_sources(qflip_cpu PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
endfunction()

add_instruction_set(baseline)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  add_instruction_set(avx2 -march=x86-64-v3)
  if(NOT QFLIP_SANITIZE)
    add_instruction_set(avx512 -march=x86-64-v4 -mprefer-vector-width=512)
  endif()
endif()
