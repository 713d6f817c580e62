# Sets POSTGRES_BIN for tests that start a PostgreSQL of their own. Debian keeps its programs off the PATH.
find_initdb() {
  command -v initdb || compgen -G '/usr/lib/postgresql/*/bin/initdb' | tail -n 1
}
if [[ -z $(find_initdb) ]]; then
  echo "Installing PostgreSQL with apt-get. Without it, install PostgreSQL yourself and put initdb on the PATH." >&2
  apt-get update -qq
  apt-get install -qq -y postgresql
fi
POSTGRES_BIN=$(dirname "$(realpath "$(find_initdb)")")
export POSTGRES_BIN
