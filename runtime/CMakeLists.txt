# The runtime is compiled to bitcode by the Clang of the same LLVM, and embedded in the plugin.
find_program(FLUXION_CLANG clang PATHS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH REQUIRED)
find_program(FLUXION_LLVM_LINK llvm-link PATHS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS *.h)

# The bitcode stays unoptimized: much of it is differentiated, and the user's pipeline does the rest.
foreach(source IN LISTS sources)
  string(MAKE_C_IDENTIFIER ${source} name)
  add_custom_command(OUTPUT ${name}.bc
    COMMAND ${FLUXION_CLANG} -std=gnu17 -D_GNU_SOURCE -O2 -Xclang -disable-llvm-passes -fPIC
      -fno-strict-aliasing -fno-math-errno -fexceptions -Wall -Wextra -Werror -emit-llvm
      -I${CMAKE_CURRENT_SOURCE_DIR} -c ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${name}.bc
    DEPENDS ${source} ${headers} VERBATIM)
  list(APPEND modules ${name}.bc)
endforeach()

add_custom_command(OUTPUT runtime.inc
  COMMAND ${FLUXION_LLVM_LINK} ${modules} -o runtime.bc
  COMMAND ${CMAKE_COMMAND} -DINPUT=runtime.bc -DOUTPUT=runtime.inc
    -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
  DEPENDS ${modules} ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake VERBATIM)
add_custom_target(fluxion-runtime DEPENDS runtime.inc)
