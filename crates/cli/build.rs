//! Links a release binary so that it starts quickly and stays small in memory.
//!
//! The kernel maps code 64 KiB at a time, so functions that run in every start are laid side by side
//! (`packaging/order` finds them), and a fixed address saves relocating thousands of pointers.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=hot.ld");
    let variable = |name| env::var(name).unwrap_or_default();
    // Not every linker reads scripts, and whoever chose one, or chose how to link, knows better.
    let is_customised = env::var_os("RUSTC_LINKER").is_some()
        || ["link", "relocation", "crt-static"].iter().any(|flag| variable("CARGO_ENCODED_RUSTFLAGS").contains(flag));
    if variable("PROFILE") == "release" && variable("TARGET").ends_with("-linux-gnu") && !is_customised {
        println!("cargo::rustc-link-arg-bins=-no-pie");
        println!("cargo::rustc-link-arg-bins=-T{}/hot.ld", variable("CARGO_MANIFEST_DIR"));
    }
}
