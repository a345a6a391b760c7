#!/usr/bin/env bash
# Builds the package another way, in a scratch library, and runs the tests on it. On Debian:
#
#   tools/variant.sh sanitize|serial|clang|valgrind|aarch64 [PATTERN]
#
# PATTERN selects test files by name. It defaults to those that face C, which tools/c-tests lists.
# "aarch64" needs the packages gcc-aarch64-linux-gnu,
# libc6-dev-arm64-cross, mmdebstrap and qemu-user, and unpacks Debian's R for Arm into a cache.
set -euo pipefail
cd "$(dirname "$0")/.."

variant=${1:?name a variant}
pattern=${2:-$(<tools/c-tests)}
# On matrices this small, BLAS's threads only spin.
export OPENBLAS_NUM_THREADS=1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/kembed" "$scratch/library"
cp -r DESCRIPTION NAMESPACE R src "$scratch/kembed"

# Arguments are lines of a Makevars file.
build() {
  printf '%s\n' "$@" >"$scratch/Makevars"
  R_MAKEVARS_USER=$scratch/Makevars R CMD INSTALL --preclean --no-test-load -l "$scratch/library" \
    "$scratch/kembed" >"$scratch/build.log" 2>&1 || { cat "$scratch/build.log"; exit 1; }
  export R_LIBS=$scratch/library${R_LIBS:+:$R_LIBS}
}

run_on_arm() {
  local root=${XDG_CACHE_HOME:-$HOME/.cache}/kembed/arm64
  mkdir -p "$root"
  [[ -x $root/usr/lib/R/bin/exec/R ]] ||
    mmdebstrap --quiet --variant=extract --arch=arm64 --skip=check/qemu \
      --include=r-base-core,r-cran-cli,r-cran-mass,r-cran-testthat,r-cran-withr,libblas3,liblapack3 \
      --setup-hook='cp /etc/apt/apt.conf.d/* "$1/etc/apt/apt.conf.d"' bookworm "$root" \
      /etc/apt/sources.list.d/debian.sources
  local home=$root/usr/lib/R libraries=$root/usr/lib/aarch64-linux-gnu
  # shellcheck disable=SC2046
  aarch64-linux-gnu-gcc -O2 -fopenmp -fpic -shared -fvisibility=hidden -I"$root/usr/share/R/include" \
    -I"$(Rscript -e 'cat(R.home("include"))')" $(sed -n 's/^PKG_CPPFLAGS = //p' src/Makevars) src/*.c \
    "$libraries/blas/libblas.so.3" "$libraries/lapack/liblapack.so.3" \
    -o "$scratch/library/kembed/libs/kembed.so"
  # library() refuses a package that says it was built for another platform.
  Rscript -e 'file <- commandArgs(TRUE); meta <- readRDS(file); meta$Built$Platform <- ""' \
    -e 'saveRDS(meta, file)' "$scratch/library/kembed/Meta/package.rds"
  R_HOME=$home R_SHARE_DIR=$root/usr/share/R/share R_LIBS=$scratch/library \
    R_LIBS_SITE=$home/site-library:$home/library qemu-aarch64 -L "$root" \
    -E LD_LIBRARY_PATH="$home/lib:$libraries/blas:$libraries/lapack" "$home/bin/exec/R" --no-echo \
    --no-environ -f tools/run-tests.R --args "$1"
}

case $variant in
sanitize)
  sanitizers='-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all'
  build "CFLAGS = -g -O1 -fno-omit-frame-pointer $sanitizers" "LDFLAGS = $sanitizers"
  # R itself frees little before it exits.
  ASAN_OPTIONS=detect_leaks=0 LD_PRELOAD=$(gcc -print-file-name=libasan.so) \
    Rscript tools/run-tests.R "$pattern"
  ;;
serial)
  build 'SHLIB_OPENMP_CFLAGS ='
  Rscript tools/run-tests.R "$pattern"
  ;;
clang)
  build 'CC = clang' 'CFLAGS = -g -O2 -Wall -Wextra -pedantic -Werror'
  Rscript tools/run-tests.R "$pattern"
  ;;
valgrind)
  build 'CFLAGS = -g -O1'
  OMP_WAIT_POLICY=passive R -d 'valgrind -q --error-exitcode=1' --no-echo \
    -f tools/run-tests.R --args "$pattern"
  ;;
aarch64)
  build
  run_on_arm "$pattern"
  ;;
*)
  echo "Unknown variant: $variant" >&2
  exit 2
  ;;
esac
