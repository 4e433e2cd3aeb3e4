# What `.ci/targets` and `.ci/dist` share. They source it from the repository's root. It puts the
# oldest Rust that the crates allow on the path, with the standard libraries of the other targets, and
# installs what links and runs programs for Arm. It needs micromamba and an x86-64 Debian.
# shellcheck shell=sh
.ci/require cc:gcc c++:g++ aarch64-linux-gnu-g++:g++-aarch64-linux-gnu qemu-aarch64:qemu-user
step() { printf '[%s] %s\n' "$(date +%T)" "$1"; }

oldest=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml).0
mkdir -p "${CARGO_TARGET_DIR:=target}"
# A build folder of its own, or the two compilers would undo each other's work.
CARGO_TARGET_DIR=$(cd "$CARGO_TARGET_DIR" && pwd)/rust-$oldest
toolchain=$CARGO_TARGET_DIR/toolchain
[ -x "$toolchain/bin/cargo" ] ||
    micromamba create --quiet --yes --prefix "$toolchain" --override-channels -c conda-forge \
        "rust=$oldest" "rust-std-aarch64-unknown-linux-gnu=$oldest" "rust-std-wasm32-unknown-unknown=$oldest"

export PATH="$toolchain/bin:$PATH" CARGO_TARGET_DIR CARGO_INCREMENTAL=0 CARGO_PROFILE_DEV_DEBUG=false
export QEMU_LD_PREFIX=/usr/aarch64-linux-gnu
rustc --version | grep -F " $oldest "
