# shellcheck shell=bash
# Installs the Debian packages that a script needs. Source it after common.sh.

readonly SERVER_PACKAGE=postgresql-$SERVER_MAJOR
readonly HEADERS_PACKAGE=postgresql-server-dev-$SERVER_MAJOR
readonly BUILD_PACKAGES=(g++ make libeigen3-dev libboost-math-dev robin-map-dev libxxhash-dev
  nlohmann-json3-dev libflatbuffers-dev flatbuffers-compiler)
# shellcheck disable=SC2034 # For the scripts that source this file.
readonly WORKBENCH_PACKAGES=(python3-aiohttp python3-psycopg2 python3-numpy node-react
  node-react-dom libjs-chart.js libjs-codemirror fonts-inter-variable)
# shellcheck disable=SC2034
readonly BROWSER_PACKAGES=(chromium chromium-driver python3-selenium)
# Early minor releases lack this function, without which estimates could leak hidden rows.
readonly NEWEST_SYMBOL=all_rows_selectable
# By default apt would upgrade an installed server along with the headers from the same source.
readonly APT_INSTALL=(apt-get install --no-install-recommends
  -o APT::Get::Upgrade-By-Source-Package=false)
# Debian's Python modules are invisible to any other python3 on the PATH.
# shellcheck disable=SC2034 # For the scripts that source this file.
readonly PYTHON=/usr/bin/python3

# Both print a number such as 150018.
headers_release() { sed -n 's/^#define PG_VERSION_NUM //p' "$1/pg_config.h"; }
server_release() {
  [[ $("$1/postgres" --version) =~ ([0-9]+)(\.([0-9]+))? ]]
  echo $((BASH_REMATCH[1] * 10000 + BASH_REMATCH[3]))
}

# Prints the packages that would give PG_CONFIG a recent server and its headers. A library built
# with the headers of a later minor release can fail to load.
missing_server_packages() {
  local bindir=/nonexistent headers=/nonexistent
  if have "$PG_CONFIG"; then
    bindir=$("$PG_CONFIG" --bindir)
    headers=$("$PG_CONFIG" --includedir-server)
  fi
  if ! grep -qs "$NEWEST_SYMBOL" "$bindir/postgres"; then
    printf '%s\n' "$SERVER_PACKAGE" "$HEADERS_PACKAGE"
  elif ! grep -qs "$NEWEST_SYMBOL" "$headers/utils/selfuncs.h"; then
    echo "$HEADERS_PACKAGE"
  elif (($(headers_release "$headers") > $(server_release "$bindir"))); then
    echo "$SERVER_PACKAGE"
  fi
}

# Takes a list of packages. If it has the headers without the server, prints it with the headers of
# the installed server's own release, or with the server too where apt no longer has those.
match_headers_to_server() {
  local package release
  for package; do
    if [[ $package == "$HEADERS_PACKAGE" && " $* " != *" $SERVER_PACKAGE "* ]]; then
      release=$(dpkg-query -W -f '${Version}' "$SERVER_PACKAGE")
      if [[ $(apt-cache madison "$package") == *" $release |"*Packages* ]]; then
        package+="=$release"
      else
        echo "$SERVER_PACKAGE"
      fi
    fi
    echo "$package"
  done
}

missing_packages() {
  local package
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      echo "$package"
  done
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

can_become_root() {
  ((EUID == 0)) && return
  have sudo || return
  sudo -n true 2>/dev/null ||
    { [[ -t 0 ]] && sudo -v -p "Password for %p, to install the missing packages ($*): "; }
}

ask_to_install() {
  local reason=$1
  shift
  say "${0##*/}: $reason. Run this as root, then try again:"
  say "  apt-get update && apt-get install --no-install-recommends $*"
  exit 1
}

would_upgrade_running_server() {
  have pg_lsclusters &&
    grep -q "^$SERVER_MAJOR .* online" <<<"$(pg_lsclusters --no-header)" &&
    grep -q "^Inst $SERVER_PACKAGE " <<<"$("${APT_INSTALL[@]}" --simulate "$@")"
}

# Debian's packages create a cluster and start or stop the existing ones. They find the commands
# for that on dpkg's PATH, so for this one run those commands do nothing.
install_leaving_clusters_alone() (
  shims=$(mktemp -d)
  trap 'rm -rf -- "$shims"' EXIT
  for name in pg_createcluster invoke-rc.d deb-systemd-invoke; do
    ln -s /bin/true "$shims/$name"
  done
  quietly as_root env DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 \
    "${APT_INSTALL[@]}" --yes --no-remove -o DPkg::Lock::Timeout=300 \
    -o DPkg::Path="$shims:/usr/sbin:/usr/bin:/sbin:/bin" "$@" </dev/null || return
  # The tests start their own PgBouncer. Debian's would listen from the next boot on.
  [[ " $* " != *" pgbouncer "* ]] || quietly as_root update-rc.d pgbouncer disable
)

install_packages() {
  if ! can_become_root "$@"; then
    ask_to_install "packages are missing, and installing them needs root" "$@"
  fi
  # One unreachable source fails the update, yet the others may have all that we need.
  quietly as_root apt-get update || true
  # shellcheck disable=SC2046 # A package is one word.
  set -- $(match_headers_to_server "$@")
  if would_upgrade_running_server "$@"; then
    ask_to_install "this would upgrade a PostgreSQL $SERVER_MAJOR that is running" "$@"
  fi
  say "Installing Debian packages: $*"
  install_leaving_clusters_alone "$@" || ask_to_install "apt-get failed" "$@"
}

# Makes sure of PostgreSQL, what the build needs, and the packages given.
require_packages() {
  local missing
  mapfile -t missing < <(missing_server_packages)
  if ((${#missing[@]} > 0)) && [[ $PG_CONFIG != "$DEBIAN_PG_CONFIG" ]]; then
    die "PG_CONFIG=$PG_CONFIG does not lead to a recent minor release of PostgreSQL with its" \
      "server and headers. Unset it to use Debian's PostgreSQL $SERVER_MAJOR."
  fi
  if ! have apt-get; then
    say "This is not Debian, so nothing is checked or installed. Needed, by Debian's names:"
    say "  $SERVER_PACKAGE $HEADERS_PACKAGE ${BUILD_PACKAGES[*]} $*"
    ((${#missing[@]} == 0)) || die "set PG_CONFIG to the pg_config of your PostgreSQL"
    return
  fi
  mapfile -t -O "${#missing[@]}" missing < <(missing_packages "${BUILD_PACKAGES[@]}" "$@")
  ((${#missing[@]} > 0)) || return 0
  install_packages "${missing[@]}"
  [[ -z $(missing_server_packages) ]] ||
    die "apt's PostgreSQL $SERVER_MAJOR is too old; enable Debian's updates and run this again"
}

build_extension() {
  project_make --question ufl_qa.so >/dev/null 2>&1 || say "Building ufl_qa"
  quietly project_make || die "the extension did not build"
}
