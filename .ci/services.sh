# Sourced by .ci/run, in bash, from the repository's root and with .venv made.
# Starts a private PostgreSQL and Redis on loopback, tells the tests where they are, and stops them on exit.
# It takes the shell's EXIT trap; a caller that needs its own must call stop_services from there.

postgres_programs() {
    local initdb
    initdb=$(command -v initdb || find /usr/lib/postgresql -name initdb 2>/dev/null | sort -V | tail -n 1)
    if [ -n "$initdb" ]; then dirname "$(realpath "$initdb")"; fi
}

install_services() {
    local missing=()
    [ -n "$(postgres_programs)" ] || missing+=(postgresql)
    command -v redis-server >/dev/null || missing+=(redis-server)
    [ ${#missing[@]} -gt 0 ] || return 0
    if [ "$(id -u)" -ne 0 ]; then
        echo "Install ${missing[*]} first; only root can have this script do it." >&2
        return 1
    fi
    apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${missing[@]}" >/dev/null
}

run_postgres() {
    local command=("$(postgres_programs)/$1" -D "$services/postgres" "${@:2}")
    # PostgreSQL refuses to run as root.
    if [ "$(id -u)" -eq 0 ]; then command=(runuser -u postgres -- "${command[@]}"); fi
    (cd / && "${command[@]}" >/dev/null)
}

free_port() {
    .venv/bin/python -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}

start_postgres() {
    local port
    port=$(free_port)
    if [ "$(id -u)" -eq 0 ]; then chown postgres "$services"; fi
    run_postgres initdb --username=turnrail --auth=trust --encoding=UTF8 --no-sync || return
    run_postgres pg_ctl start --log "$services/postgres/log" -o "-h 127.0.0.1 -p $port -k ''" || return
    export TURNRAIL_TEST_POSTGRES="postgresql://turnrail@127.0.0.1:$port"
}

start_redis() {
    local port
    port=$(free_port)
    redis-server --bind 127.0.0.1 --port "$port" --dir "$services" --save '' >/dev/null &
    redis_pid=$!
    for _ in $(seq 100); do
        if redis-cli -h 127.0.0.1 -p "$port" ping >/dev/null 2>&1; then
            export TURNRAIL_TEST_REDIS="redis://127.0.0.1:$port"
            return 0
        fi
        sleep 0.1
    done
    echo "Redis did not start." >&2
    return 1
}

# Aegra needs Python 3.12, so it gets an environment of its own. Without one, its tests skip and say so.
install_aegra() {
    local python uv
    uv=$(PATH=".venv/bin:$PATH" command -v uv) || return 0
    for python in python3.12 "${PYENV_ROOT:-$HOME/.pyenv}"/versions/3.12*/bin/python; do
        if "$python" -c '' 2>/dev/null; then
            "$uv" venv -q --allow-existing -p "$python" .venv-aegra || return
            "$uv" pip install -q -p .venv-aegra -r examples/production/requirements.txt -e '.[postgres]'
            return
        fi
    done
}

stop_services() {
    if [ -n "${redis_pid:-}" ]; then kill "$redis_pid" && wait "$redis_pid" || true; fi
    if [ -f "$services/postgres/postmaster.pid" ]; then run_postgres pg_ctl stop --mode immediate || true; fi
    rm -rf "$services"
}

services=$(mktemp -d)
trap stop_services EXIT
install_services && start_postgres && start_redis && install_aegra || return
