# These are compiled for AArch64 when a kernel is, so the build only copies them.
foreach(file runner.c support.s)
  configure_file(${file} ${PROJECT_BINARY_DIR}/share/tilewright/native/${file} COPYONLY)
endforeach()
