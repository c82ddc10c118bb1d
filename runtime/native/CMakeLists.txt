# What the `cpu` and `sme` targets share.

add_library(tilewright-native-headers INTERFACE)
target_include_directories(tilewright-native-headers INTERFACE include)

foreach(file Blocks.h FloatMode.h Format.h Gaps.h Launch.h LaunchFile.h)
  configure_file(include/tilewright/native/${file}
                 ${PROJECT_BINARY_DIR}/share/tilewright/native/${file} COPYONLY)
endforeach()
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/tilewright/native
        DESTINATION share/tilewright)
