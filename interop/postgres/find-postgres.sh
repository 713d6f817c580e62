# Sets POSTGRES_BIN, if there is a PostgreSQL, for tests that start one of their own. Debian keeps its programs off the PATH.
initdb=$(command -v initdb || compgen -G '/usr/lib/postgresql/*/bin/initdb' | tail -n 1 || true)
export POSTGRES_BIN=${initdb:+$(dirname "$(realpath "$initdb")")}
