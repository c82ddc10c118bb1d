tilewright_precompile(tilewright-pch Support/Precompiled.h)
tilewright_precompile(tilewright-native-pch Support/PrecompiledNative.h)

add_library(Tilewright SHARED)
target_link_libraries(Tilewright PUBLIC tilewright-mlir)
target_link_options(Tilewright PRIVATE LINKER:--no-undefined)

add_subdirectory(Conversion)
add_subdirectory(Dialect)
add_subdirectory(Driver)
add_subdirectory(Mixed)
add_subdirectory(Slicing)
add_subdirectory(Target)
