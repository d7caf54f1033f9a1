find_package(Boost REQUIRED CONFIG)
find_package(Eigen3 REQUIRED)
find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED)
include(GoogleTest)

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
list(FILTER sources EXCLUDE REGEX "/(team|emulator|emulated_learners)_test.cpp$")
add_executable(qflip_tests ${sources})
set_target_properties(qflip_tests PROPERTIES UNITY_BUILD ${QFLIP_UNITY} UNITY_BUILD_BATCH_SIZE 9 INSTALL_RPATH "$ORIGIN")
target_compile_options(qflip_tests PRIVATE -O1)
target_link_libraries(qflip_tests PRIVATE qflip_host Boost::headers Eigen3::Eigen nlohmann_json::nlohmann_json
                      GTest::gmock GTest::gtest_main)
target_compile_definitions(qflip_tests PRIVATE QFLIP_STORED_RUNS="${CMAKE_CURRENT_SOURCE_DIR}/stored_runs"
                           QFLIP_ARRAYS="${CMAKE_CURRENT_SOURCE_DIR}/arrays")
add_dependencies(qflip_tests qflip)
gtest_discover_tests(qflip_tests DISCOVERY_MODE PRE_TEST)

add_test(NAME Build.ChoosesCudaOrSaysWhyNot
  COMMAND ${CMAKE_COMMAND} -DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/cuda_build -DGENERATOR=${CMAKE_GENERATOR}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/cuda_build_test.cmake)
set_tests_properties(Build.ChoosesCudaOrSaysWhyNot PROPERTIES ENVIRONMENT CXX=${CMAKE_CXX_COMPILER})

# The GPU's kernels on real threads. ThreadSanitizer cannot share a program with AddressSanitizer.
if(QFLIP_SANITIZE)
  return()
endif()
set(cpu ${PROJECT_SOURCE_DIR}/kernels/cpu)
add_executable(qflip_team_tests team_test.cpp ${cpu}/cholesky.cpp ${cpu}/elimination.cpp ${cpu}/gram.cpp
               ${cpu}/sorter.cpp ${cpu}/sorting_network.cpp ${cpu}/weighted_gram.cpp)
set_target_properties(qflip_team_tests PROPERTIES UNITY_BUILD ${QFLIP_UNITY})
target_compile_options(qflip_team_tests PRIVATE -O1 -g1 -fno-strict-aliasing -fsanitize=thread)
target_link_options(qflip_team_tests PRIVATE -fsanitize=thread)
target_link_libraries(qflip_team_tests PRIVATE qflip_host Eigen3::Eigen GTest::gtest_main)

# The tuned CUDA kernels on an emulator. Its guard pages catch a wrong index, and UBSan a misaligned load.
find_package(Boost REQUIRED CONFIG COMPONENTS context)
add_executable(qflip_emulator_tests emulator_test.cpp emulated_learners_test.cpp ${cpu}/cholesky.cpp
               ${cpu}/gram.cpp ${cpu}/sorter.cpp ${cpu}/sorting_network.cpp)
set_target_properties(qflip_emulator_tests PROPERTIES UNITY_BUILD ${QFLIP_UNITY})
target_compile_options(qflip_emulator_tests PRIVATE -O1 -fno-strict-aliasing -Wno-unknown-pragmas -fsanitize=alignment
                       -fsanitize-undefined-trap-on-error)
target_link_libraries(qflip_emulator_tests PRIVATE qflip_host Boost::context GTest::gtest_main)
gtest_discover_tests(qflip_emulator_tests DISCOVERY_MODE PRE_TEST)

# Recent kernels randomise addresses more widely than ThreadSanitizer can map. Containers may forbid the remedy.
execute_process(COMMAND setarch -R true RESULT_VARIABLE forbidden ERROR_QUIET)
if(NOT forbidden)
  set(fixed_addresses setarch -R)
endif()
add_test(NAME GpuKernelsOnThreads COMMAND ${fixed_addresses} $<TARGET_FILE:qflip_team_tests>)
add_test(NAME ThreadSanitizer.CatchesAPlantedRace
  COMMAND ${fixed_addresses} $<TARGET_FILE:qflip_team_tests> --gtest_also_run_disabled_tests --gtest_filter=Planted*)
set_tests_properties(GpuKernelsOnThreads PROPERTIES COST 100)
set_tests_properties(ThreadSanitizer.CatchesAPlantedRace PROPERTIES PASS_REGULAR_EXPRESSION "data race")
