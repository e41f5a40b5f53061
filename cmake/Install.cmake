# The installed tree and the Debian package. Each file finds the others by relative paths, so the
# tree can be moved.
include(CMakePackageConfigHelpers)

configure_file(cmake/FluxionConfig.cmake.in package/FluxionConfig.cmake @ONLY)
configure_file(cmake/fluxion.pc.in package/fluxion.pc @ONLY)
set(package ${PROJECT_BINARY_DIR}/package)
write_basic_package_version_file(${package}/FluxionConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion)

install(TARGETS fluxion-plugin LIBRARY DESTINATION lib/fluxion)
install(TARGETS fluxion-opt RUNTIME DESTINATION bin)
install(DIRECTORY include/ DESTINATION include)
install(FILES ${package}/FluxionConfig.cmake ${package}/FluxionConfigVersion.cmake
  cmake/Consumer.cmake DESTINATION lib/cmake/Fluxion)
install(FILES ${package}/fluxion.pc DESTINATION lib/pkgconfig)
install(FILES LICENSE README.md DESTINATION share/doc/fluxion)
install(DIRECTORY docs examples DESTINATION share/doc/fluxion)
# The sources that the manual links to go with it.
file(GLOB pages CONFIGURE_DEPENDS docs/*.md)
foreach(page IN LISTS pages)
  file(READ ${page} text)
  string(REGEX MATCHALL "[(][.][.]/[A-Za-z0-9_./-]+" links "${text}")
  list(TRANSFORM links REPLACE "^[(][.][.]/" "")
  foreach(source IN LISTS links)
    get_filename_component(folder ${source} DIRECTORY)
    install(FILES ${source} DESTINATION share/doc/fluxion/${folder})
  endforeach()
endforeach()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME fluxion-${LLVM_VERSION_MAJOR})
set(CPACK_PACKAGE_CONTACT "The Fluxion project")
set(CPACK_PACKAGE_DESCRIPTION "Generates gradients and directional derivatives at compile time.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-${LLVM_VERSION_MAJOR}, libllvm${LLVM_VERSION_MAJOR}")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS lld-${LLVM_VERSION_MAJOR})
# The packages for two LLVM versions hold the same paths.
set(CPACK_DEBIAN_PACKAGE_PROVIDES fluxion)
set(CPACK_DEBIAN_PACKAGE_CONFLICTS fluxion)
set(CPACK_DEBIAN_PACKAGE_REPLACES fluxion)
include(CPack)
