#!/usr/bin/env bash
# Installs what is missing on Debian 12, builds redorep in build/, and runs the demo or the tests, or makes
# the packages in build/packages/.
set -euo pipefail
cd "$(dirname "$0")"

packages=(g++ cmake ninja-build pkg-config libboost1.81-dev libboost-json1.81-dev
  libboost-program-options1.81-dev libfmt-dev libspdlog-dev libyaml-cpp-dev libssl-dev libicu-dev liblz4-dev zlib1g-dev
  librdkafka-dev libxxhash-dev libsqlite3-dev libpq-dev libmariadb-dev unixodbc-dev libedit-dev libsystemd-dev prometheus-cpp-dev)
package_tools=(dpkg-dev file rpm)
test_packages=("${package_tools[@]}" systemd groff-base catch2 kcat iproute2 postgresql odbc-postgresql mariadb-server
  g++-s390x-linux-gnu qemu-user)
check_packages=(git clang-19 clang-format-19 clang-tidy-22 libclang-rt-19-dev shellcheck)

install() {
  local missing=() package as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Debian has no MySQL. Without it, the tests that would run on it too report themselves skipped.
install_mysql() {
  [[ -x build/mysql/bin/mysqld ]] || micromamba create -y -q -p "$PWD/build/mysql" -c conda-forge mysql-server=9.6
}

build() {
  cmake -S . -B build -G Ninja --log-level=WARNING "$@"
  cmake --build build --parallel "$(nproc)"
}

mode=${1-}
shift || true
case $mode in
  demo)
    install "${packages[@]}"
    build -DREDOREP_TESTS=OFF "$@"
    build/redorep demo
    ;;
  test)
    install "${packages[@]}" "${test_packages[@]}"
    if command -v micromamba >/dev/null; then install_mysql; fi
    build -DREDOREP_TESTS=ON "$@"
    ctest --test-dir build --parallel "$(nproc)" --output-on-failure
    ;;
  package)
    install "${packages[@]}" "${package_tools[@]}"
    build -DREDOREP_TESTS=OFF "$@"
    cpack --config build/CPackConfig.cmake
    ;;
  tools)
    install "${packages[@]}" "${test_packages[@]}" "${check_packages[@]}"
    install_mysql
    ;;
  *)
    echo "usage: $0 demo|test|package [CMAKE_OPTION]..., or $0 tools to install all that .ci/run needs" >&2
    exit 2
    ;;
esac
