# The Python package. `pip install` installs the component `python`, and `cmake --install` alone leaves it out.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# The domain keeps this extension's translation of exceptions from reaching other packages that use nanobind.
nanobind_add_module(qflip_core NB_DOMAIN qflip NB_SUPPRESS_WARNINGS PROTECT_STACK binding/core.cpp)
get_target_property(nanobind_library qflip_core LINK_LIBRARIES)
target_compile_options(${nanobind_library} PRIVATE -w)
set_target_properties(${nanobind_library} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_link_libraries(qflip_core PRIVATE qflip_host)
target_compile_definitions(qflip_core PRIVATE QFLIP_VERSION="${PROJECT_VERSION}")
export_entries_only(qflip_core)
set_target_properties(qflip_core PROPERTIES OUTPUT_NAME _core INSTALL_RPATH $ORIGIN
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

set(written ${CMAKE_CURRENT_BINARY_DIR}/_commands.py ${CMAKE_CURRENT_BINARY_DIR}/_commands.pyi)
add_custom_command(
  OUTPUT ${written}
  COMMAND ${CMAKE_COMMAND} -E env PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR} ${Python_EXECUTABLE} -B
          ${CMAKE_CURRENT_SOURCE_DIR}/binding/write_commands.py ${CMAKE_CURRENT_BINARY_DIR}
  DEPENDS qflip_core binding/write_commands.py qflip/_names.py)
add_custom_target(qflip_python ALL DEPENDS ${written})

set(into_package DESTINATION qflip COMPONENT python EXCLUDE_FROM_ALL)
install(DIRECTORY qflip/ ${into_package} PATTERN __pycache__ EXCLUDE)
install(FILES ${written} ${into_package})
install(TARGETS qflip_core RUNTIME_DEPENDENCY_SET needed LIBRARY ${into_package})
# The package brings each library that it needs, except those that any Linux has.
install(RUNTIME_DEPENDENCY_SET needed PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|dl|gcc_s|m|pthread|rt|stdc\\+\\+|z)\\.so"
        LIBRARY ${into_package})
foreach(module qflip_cuda qflip_mpi)
  if(TARGET ${module})
    install(TARGETS ${module} LIBRARY ${into_package})
  endif()
endforeach()

if(QFLIP_TESTS)
  set(site ${CMAKE_CURRENT_BINARY_DIR}/site)
  add_test(NAME Python.Installs COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --component python --prefix ${site})
  add_test(NAME Python.Pytest COMMAND ${Python_EXECUTABLE} -B -m pytest WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(Python.Installs PROPERTIES FIXTURES_SETUP python)
  set_tests_properties(Python.Pytest PROPERTIES FIXTURES_REQUIRED python COST 100
                       ENVIRONMENT "PYTHONPATH=${site};QFLIP_PROGRAM=$<TARGET_FILE:qflip>")
endif()
