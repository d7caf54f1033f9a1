find_package(Boost REQUIRED CONFIG)
find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED CONFIG)  # asking for 3.4 would refuse Eigen 5
if(Eigen3_VERSION VERSION_LESS 3.4)
  message(FATAL_ERROR "qflip needs Eigen 3.4 or later, but found ${Eigen3_VERSION}")
endif()
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_path(TOML_INCLUDE toml.hpp REQUIRED)  # Ubuntu 22.04's toml11Config.cmake is broken
find_path(XXHASH_INCLUDE xxhash.h REQUIRED)
find_path(MINIZIP_INCLUDE minizip/unzip.h REQUIRED)
find_library(MINIZIP_LIBRARY minizip REQUIRED)
file(REAL_PATH ${MINIZIP_LIBRARY} minizip)  # so that an installed qflip does not need the -dev package

set(version_source ${CMAKE_CURRENT_BINARY_DIR}/version.cpp)
add_custom_target(qflip_version
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DVERSION=${PROJECT_VERSION} -DOUTPUT=${version_source}
          -P ${PROJECT_SOURCE_DIR}/cmake/write_version.cmake
  BYPRODUCTS ${version_source})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/cli/main.cpp$")
add_library(qflip_host STATIC ${sources} ${version_source})
add_dependencies(qflip_host qflip_version)
compile_by_folder(qflip_host ${sources})
add_library(qflip::qflip ALIAS qflip_host)
set_target_properties(qflip_host PROPERTIES EXPORT_NAME qflip)
target_compile_features(qflip_host PUBLIC cxx_std_20)
target_include_directories(qflip_host SYSTEM PRIVATE ${MINIZIP_INCLUDE} ${TOML_INCLUDE} ${XXHASH_INCLUDE})
target_include_directories(qflip_host INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>
                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/qflip>)
# qflip.hpp includes none of the header-only libraries, so an installed qflip does not ask for them.
target_link_libraries(qflip_host
  PUBLIC qflip_cpu fmt::fmt Threads::Threads
  PRIVATE "$<BUILD_INTERFACE:CLI11::CLI11;nlohmann_json::nlohmann_json;Eigen3::Eigen;Boost::headers>"
          ${minizip} ${CMAKE_DL_LIBS})
target_link_options(qflip_host INTERFACE LINKER:--disable-new-dtags ${sanitizer_link_options})
if(NOT PROJECT_IS_TOP_LEVEL)
  target_link_options(qflip_host INTERFACE LINKER:-rpath,${PROJECT_BINARY_DIR})
endif()
foreach(module qflip_cuda qflip_mpi)
  if(TARGET ${module})
    add_dependencies(qflip_host ${module})
  endif()
endforeach()

add_executable(qflip cli/main.cpp)
target_link_libraries(qflip PRIVATE qflip_host nlohmann_json::nlohmann_json)
file(RELATIVE_PATH to_modules /${CMAKE_INSTALL_BINDIR} /${module_folder})
set_target_properties(qflip PROPERTIES INSTALL_RPATH "$ORIGIN/${to_modules};$ORIGIN")
