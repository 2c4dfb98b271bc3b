# What `cmake --install` and `pip install` deliver. In a wheel, the prefix is the Python package's folder.
install(DIRECTORY include/matfuse DESTINATION include)
install(TARGETS matfuse_runtime_shared matfuse_runtime_static matfuse_taichi DESTINATION lib)
if(MATFUSE_COMPILER)
  install(TARGETS matfuse_compiler_shared DESTINATION lib)
endif()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(matfuse-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/matfuse-config.cmake ${PROJECT_BINARY_DIR}/matfuse-config-version.cmake DESTINATION lib/cmake/matfuse)
configure_file(cmake/matfuse.pc.in matfuse.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/matfuse.pc DESTINATION lib/pkgconfig)

if(SKBUILD)
  install(TARGETS matfuse RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR})
  install(TARGETS matfuse_python LIBRARY DESTINATION .)
elseif(MATFUSE_COMPILER)
  install(TARGETS matfuse RUNTIME DESTINATION bin)
endif()
