# `cmake --install`, the package for find_package(qflip), and CPack's .deb.
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/qflip)

install(TARGETS qflip)
install(TARGETS qflip_host qflip_cpu EXPORT qflip-targets ARCHIVE DESTINATION ${module_folder})
install(EXPORT qflip-targets NAMESPACE qflip:: DESTINATION ${package_folder})
# qflip.hpp, and only the headers that it includes.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -I. -MM -MG qflip.hpp WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
                OUTPUT_VARIABLE dependencies COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[a-z_/]+\\.hpp" headers "${dependencies}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
foreach(header IN LISTS headers)
  cmake_path(GET header PARENT_PATH folder)
  install(FILES ${header} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/qflip/${folder})
endforeach()
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)

configure_package_config_file(cmake/qflip-config.cmake.in qflip-config.cmake INSTALL_DESTINATION ${package_folder}
                              PATH_VARS module_folder)
write_basic_package_version_file(qflip-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/qflip-config.cmake ${PROJECT_BINARY_DIR}/qflip-config-version.cmake
        DESTINATION ${package_folder})

# Dependencies are listed here, because dpkg-shlibdeps would make CUDA and MPI required.
execute_process(COMMAND getconf GNU_LIBC_VERSION OUTPUT_VARIABLE libc_version)
string(REGEX MATCH "[0-9.]+" libc_version "${libc_version}")
string(REGEX MATCH "^[0-9]+" compiler_major ${CMAKE_CXX_COMPILER_VERSION})
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The qflip project")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "A Monte Carlo engine for random projections and TD learners, on CPUs and GPUs.")
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= ${libc_version}), libstdc++6 (>= ${compiler_major})")
string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libfmt${fmt_VERSION_MAJOR}, libminizip1")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gnuplot-nox | gnuplot, fonts-dejavu-core")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "openmpi-bin, libfmt-dev")
include(CPack)
