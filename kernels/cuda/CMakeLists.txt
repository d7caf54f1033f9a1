add_library(qflip_cuda MODULE backend.cu cholesky.cu context.cu sorter.cu square_solver.cu weighted_gram.cu
            learners/dense_kernels.cu learners/network_kernels.cu learners/sparse_kernels.cu learners/table_kernels.cu)
target_compile_options(qflip_cuda PRIVATE --extended-lambda --expt-relaxed-constexpr --fmad=false -lineinfo)
target_link_libraries(qflip_cuda PRIVATE CUDA::cublas CUDA::cusolver)
if(QFLIP_PYTHON)
  # NVIDIA's wheels come first. PyTorch loads those, and a process has only one library of each name.
  set(library_path cu${CUDAToolkit_VERSION_MAJOR} cublas cusolver cusparse nvjitlink)
  list(TRANSFORM library_path REPLACE .+ "$ORIGIN/../nvidia/\\0/lib")
endif()
list(APPEND library_path ${CUDAToolkit_LIBRARY_DIR} /usr/local/cuda/lib64)
set_target_properties(qflip_cuda PROPERTIES CUDA_VISIBILITY_PRESET hidden INSTALL_RPATH "${library_path}")
install_module(qflip_cuda)
