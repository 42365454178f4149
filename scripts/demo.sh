#!/usr/bin/env bash
# demo.sh BUILD records a game, looks at it, replays it and catches a bug. It needs no terminal.
set -euo pipefail
build=$(realpath "$1")
PATH=$build:$build/samples:$PATH
rm -rf "$build/demo"
mkdir "$build/demo"
cd "$build/demo"

say() {
    printf '\n== %s\n' "$1"
}

# show STATUS COMMAND runs the command, and ends the demo unless it exits with that status.
show() {
    local status=0
    echo "\$ $2"
    eval "$2" </dev/null 2>&1 || status=$?
    if ((status != $1)); then
        echo "demo: expected exit status $1, not $status" >&2
        exit 1
    fi
}

say 'A bot plays breakout, differently every time, and evr records it.'
show 0 'evr record -o game.evr -- breakout --headless --bot --frames 3000'

say 'The recording is a SQLite file.'
show 0 'sqlite3 -column -header game.evr "SELECT type, kind, count(*) AS n FROM events GROUP BY 1, 2 ORDER BY n DESC LIMIT 6"'

say 'This is the flow of the frame in which the first brick broke.'
frame=$(sqlite3 game.evr "SELECT min(frame) FROM events WHERE type = 'Scored'")
show 0 "evr dump game.evr frame=$frame --brief"

say 'The game runs again with no bot. evr supplies the inputs, and compares all the rest.'
show 0 'evr replay game.evr -- breakout --headless'

say 'Now the game has a bug in its scoring. The same recording catches it.'
show 1 'evr replay game.evr -- breakout --headless --bug score'

say 'Next, browse that recording, or record a game of your own:'
echo "  $1/evr view $1/demo/game.evr"
echo "  $1/evr record -o mine.evr -- $1/samples/breakout"
