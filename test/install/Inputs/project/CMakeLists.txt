# A user's project. It fetches Fluxion if FLUXION_URL is set, and otherwise finds it installed.
cmake_minimum_required(VERSION 3.20)
project(User LANGUAGES ${LANGUAGES})

if(FLUXION_URL)
  include(FetchContent)
  FetchContent_Declare(Fluxion GIT_REPOSITORY ${FLUXION_URL} GIT_TAG main)
  FetchContent_MakeAvailable(Fluxion)
else()
  find_package(Fluxion 0.0 REQUIRED) # A later release serves too.
endif()

if(C IN_LIST LANGUAGES)
  add_executable(in_c slope.c)
  target_link_libraries(in_c PRIVATE Fluxion::Fluxion)

  add_library(model STATIC cube.c)
  target_link_libraries(model PUBLIC Fluxion::LTO)
  add_executable(across_files EXCLUDE_FROM_ALL slope.c)
  target_compile_definitions(across_files PRIVATE CUBE_IS_ELSEWHERE)
  target_link_libraries(across_files PRIVATE model)
endif()

if(CXX IN_LIST LANGUAGES)
  add_executable(in_cxx slope.cpp)
  target_link_libraries(in_cxx PRIVATE Fluxion::Fluxion)
endif()

if(Fortran IN_LIST LANGUAGES)
  add_executable(in_fortran slope.f90 ${Fluxion_FORTRAN_MODULE})
  target_link_libraries(in_fortran PRIVATE Fluxion::Fluxion)
endif()
