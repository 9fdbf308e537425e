cmake_minimum_required(VERSION 3.25)
project(redorep VERSION 0.2.0 LANGUAGES CXX)

option(REDOREP_WERROR "Treat compiler warnings as errors" OFF)
option(REDOREP_TESTS "Build the tests and benchmarks" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${REDOREP_WERROR})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers -fstack-protector-strong)
# GCC 12 sees overlaps and overflows in std::string and std::vector where there are none (its bug 105329).
add_compile_options("$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict;-Wno-stringop-overflow>")

find_package(Threads REQUIRED)
find_package(Boost 1.81 REQUIRED COMPONENTS json program_options)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc i18n)
find_package(ZLIB REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(PostgreSQL REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(lz4 REQUIRED IMPORTED_TARGET liblz4)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(mariadb REQUIRED IMPORTED_TARGET libmariadb)
pkg_check_modules(odbc REQUIRED IMPORTED_TARGET odbc)
pkg_check_modules(rdkafka REQUIRED IMPORTED_TARGET rdkafka)
pkg_check_modules(systemd REQUIRED IMPORTED_TARGET libsystemd)
pkg_check_modules(edit REQUIRED IMPORTED_TARGET libedit)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-pull)

# Parsing these takes a third of the build. A target with the same flags reuses what `name` has compiled.
function(redorep_precompile name)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  file(CONFIGURE OUTPUT ${source} CONTENT "")
  add_library(${name} OBJECT ${source})
  target_link_libraries(${name} PRIVATE fmt::fmt)
  target_precompile_headers(${name} PRIVATE <algorithm> <array> <chrono> <condition_variable> <deque> <filesystem>
                            <functional> <map> <memory> <mutex> <optional> <random> <set> <span> <stop_token> <string>
                            <thread> <unordered_map> <vector> <fmt/format.h> ${ARGN})
endfunction()
redorep_precompile(product_headers)
set(REDOREP_HEADERS product_headers)

# One static library for each folder of the layout, made of every source file below it.
# The arguments after the folder are what it may use.
function(redorep_library name folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(redorep_${name} STATIC ${sources})
  add_library(redorep::${name} ALIAS redorep_${name})
  target_include_directories(redorep_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(redorep_${name} ${ARGN})
  target_precompile_headers(redorep_${name} REUSE_FROM ${REDOREP_HEADERS})
endfunction()

redorep_library(base common/base PUBLIC fmt::fmt Threads::Threads PRIVATE spdlog::spdlog PkgConfig::xxhash)
redorep_library(oracle common/oracle PUBLIC redorep::base PRIVATE ICU::uc ICU::i18n)
redorep_library(schema common/schema PUBLIC redorep::oracle)
redorep_library(redo common/redo PUBLIC redorep::oracle redorep::odbc)
redorep_library(net common/net PUBLIC redorep::base PRIVATE Boost::headers OpenSSL::SSL)
redorep_library(odbc common/odbc PUBLIC redorep::base PRIVATE PkgConfig::odbc)
redorep_library(synth common/synth PUBLIC redorep::base PRIVATE Boost::json ICU::uc ZLIB::ZLIB)
redorep_library(plog plog PUBLIC redorep::schema redorep::net PRIVATE Boost::json PkgConfig::lz4 ZLIB::ZLIB)
redorep_library(config config PUBLIC redorep::schema PRIVATE yaml-cpp)
redorep_library(fetcher roles/fetcher PUBLIC redorep::plog redorep::redo)
redorep_library(mine roles/mine PUBLIC redorep::plog redorep::config redorep::redo redorep::odbc
                PRIVATE Boost::json ZLIB::ZLIB)
redorep_library(apply roles/apply PUBLIC redorep::plog redorep::config redorep::odbc
                PRIVATE Boost::json SQLite::SQLite3 PostgreSQL::PostgreSQL PkgConfig::rdkafka OpenSSL::Crypto PkgConfig::mariadb)
redorep_library(daemon daemon PUBLIC redorep::fetcher redorep::mine redorep::apply redorep::synth
                PRIVATE PkgConfig::systemd PkgConfig::prometheus PkgConfig::edit
                        Boost::json Boost::program_options SQLite::SQLite3)
target_compile_definitions(redorep_daemon PRIVATE REDOREP_VERSION="${PROJECT_VERSION}")

add_executable(redorep daemon/main.cpp)
target_link_libraries(redorep PRIVATE redorep::daemon)
include(systemd/packaging/packages.cmake)

if(REDOREP_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
