tilewright_component(TilewrightChip
  Chip.cpp
  Memory.cpp)
