tilewright_component(TilewrightDriver
  Registration.cpp)
