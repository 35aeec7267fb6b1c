#!/bin/sh
# Opens the link that depthgate-kiosk.service was given, in a browser that fills the screen.
set -eu

link=$(grep -Eo -m1 'https?://[][A-Za-z0-9._:-]+/kiosk[A-Za-z0-9._?#=&%-]*' "$CREDENTIALS_DIRECTORY/link") || {
    echo "/etc/depthgate/kiosk.link must hold a link such as http://127.0.0.1:7443/kiosk#token=TOKEN" >&2
    exit 2
}

# Every user can read a command line, so the token travels in a private file.
start=$RUNTIME_DIRECTORY/start.html
printf '<script>location.replace("%s")</script>\n' "$link" >"$start"

exec chromium --kiosk --incognito --ozone-platform=wayland --disable-gpu --no-first-run --noerrdialogs \
    --disable-background-networking --disable-component-update --disable-sync \
    --disable-pinch --overscroll-history-navigation=0 "file://$start"
