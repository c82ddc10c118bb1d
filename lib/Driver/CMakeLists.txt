tilewright_component(TilewrightDriver
  Error.cpp
  Options.cpp
  Pipelines.cpp
  Registration.cpp
  Schedule.cpp
  SelectChip.cpp
  Target.cpp)
