# The fixed parts of what `--emit project` writes.

set(templates
  CMakeLists.txt.in README.md.in blocks.h check.h extents.h npy.h refusals.h signature.h
  torch/CMakeLists.txt.in torch/binding.cpp.in)
foreach(file ${templates})
  configure_file(${file} ${PROJECT_BINARY_DIR}/share/tilewright/project/${file} COPYONLY)
endforeach()
configure_file(${PROJECT_SOURCE_DIR}/include/tilewright/Target/DTypes.def
               ${PROJECT_BINARY_DIR}/share/tilewright/project/dtypes.def COPYONLY)
configure_file(../ascend/include/tilewright/sim/Float16.h
               ${PROJECT_BINARY_DIR}/share/tilewright/project/float16.h COPYONLY)
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/tilewright/project
        DESTINATION share/tilewright)

# The compiler includes project/npy.h.
add_library(tilewright-project INTERFACE)
target_include_directories(tilewright-project INTERFACE ..)
