find_program(FLATC flatc REQUIRED)
add_custom_command(
  OUTPUT module_generated.h
  COMMAND ${FLATC} --cpp -o ${CMAKE_CURRENT_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/format/module.fbs
  DEPENDS format/module.fbs)
matfuse_component(format)
target_sources(matfuse_format PRIVATE module_generated.h)
target_include_directories(matfuse_format SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

include(${PROJECT_SOURCE_DIR}/cmake/runtime.cmake)
add_subdirectory(taichi)

if(NOT MATFUSE_COMPILER)
  return()
endif()

find_package(fmt REQUIRED)
matfuse_component(base LINKS fmt::fmt)
matfuse_component(scalar USES base format)
matfuse_component(view USES scalar)
matfuse_component(graph USES view)

file(GLOB_RECURSE prelude CONFIGURE_DEPENDS lang/prelude/*.m)
add_custom_command(
  OUTPUT prelude.cpp
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}/lang/prelude -DOUTPUT=prelude.cpp
          -P ${PROJECT_SOURCE_DIR}/cmake/embed_prelude.cmake
  DEPENDS ${prelude})
matfuse_component(lang USES graph)
target_sources(matfuse_lang PRIVATE prelude.cpp)
matfuse_component(plan USES graph)
matfuse_component(loop USES plan)

include(${PROJECT_SOURCE_DIR}/cmake/llvm.cmake)
matfuse_component(target USES loop)
find_library(SPIRV_TOOLS_LIBRARY SPIRV-Tools REQUIRED)
target_link_libraries(matfuse_target PRIVATE matfuse_llvm ${SPIRV_TOOLS_LIBRARY})

find_package(nlohmann_json REQUIRED)
matfuse_component(compiler USES lang target runtime LINKS nlohmann_json::nlohmann_json)

file(GLOB builder_sources CONFIGURE_DEPENDS builder/*.cpp)
add_library(matfuse_compiler_shared SHARED ${builder_sources} $<TARGET_OBJECTS:matfuse_view>)
target_link_libraries(matfuse_compiler_shared PRIVATE matfuse_compiler)
target_link_options(matfuse_compiler_shared PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/builder/exports.map
                                                    LINKER:--strip-all)
target_include_directories(matfuse_compiler_shared INTERFACE ${PROJECT_SOURCE_DIR}/include)
set_target_properties(matfuse_compiler_shared PROPERTIES OUTPUT_NAME matfuse_compiler LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# `matfuse mex` writes this library, which the command holds, with a module after it.
file(GLOB gateway_sources CONFIGURE_DEPENDS mex/*.cpp)
add_library(matfuse_gateway MODULE ${gateway_sources})
target_link_libraries(matfuse_gateway PRIVATE matfuse_runtime)
target_link_options(matfuse_gateway PRIVATE LINKER:--exclude-libs,ALL LINKER:--strip-all LINKER:-z,nodelete)

# matio is opened at run time, by the name that goes with the header it was compiled against.
find_library(MATIO_LIBRARY matio REQUIRED)
file(REAL_PATH ${MATIO_LIBRARY} matio_file)
string(REGEX MATCH "libmatio\\.so\\.[0-9]+" matio_soname ${matio_file})
matfuse_component(io USES runtime view LINKS fmt::fmt nlohmann_json::nlohmann_json)
set_source_files_properties(io/mat.cpp PROPERTIES COMPILE_DEFINITIONS MATFUSE_MATIO_SONAME="${matio_soname}")

file(GLOB command_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(matfuse ${command_sources})
set_source_files_properties(cli/options.cpp PROPERTIES COMPILE_DEFINITIONS MATFUSE_VERSION="${PROJECT_VERSION}")
set_source_files_properties(cli/mex.cpp PROPERTIES COMPILE_DEFINITIONS MATFUSE_GATEWAY="${CMAKE_CURRENT_BINARY_DIR}/libmatfuse_gateway.so"
                                                   OBJECT_DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/libmatfuse_gateway.so)
target_link_libraries(matfuse PRIVATE matfuse_compiler matfuse_io)
set_target_properties(matfuse PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(MATFUSE_PYTHON)
  add_subdirectory(python)
endif()
