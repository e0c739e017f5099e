fn main() {
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,liblanewise.so");
    // Its threads are never joined, so its code must outlast any `dlclose`.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
}
