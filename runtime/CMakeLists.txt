# The libraries that compiled kernels link. None of them uses LLVM.
add_compile_options(${TILEWRIGHT_RUNTIME_SANITIZER})
add_subdirectory(project)
add_subdirectory(support)
add_subdirectory(cpu)
add_subdirectory(native)
add_subdirectory(sme)
add_subdirectory(ascend)
