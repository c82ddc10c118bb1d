tilewright_component(TilewrightDriver
  Aliasing.cpp
  ArgumentCopies.cpp
  Arguments.cpp
  AscendBackend.cpp
  AscendExecutable.cpp
  Backend.cpp
  CrashGuard.cpp
  DiskCache.cpp
  Environment.cpp
  Error.cpp
  Files.cpp
  Fork.cpp
  HandWritten.cpp
  HostArray.cpp
  HostCompiler.cpp
  InputDialects.cpp
  Installation.cpp
  KernelCodec.cpp
  Layout.cpp
  Limits.cpp
  Npy.cpp
  Options.cpp
  OutputFiles.cpp
  OutputRecord.cpp
  Pipelines.cpp
  Profile/Analysis.cpp
  Profile/Charts.cpp
  Profile/Page.cpp
  Profile/Trace.cpp
  Program.cpp
  ProjectExport.cpp
  ProjectExtents.cpp
  ProjectSources.cpp
  Registration.cpp
  Schedule.cpp
  SelectChip.cpp
  Signature.cpp
  Source.cpp
  Steering.cpp
  Subprocess.cpp
  Target.cpp
  Termination.cpp)
set_source_files_properties(Installation.cpp PROPERTIES
  COMPILE_DEFINITIONS TILEWRIGHT_VERSION="${PROJECT_VERSION}")
target_link_libraries(TilewrightDriver PRIVATE
  tilewright-native-headers tilewright-runtime-support tilewright-sim)
target_link_libraries(Tilewright PRIVATE tilewright-sim tilewright-runtime-support ${CMAKE_DL_LIBS})

add_subdirectory(Native)
