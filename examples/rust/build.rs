//! Compiles the model into a shared library, and links the program against it.

use std::{env, process::Command};

const GRAPH: &str = "../digits/digits.pb";
const CONFIG: &str = "../digits/digits.config.pbtxt";

fn main() {
    let out = env::var("OUT_DIR").unwrap();
    let status = Command::new("kiln")
        .arg("compile")
        .arg(format!("--graph={GRAPH}"))
        .arg(format!("--config={CONFIG}"))
        .arg(format!("--target_triple={}", env::var("TARGET").unwrap()))
        .arg("--entry_point=digits")
        .arg(format!("--out_shared_library={out}/libdigits_model.so"))
        .status()
        .expect("kiln must be on the path");
    assert!(status.success(), "kiln could not compile {GRAPH}");

    println!("cargo:rerun-if-changed={GRAPH}");
    println!("cargo:rerun-if-changed={CONFIG}");
    println!("cargo:rustc-link-search=native={out}");
    println!("cargo:rustc-link-lib=dylib=digits_model");
    // `cargo run` finds the library by itself. Elsewhere, put it beside the program.
    println!("cargo:rustc-link-arg=-Wl,-rpath,$ORIGIN");
}
