add_library(qflip_mpi MODULE network.cpp)
target_link_libraries(qflip_mpi PRIVATE MPI::MPI_CXX)
set_target_properties(qflip_mpi PROPERTIES CXX_VISIBILITY_PRESET hidden)
install_module(qflip_mpi)
