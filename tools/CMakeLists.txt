tilewright_executable(tilewright-opt tilewright-opt/main.cpp)
tilewright_executable(tilewright-lsp-server tilewright-lsp-server/main.cpp)

tilewright_executable(tilewright
  tilewright/Cc.cpp
  tilewright/CommandLine.cpp
  tilewright/Compile.cpp
  tilewright/KernelArguments.cpp
  tilewright/Run.cpp
  tilewright/Targets.cpp
  tilewright/main.cpp)
