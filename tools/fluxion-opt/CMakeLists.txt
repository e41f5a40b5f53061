add_executable(fluxion-opt fluxion-opt.cpp)
target_link_libraries(fluxion-opt PRIVATE fluxion-passes LLVM)
set_target_properties(fluxion-opt PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON INSTALL_RPATH_USE_LINK_PATH ON)
