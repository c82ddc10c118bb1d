# The libraries that compiled kernels link. None of them uses LLVM.
add_subdirectory(project)
