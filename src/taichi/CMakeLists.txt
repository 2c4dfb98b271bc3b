# Taichi's C API, over the shared runtime beside it. It has a table of handles of its own.
file(GLOB taichi_sources CONFIGURE_DEPENDS *.cpp)
add_library(matfuse_taichi SHARED ${taichi_sources} ../runtime/handles.cpp)
target_link_libraries(matfuse_taichi PRIVATE matfuse_runtime_shared matfuse_format ${CMAKE_DL_LIBS})
target_link_options(matfuse_taichi PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--no-undefined
                                           LINKER:-z,nodelete $<$<CONFIG:Release>:LINKER:--strip-all>)
target_include_directories(matfuse_taichi INTERFACE ${PROJECT_SOURCE_DIR}/include)
set_target_properties(matfuse_taichi PROPERTIES OUTPUT_NAME taichi_c_api LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
                                                INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON)
