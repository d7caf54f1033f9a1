# The CUDA and MPI modules are loaded by name, through the RPATH of whichever program links the library.
include(GNUInstallDirs)
set(module_folder ${CMAKE_INSTALL_LIBDIR}/qflip)

# Room left for a longer RPATH would be empty entries, which search the current folder.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

# The standard library's templates are exported even from hidden code. They could then be mixed up with the copies in
# another library of the process, such as PyTorch.
function(export_entries_only target)
  target_link_options(${target} PRIVATE LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/entries.map)
endfunction()

# A module finds its own libraries where they were at build time, or else on the system's path.
function(install_module target)
  target_link_options(${target} PRIVATE LINKER:--no-undefined LINKER:--disable-new-dtags)
  export_entries_only(${target})
  if(PROJECT_IS_TOP_LEVEL)
    install(TARGETS ${target} LIBRARY DESTINATION ${module_folder})
  endif()
endfunction()
