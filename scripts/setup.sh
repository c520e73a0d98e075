# shellcheck shell=bash
# Functions that install what a checkout needs to build and to test. scripts/garage sources this file.
# A tool comes from the first source that has it: the machine, apt, conda-forge (if a client is installed), its vendor.

readonly JAVA_RELEASE=25 NODE_RELEASE=26 SEAWEEDFS_VERSION=4.18
project_directory=$(readlink -f "${BASH_SOURCE[0]%/*}/..")
npm_tools_directory=$project_directory/scripts/tools
if ((EUID == 0)); then
  tools_directory=/opt/garage-tools
else
  tools_directory=${XDG_DATA_HOME:-${HOME:-}/.local/share}/garage-tools
fi
apt_updated=false

print_message() { echo "garage: $*" >&2; }

exit_with_error() {
  print_message "$@"
  exit 1
}

# An ordinary user's PATH has no sbin directory on Debian.
has_command() { PATH=$PATH:/usr/sbin command -v "$1" > /dev/null; }

# sudo may ask for a password only on a terminal.
run_as_root() {
  if ((EUID == 0)); then
    "$@"
  elif ! has_command sudo; then
    return 1
  elif [[ -t 0 && -t 2 ]]; then
    sudo "$@"
  else
    sudo -n "$@"
  fi
}

update_apt_index() {
  has_command apt-get || return 1
  $apt_updated || run_as_root apt-get -qq update >&2 || true
  apt_updated=true
}

has_apt_package() {
  update_apt_index && [[ $(LC_ALL=C apt-cache policy "$1") =~ Candidate:\ [0-9] ]]
}

install_apt_packages() {
  update_apt_index || return 1
  print_message "installing $*"
  run_as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -y --no-install-recommends install "$@" > /dev/null
}

# Takes COMMAND=PACKAGE pairs, and installs the packages whose commands are missing.
install_missing_packages() {
  local pair missing=()
  for pair; do
    has_command "${pair%=*}" || missing+=("${pair#*=}")
  done
  ((${#missing[@]} == 0)) || install_apt_packages "${missing[@]}" \
    || exit_with_error "cannot install packages; run as root: apt-get install ${missing[*]}"
}

# install_conda_package NAME SPEC creates the environment $tools_directory/NAME.
install_conda_package() {
  local client
  client=$(command -v micromamba mamba conda | head -n 1) || true
  [[ -n $client ]] || return 1
  install_missing_packages update-ca-certificates=ca-certificates
  print_message "installing $2 from conda-forge in $tools_directory/$1"
  rm -rf "${tools_directory:?}/$1"
  "$client" create --quiet --yes --prefix "$tools_directory/$1" --override-channels --channel conda-forge "$2" >&2 && return
  print_message "$client could not install $2"
  return 1
}

# select_by_architecture X86_64_VALUE ARM64_VALUE
select_by_architecture() {
  case $(uname -m) in
    x86_64) echo "$1" ;;
    aarch64) echo "$2" ;;
    *) exit_with_error "no download is available for the architecture $(uname -m)" ;;
  esac
}

fetch_url() {
  install_missing_packages curl=curl update-ca-certificates=ca-certificates
  curl --fail --silent --show-error --proto '=https' --connect-timeout 30 --retry 2 "$@"
}

# install_archive DIRECTORY URL CHECKSUM_PROGRAM CHECKSUM [TAR_OPTION...] unpacks a verified .tar.gz as DIRECTORY.
install_archive() (
  local directory=$1 url=$2 checksum_program=$3 checksum=$4 staging_directory
  print_message "installing $url in $directory"
  mkdir -p "${directory%/*}" && staging_directory=$(mktemp -d "$directory.XXXXXX") || return
  trap 'rm -rf "$staging_directory"' EXIT
  fetch_url --location --output "$staging_directory/archive" "$url" || return
  if [[ $("$checksum_program" < "$staging_directory/archive") != "$checksum  -" ]]; then
    exit_with_error "the checksum of $url is not $checksum"
  fi
  mkdir "$staging_directory/content" \
    && tar -xzf "$staging_directory/archive" -C "$staging_directory/content" --no-same-owner "${@:5}" \
    && rm -rf "$directory" \
    && mv "$staging_directory/content" "$directory"
)

download_jdk() {
  local architecture url checksum
  architecture=$(select_by_architecture x64 aarch64) \
    && url=$(fetch_url --output /dev/null --write-out '%{redirect_url}' \
      "https://api.adoptium.net/v3/binary/latest/$JAVA_RELEASE/ga/linux/$architecture/jdk/hotspot/normal/eclipse") \
    && checksum=$(fetch_url --location "$url.sha256.txt") \
    && install_archive "$tools_directory/jdk" "$url" sha256sum "${checksum%% *}" --strip-components 1
}

download_node() {
  local base_url=https://nodejs.org/dist/latest-v$NODE_RELEASE.x architecture checksum_line
  architecture=$(select_by_architecture x64 arm64) \
    && checksum_line=$(fetch_url --location "$base_url/SHASUMS256.txt" | grep -e "-linux-$architecture\.tar\.gz$") \
    && install_archive "$tools_directory/node" "$base_url/${checksum_line##* }" sha256sum "${checksum_line%% *}" --strip-components 1
}

