# Builds Jolt as fast as it goes on this processor, into a library for peer_jolt.py. JOLT_SOURCE is Jolt's folder.
cmake_minimum_required(VERSION 3.20)
project(jolt_peer CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
add_compile_options(-march=native)

foreach(option
        PROFILER_IN_DEBUG_AND_RELEASE DEBUG_RENDERER_IN_DEBUG_AND_RELEASE FLOATING_POINT_EXCEPTIONS_ENABLED
        GENERATE_DEBUG_SYMBOLS ENABLE_ALL_WARNINGS ENABLE_INSTALL ENABLE_OBJECT_STREAM
        JPH_USE_DX12 JPH_USE_VK JPH_USE_MTL JPH_USE_CPU_COMPUTE)
    set(${option} OFF CACHE BOOL "")
endforeach()
set(CPP_RTTI_ENABLED ON CACHE BOOL "")
add_subdirectory(${JOLT_SOURCE}/Build jolt)
# One unit for many files builds several times as fast.
set_target_properties(Jolt PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 32)

add_library(peer MODULE peer.cpp)
set_target_properties(peer PROPERTIES PREFIX "" SUFFIX ".so")
target_include_directories(peer SYSTEM PRIVATE ${JOLT_SOURCE})
target_link_libraries(peer PRIVATE Jolt)
