# Sourced by the other scripts: installs what is missing with the system's package manager, and says so on stderr.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin

say() { echo "$(basename "$0"): $*" >&2; }

have() {
  local name
  for name; do command -v "$name" >/dev/null && return; done
  return 1
}

as_root() {
  if [ "$(id -u)" = 0 ]; then
    "$@"
  elif have sudo; then
    say "this needs root, so it uses sudo, which may ask for your password: sudo $*"
    sudo "$@"
  else
    say "this needs root, and there is no sudo here; run it as root and then run this again: $*"
    exit 1
  fi
}

# install_packages WHAT APT DNF PACMAN BREW: each list of packages is one word. Stdin and stdout are the caller's.
install_packages() {
  say "$1 was not found; installing it"
  # shellcheck disable=SC2086
  if have apt-get; then
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $2
  elif have dnf; then
    as_root dnf install -y $3
  elif have pacman; then
    as_root pacman -S --needed --noconfirm $4
  elif have brew; then
    brew install $5
  else
    say "there is no apt-get, dnf, pacman or brew here; install $1 and run this again"
    exit 1
  fi </dev/null >&2
}

# On Ubuntu, apt's Chromium is a snap, which has a /tmp of its own and cannot use browse's folders.
is_ubuntu() { grep -Eqs '^ID(_LIKE)?=.*ubuntu' /etc/os-release; }

is_snap() {
  case $1 in */snap/bin/*) return ;; esac
  head -c 16384 "$1" | grep -aq /snap/bin/
}

have_full_browser() {
  local name path
  for name in chromium chromium-browser google-chrome google-chrome-stable microsoft-edge microsoft-edge-stable brave-browser; do
    path=$(command -v "$name") && ! is_snap "$path" && return
  done
  for name in "Google Chrome" Chromium "Microsoft Edge" "Brave Browser"; do [ -d "/Applications/$name.app" ] && return; done
  return 1
}

have_browser() {
  local data=${BROWSE_HOME:-${XDG_DATA_HOME:-$HOME/.local/share}/browse}
  [ -n "${BROWSE_BROWSER_PATH:-}" ] || have chromium-headless-shell chrome-headless-shell || have_full_browser ||
    compgen -G "$data/browsers/*/chrome-headless-shell" >/dev/null
}

need_full_browser() {
  have_full_browser && return
  if is_ubuntu; then
    say "the tests need a full browser that is not a snap; install Google Chrome's .deb from https://www.google.com/chrome and run this again"
    exit 1
  fi
  install_packages "a browser with a window" chromium chromium chromium "--cask google-chrome"
}

# On Ubuntu this needs the executable to have been built.
need_browser() {
  have_browser && return
  if is_ubuntu; then
    download_shell </dev/null >&2
    return
  fi
  # Debian has the headless shell, which starts fastest. Its derivatives may not.
  local debian="chromium-headless-shell chromium-sandbox"
  grep -qs '^ID=debian' /etc/os-release || debian=chromium
  install_packages "a browser" "$debian fonts-liberation" chromium chromium "--cask google-chrome"
}

# Installs the libraries that Chrome for Testing's headless shell needs, and then the shell.
download_shell() {
  say "a browser was not found, and Ubuntu's Chromium is a snap; downloading the headless shell"
  local needs="fonts-liberation, libasound2t64 | libasound2, libatk-bridge2.0-0, libdbus-1-3, libexpat1, libgbm1, libnss3"
  needs="$needs, libxcomposite1, libxdamage1, libxfixes3, libxkbcommon0, libxrandr2"
  # A simulation needs no root, and a desktop has all of these already.
  local plan
  if ! plan=$(apt-get satisfy --simulate --no-install-recommends "$needs" 2>&1) || [[ $plan == *$'\n'Inst\ * ]]; then
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get satisfy -y -qq --no-install-recommends "$needs"
  fi
  "$executable" install
}

# The tests start a cluster of their own. Debian keeps the server's programs off the PATH.
need_postgres() {
  have initdb || compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null && return
  install_packages PostgreSQL postgresql "postgresql-server postgresql-contrib" postgresql postgresql
  have initdb || ! have brew || PATH=$PATH:$(brew --prefix postgresql)/bin
}

need_rust() {
  have cc || install_packages "a C compiler" "gcc libc6-dev" gcc gcc gcc
  have cargo && return
  say "Rust was not found; install it from https://rustup.rs and run this again"
  exit 1
}

# Shows cargo's progress if there is likely to be any. Otherwise a call prints nothing but its own output.
build_release() {
  local quiet=--quiet
  if [ ! -x "$executable" ]; then
    say "building; the first time takes a few minutes"
    quiet=
  elif [ -n "$(cd "$root" && find src js/dist Cargo.toml Cargo.lock -type f -newer "$executable")" ]; then
    quiet=
  fi
  cargo build --release --locked $quiet --manifest-path "$root/Cargo.toml" </dev/null >&2
}

executable=${CARGO_TARGET_DIR:-$root/target}/release/browse
[[ $executable == /* ]] || executable=$PWD/$executable
