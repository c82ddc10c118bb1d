tilewright_component(TilewrightNativeDriver PCH tilewright-native-pch
  Backends.cpp
  Emulated.cpp
  Exchange.cpp
  Header.cpp
  InProcess.cpp
  Launcher.cpp
  Machine.cpp
  Pipeline.cpp
  Workarounds.cpp)
target_link_libraries(TilewrightNativeDriver PRIVATE tilewright-native-headers)
target_link_libraries(Tilewright PRIVATE tilewright-cpu)
