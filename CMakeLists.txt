cmake_minimum_required(VERSION 3.20)
project(Fluxion VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Automatic differentiation as an LLVM pass plugin")

option(FLUXION_ASSERTIONS "Keep Fluxion's own assertions" ON)

find_package(LLVM REQUIRED CONFIG)
message(STATUS "Building Fluxion for LLVM ${LLVM_PACKAGE_VERSION}")

add_subdirectory(runtime)
add_subdirectory(passes)
