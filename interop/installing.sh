# What the suites' `install` scripts share. Each does nothing if its work has been done.

as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

# The package lists may be missing or out of date.
with_package_lists() { ("$@") || { as_root apt-get update -qq && ("$@"); }; }

apt_install() {
  echo "Installing with apt-get: $*" >&2
  with_package_lists as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y "$@"
}

# unpack FOLDER PACKAGE...: unpacks Debian's packages without installing them, so that no system service starts.
unpack() {
  [ -e "$1/unpacked" ] || with_package_lists unpack_afresh "$@"
}

unpack_afresh() {
  local root=$1 missing package
  shift
  rm -rf "$root" && mkdir -p "$root/debs" && cd "$root/debs" || return
  missing=$(apt-get install --simulate --no-install-recommends "$@" | awk '/^Inst / { print $2 }')
  # shellcheck disable=SC2046,SC2086
  apt-get download --quiet $(printf '%s\n' "$@" $missing | sort -u) || return
  for package in *.deb; do dpkg-deb --extract "$package" "$root" || return; done
  touch "$root/unpacked"
}

# make_venv SUITE: makes .cache/interop-SUITE from the suite's requirements.txt.
make_venv() {
  local wanted=interop/$1/requirements.txt venv=.cache/interop-$1
  if cmp -s "$wanted" "$venv/requirements.txt"; then return; fi
  python3 -m venv --clear "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check --requirement "$wanted"
  cp "$wanted" "$venv/requirements.txt"
}
