#!/bin/sh
# Runs the executable for this platform. `exec` puts it in this process's place, so that it gets the caller's
# descriptors and signals, and the caller gets its exit status.

# npm puts a link to this file on PATH. Older versions of macOS have no `readlink -f`.
launcher=$0
while [ -L "$launcher" ]; do
  link=$(readlink "$launcher")
  case $link in
    /*) launcher=$link ;;
    *) launcher=$(dirname "$launcher")/$link ;;
  esac
done

system=$(uname -sm)
case $system in
  "Linux x86_64") platform=linux-x86_64 ;;
  "Linux aarch64") platform=linux-aarch64 ;;
  "Darwin x86_64") platform=macos-x86_64 ;;
  "Darwin arm64") platform=macos-aarch64 ;;
  *) platform=other ;;
esac

executable=$(dirname "$launcher")/$platform/browse
if [ ! -f "$executable" ]; then
  echo "browse: this npm package has no executable for $system. Build browse from its source with cargo." >&2
  exit 1
fi
exec "$executable" "$@"
