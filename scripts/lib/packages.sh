# shellcheck shell=bash
# The Debian 12 packages that the project needs, and their installation.

# packages_for PURPOSE
packages_for() {
  case $1 in
    build)
      echo g++ ca-certificates ccache cmake ninja-build pkgconf tzdata
      # Debian 12's unversioned Boost packages are 1.74, which has no Boost.JSON.
      echo libboost1.81-dev libboost-filesystem1.81-dev libboost-json1.81-dev
      echo libarchive-dev libcli11-dev libcurl4-openssl-dev libfmt-dev libhowardhinnant-date-dev
      echo libpugixml-dev libre2-dev libsimdjson-dev libspdlog-dev libsqlite3-dev libssl-dev
      echo librnp-dev libsimde-dev
      echo libicu-dev libpq-dev libssh-dev libxml2-dev libxxhash-dev libyaml-cpp-dev zlib1g-dev
      echo unixodbc-dev
      # CMake looks for these even when only the binary is built.
      echo libgmock-dev libgtest-dev
      ;;
    demo) echo python3 sqlite3 ;;
    test)
      echo curl gnucobol gnupg iproute2 openssl procps python3 python3-lxml sqlite3 time zip
      echo libreoffice-calc libxml2-utils python3-openpyxl
      ;;
    redmine) echo redmine redmine-sqlite ruby-webrick ;;
    servers) echo openssh-client openssh-server postgresql python3-paramiko ;;
    odbc) echo libsqliteodbc mariadb-server odbc-mariadb odbc-postgresql postgresql python3-pyodbc ;;
    browser) echo chromium chromium-driver fonts-dejavu-core prometheus python3-selenium ;;
    package) echo dpkg-dev file git ;;
    deploy) echo debootstrap systemd ;;
    fuzz) echo clang libclang-rt-dev ;;
    lint) echo clang-format clang-tidy eslint flake8 mypy node-typescript shellcheck ;;
    bench) echo gnupg libxml2-utils python3 python3-lxml python3-openpyxl sqlite3 time ;;
    *) echo "no packages are listed for '$1'" >&2 && return 2 ;;
  esac
}

# install_packages PURPOSE...: installs those of their packages that are missing.
install_packages() {
  local purpose package packages missing=() as_root=()
  for purpose; do
    packages=$(packages_for "$purpose")
    for package in $packages; do
      if [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) != installed* ]]; then
        missing+=("$package")
      fi
    done
  done
  ((${#missing[@]} > 0)) || return 0

  if ! command -v apt-get >/dev/null; then
    echo "There is no apt-get here. The equivalents of these are needed: ${missing[*]}" >&2
    return 0
  fi
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "Packages are missing. As root, run: apt-get install ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2
  # --no-remove: Boost 1.81 conflicts with 1.74, and giving that up is for the user to decide.
  if ! "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends --no-remove "${missing[@]}" >&2; then
    echo "To see what stands in the way, run as root: apt-get install ${missing[*]}" >&2
    return 1
  fi
}
