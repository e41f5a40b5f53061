# What a project that uses Fluxion gets, from find_package and from FetchContent alike.

function(fluxion_require_supported_llvm version)
  if(NOT version MATCHES "^(19|22)$")
    message(FATAL_ERROR "Fluxion works with LLVM 19 and 22, not with LLVM ${version}. "
      "Choose the compiler, or the LLVM_DIR, of one of these.")
  endif()
endfunction()

# The languages whose files get the plugin: FLUXION_LANGUAGES, or all that the project enables.
function(fluxion_languages result)
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  list(FILTER languages INCLUDE REGEX "^(C|CXX|Fortran)$")
  if(FLUXION_LANGUAGES)
    set(languages ${FLUXION_LANGUAGES})
  endif()
  set(${result} ${languages} PARENT_SCOPE)
endfunction()

# Sets `result` to why a compiler cannot load a plugin for LLVM `version`, or to nothing.
function(fluxion_check_compilers version result)
  set(suitable_C clang)
  set(suitable_CXX clang++)
  set(suitable_Fortran flang-new)
  if(version GREATER 19)
    set(suitable_Fortran flang)
  endif()

  fluxion_languages(languages)
  set(problems "")
  if(NOT languages)
    set(problems "Fluxion needs a project that enables C, CXX or Fortran first.")
  endif()
  foreach(language IN LISTS languages)
    set(found "${CMAKE_${language}_COMPILER_ID} ${CMAKE_${language}_COMPILER_VERSION}")
    if(NOT found MATCHES "^(Clang|LLVMFlang) ${version}\\.")
      string(APPEND problems "The ${language} compiler, ${found}, cannot load a plugin for LLVM "
        "${version}. Configure a new build tree with "
        "-DCMAKE_${language}_COMPILER=${suitable_${language}}-${version}, or leave ${language} "
        "out of the list FLUXION_LANGUAGES.\n")
    endif()
  endforeach()
  set(${result} "${problems}" PARENT_SCOPE)
endfunction()

function(fluxion_add_targets plugin include_dir)
  set(Fluxion_PLUGIN "${plugin}" CACHE INTERNAL "")
  set(Fluxion_FORTRAN_MODULE "${include_dir}/fluxion/fluxion.f90" CACHE INTERNAL "")

  fluxion_languages(languages)
  add_library(Fluxion::Fluxion INTERFACE IMPORTED ${ARGN})
  if(CXX IN_LIST languages)
    target_compile_features(Fluxion::Fluxion INTERFACE cxx_std_20)
  endif()
  list(JOIN languages "," languages)
  target_include_directories(Fluxion::Fluxion INTERFACE "${include_dir}")
  target_compile_options(Fluxion::Fluxion INTERFACE
    "$<$<COMPILE_LANGUAGE:${languages}>:-fpass-plugin=${plugin}>")

  # The linker sees the bodies in all files, and answers the requests that needed them.
  add_library(Fluxion::LTO INTERFACE IMPORTED ${ARGN})
  target_link_libraries(Fluxion::LTO INTERFACE Fluxion::Fluxion)
  target_compile_options(Fluxion::LTO INTERFACE "$<$<COMPILE_LANGUAGE:${languages}>:-flto=full>")
  target_link_options(Fluxion::LTO INTERFACE
    -flto=full -fuse-ld=lld "-Wl,--load-pass-plugin=${plugin}")
endfunction()
