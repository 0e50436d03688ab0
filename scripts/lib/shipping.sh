# shellcheck shell=bash
# Builds the committed source in each way that users get it, removes what it was built from, and
# runs the regression tests on what was installed. Source it after steps.sh.

# shellcheck disable=SC2034 # For the script that sources this file.
readonly SHIPPING_PACKAGES=(git unzip debhelper build-essential)

# Each of these two works in the folder `source`, and installs into `root`.
install_from_clone() {
  git clone --quiet "file://$ROOT" source &&
    make -C source -j"$(nproc)" install PG_CONFIG="$DEBIAN_PG_CONFIG" DESTDIR="$PWD/root"
}

install_from_package() {
  local package
  project_make dist && unzip -q "$ROOT"/build/ufl_qa-*.zip && mv ufl_qa-* source || return
  (cd source && dpkg-buildpackage --build=binary --no-sign) || return
  for package in *.deb; do dpkg-deb --extract "$package" root || return; done
}

test_installation() (
  work=$(mktemp -d)
  trap 'rm -rf -- "$work"' EXIT
  export PG_CONFIG=$DEBIAN_PG_CONFIG
  (cd -- "$work" && quietly "$1") || return
  rm -rf -- "$work/source"
  scripts/with-server --from "$work/root" make --silent installcheck
)

run_shipping() {
  step clone test_installation install_from_clone
  step package test_installation install_from_package
}