# SeaweedFS publishes only MD5 checksums.
download_seaweedfs() {
  local architecture url checksum
  architecture=$(select_by_architecture amd64 arm64) \
    && url=https://github.com/seaweedfs/seaweedfs/releases/download/$SEAWEEDFS_VERSION/linux_$architecture.tar.gz \
    && checksum=$(fetch_url --location "$url.md5") \
    && install_archive "$tools_directory/seaweedfs/bin" "$url" md5sum "${checksum%% *}"
}

# Debian 12 has no package of JDK 25.
install_jdk() {
  local package=openjdk-$JAVA_RELEASE-jdk-headless
  { has_apt_package "$package" && install_apt_packages "$package"; } \
    || install_conda_package jdk "openjdk=$JAVA_RELEASE" \
    || download_jdk
}

# Sets maven_command to an installed Maven 3.10 or later, or else to the wrapper, which downloads one.
select_maven() {
  if [[ $(mvn --batch-mode --version 2> /dev/null) =~ Apache\ Maven\ (3\.[1-9][0-9]|[4-9]\.) ]]; then
    maven_command=mvn
  else
    install_missing_packages curl=curl unzip=unzip update-ca-certificates=ca-certificates
    maven_command=$project_directory/mvnw
  fi
}

run_maven() {
  select_maven
  (cd "$project_directory" && "$maven_command" --batch-mode --no-transfer-progress "$@")
}

has_node() {
  [[ $(node --version 2> /dev/null) =~ ^v([0-9]+) ]] && ((BASH_REMATCH[1] >= NODE_RELEASE)) && has_command npm
}

install_node() {
  has_node && return
  export PATH=$tools_directory/node/bin:$PATH
  has_node && return
  install_conda_package node "nodejs=$NODE_RELEASE" \
    || { { [[ $(PATH=$PATH:/sbin ldconfig -p) == *libatomic.so.1* ]] || install_apt_packages libatomic1; } && download_node; } \
    || true
  hash -r
  has_node || exit_with_error "cannot install Node.js $NODE_RELEASE. Install it from https://nodejs.org, and put it on PATH."
}

install_npm_tools() {
  install_node
  local installed_lockfile=$npm_tools_directory/node_modules/.installed-lockfile
  cmp -s "$npm_tools_directory/package-lock.json" "$installed_lockfile" && return
  print_message "installing the packages of scripts/tools/package.json"
  (cd "$npm_tools_directory" && npm ci --ignore-scripts --no-audit --no-fund >&2) \
    || exit_with_error "npm ci failed in $npm_tools_directory"
  cp "$npm_tools_directory/package-lock.json" "$installed_lockfile"
}

install_seaweedfs() {
  export PATH=$PATH:$tools_directory/seaweedfs/bin
  has_command weed || install_conda_package seaweedfs "seaweedfs=$SEAWEEDFS_VERSION" || download_seaweedfs \
    || exit_with_error "cannot install SeaweedFS $SEAWEEDFS_VERSION. Put its weed program on PATH."
}

# Ubuntu packages Chromium only as a snap, which cannot start inside bubblewrap, so there it is Playwright's build.
install_chromium() {
  local directory=$tools_directory/chromium
  export PATH=$directory/bin:$PATH
  has_command chromium && [[ $(command -v chromium) != /snap/* ]] && return
  has_apt_package chromium && install_apt_packages chromium && return
  print_message "installing Chromium in $directory"
  PLAYWRIGHT_BROWSERS_PATH=$directory "$npm_tools_directory/node_modules/.bin/playwright-core" \
    install --with-deps --no-shell chromium >&2 || exit_with_error "cannot install Chromium. Put a chromium program on PATH."
  mkdir -p "$directory/bin"
  find "$directory" -type f -name chrome -exec ln -sf {} "$directory/bin/chromium" \;
}

# Installs every program that the tests run, and puts it on PATH.
install_test_tools() {
  install_missing_packages bwrap=bubblewrap perl=perl-base git=git curl=curl jq=jq openssl=openssl socat=socat ps=procps \
    rg=ripgrep script=bsdutils shellcheck=shellcheck update-ca-certificates=ca-certificates
  # Sandboxes run the system's Python, whatever is first on PATH.
  /usr/bin/python3 -c 'import ensurepip, pytest, venv' 2> /dev/null || install_apt_packages python3-venv python3-pytest \
    || exit_with_error "cannot install packages; run as root: apt-get install python3-venv python3-pytest"
  install_npm_tools
  install_seaweedfs
  install_chromium
}

# The tests run Node.js, Maven and Java in sandboxes, which by default find only the programs in /usr/local/bin and /usr/bin.
# Exports the installations that are elsewhere as GARAGE_TEST_TOOLCHAINS.
export_test_toolchains() {
  local maven_home program prefix
  select_maven
  maven_home=$(cd "$project_directory" && "$maven_command" --batch-mode --version | sed -n 's/^Maven home: //p')
  export GARAGE_TEST_TOOLCHAINS=
  for program in "$(command -v node)" "$maven_home/bin/mvn" "$JAVA_HOME/bin/java"; do
    [[ $program -ef $(PATH=/usr/local/bin:/usr/bin command -v "${program##*/}") ]] && continue
    prefix=$(readlink -f "$program")
    prefix=${prefix%/bin/*}
    # conda-forge's JDK loads libraries from its environment.
    [[ ! -d ${prefix%/lib/jvm}/conda-meta ]] || prefix=${prefix%/lib/jvm}
    GARAGE_TEST_TOOLCHAINS+=${GARAGE_TEST_TOOLCHAINS:+:}$prefix
  done
}
