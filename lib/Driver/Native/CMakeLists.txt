tilewright_component(TilewrightNativeDriver PCH tilewright-native-pch
  Pipeline.cpp)
