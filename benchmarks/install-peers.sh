#!/bin/sh
# Installs R and the peers. Needs micromamba, and for limma Debian's package manager.
set -eu
peers="${BESTGUESS_PEERS:-$PWD/.peers}"
[ -x "$peers/bin/Rscript" ] || micromamba create -y -q -p "$peers" -c conda-forge \
    r-base r-ashr r-mixsqp r-metafor r-vgam r-mass r-jsonlite
if ! Rscript -e 'library(limma); library(statmod); library(jsonlite)' 2>/dev/null; then
    [ "$(id -u)" = 0 ] && sudo= || sudo=sudo
    $sudo apt-get update -qq
    $sudo apt-get install -y -qq --no-install-recommends r-bioc-limma r-cran-statmod r-cran-jsonlite
fi
