# What find_package(matfuse) gives: matfuse::runtime, matfuse::runtime_static, matfuse::compiler, matfuse::taichi and matfuse_compile().
get_filename_component(matfuse_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
find_program(MATFUSE_COMMAND matfuse HINTS "${matfuse_prefix}/bin" NO_CMAKE_FIND_ROOT_PATH)

function(matfuse_import name kind file)
  if(NOT TARGET matfuse::${name} AND EXISTS "${matfuse_prefix}/lib/${file}")
    add_library(matfuse::${name} ${kind} IMPORTED)
    set_target_properties(matfuse::${name} PROPERTIES IMPORTED_LOCATION "${matfuse_prefix}/lib/${file}"
                          INTERFACE_INCLUDE_DIRECTORIES "${matfuse_prefix}/include" INTERFACE_LINK_LIBRARIES "${ARGN}")
  endif()
endfunction()
matfuse_import(runtime SHARED libmatfuse_runtime.so)
matfuse_import(runtime_static STATIC libmatfuse_runtime.a stdc++ m pthread ${CMAKE_DL_LIBS})
matfuse_import(compiler SHARED libmatfuse_compiler.so matfuse::runtime)
matfuse_import(taichi SHARED libtaichi_c_api.so matfuse::runtime)

# matfuse_compile(<target> <name> <what `matfuse build` takes>...)
# Lets the target include "<name>.h", which holds the module and is made again when any of its sources changes.
function(matfuse_compile target name)
  if(NOT MATFUSE_COMMAND)
    message(FATAL_ERROR "matfuse_compile needs the matfuse command: put it on the PATH, or set MATFUSE_COMMAND")
  endif()
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}_matfuse")
  file(MAKE_DIRECTORY "${folder}")
  add_custom_command(
    OUTPUT "${folder}/${name}.h"
    COMMAND "${MATFUSE_COMMAND}" build ${ARGN} --header "${folder}/${name}.h" --depfile "${folder}/${name}.d"
    DEPENDS "${MATFUSE_COMMAND}"
    DEPFILE "${folder}/${name}.d"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    VERBATIM)
  target_sources(${target} PRIVATE "${folder}/${name}.h")
  target_include_directories(${target} PRIVATE "${folder}")
endfunction()
