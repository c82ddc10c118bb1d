tilewright_component(TilewrightAscendCPrinter
  CallFormat.cpp
  CppText.cpp
  Expressions.cpp
  Prelude.cpp
  Printer.cpp
  ValueNames.cpp)
