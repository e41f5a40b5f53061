# Fluxion inside another project, through FetchContent or add_subdirectory.
#
# The plugin runs inside the compiler, so it gets a build of its own, for that compiler's LLVM and
# free of the project's flags. FLUXION_CMAKE_ARGS lists further arguments for that build.
include(ExternalProject)
include(${CMAKE_CURRENT_LIST_DIR}/Consumer.cmake)

fluxion_languages(languages)
set(version 22)
foreach(language IN LISTS languages)
  if(CMAKE_${language}_COMPILER_ID MATCHES "^(Clang|LLVMFlang)$")
    string(REGEX MATCH "^[0-9]+" version ${CMAKE_${language}_COMPILER_VERSION})
    set(compiler ${CMAKE_${language}_COMPILER})
  endif()
endforeach()
fluxion_require_supported_llvm(${version})
fluxion_check_compilers(${version} problems)
if(problems)
  message(FATAL_ERROR "${problems}")
endif()

execute_process(COMMAND ${compiler} --version OUTPUT_VARIABLE banner)
string(REGEX MATCH "InstalledDir: ([^\n]*)" _ "${banner}")
set(tools ${CMAKE_MATCH_1})
find_path(FLUXION_LLVM_DIR LLVMConfig.cmake NO_DEFAULT_PATH
  PATHS ${tools}/../lib/cmake/llvm ${tools}/../lib64/cmake/llvm)
if(NOT FLUXION_LLVM_DIR)
  message(FATAL_ERROR "Fluxion needs the development files of LLVM ${version}. Install "
    "llvm-${version}-dev, or set FLUXION_LLVM_DIR to the folder of LLVMConfig.cmake.")
endif()

set(tree ${CMAKE_CURRENT_BINARY_DIR}/plugin)
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
ExternalProject_Add(fluxion-plugin
  SOURCE_DIR ${CMAKE_CURRENT_SOURCE_DIR}
  BINARY_DIR ${tree}
  CMAKE_ARGS -DCMAKE_BUILD_TYPE=Release -DLLVM_DIR=${FLUXION_LLVM_DIR}
    -DCMAKE_C_COMPILER=${tools}/clang -DCMAKE_CXX_COMPILER=${tools}/clang++
    -DCMAKE_C_FLAGS= -DCMAKE_CXX_FLAGS= -DCMAKE_MODULE_LINKER_FLAGS= ${FLUXION_CMAKE_ARGS}
  BUILD_COMMAND ${CMAKE_COMMAND} --build . --target fluxion-plugin --parallel ${cores}
  INSTALL_COMMAND ""
  BUILD_BYPRODUCTS ${tree}/lib/Fluxion.so)

fluxion_add_targets(${tree}/lib/Fluxion.so ${CMAKE_CURRENT_SOURCE_DIR}/include GLOBAL)
add_dependencies(Fluxion::Fluxion fluxion-plugin)
