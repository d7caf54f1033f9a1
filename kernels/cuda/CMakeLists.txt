add_library(qflip_cuda MODULE backend.cu cholesky.cu context.cu sorter.cu square_solver.cu weighted_gram.cu)
target_compile_options(qflip_cuda PRIVATE --extended-lambda --expt-relaxed-constexpr --fmad=false -lineinfo)
target_link_libraries(qflip_cuda PRIVATE CUDA::cublas CUDA::cusolver)
set_target_properties(qflip_cuda PROPERTIES CUDA_VISIBILITY_PRESET hidden
                      INSTALL_RPATH "${CUDAToolkit_LIBRARY_DIR};/usr/local/cuda/lib64")
install_module(qflip_cuda)
