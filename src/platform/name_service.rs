//! How host and user names are looked up in the static Linux executable that `scripts/package` builds.

/// Limits lookups to the sources that are part of glibc itself: the files in `/etc`, and DNS.
///
/// A static glibc would load any other module that `/etc/nsswitch.conf` names, such as `resolve` or `mdns4_minimal`.
/// That can crash, because the system's modules were built for another version of glibc.
#[cfg(all(target_os = "linux", target_env = "gnu", target_feature = "crt-static"))]
pub fn use_built_in_sources() {
    use std::ffi::{c_char, c_int};

    unsafe extern "C" {
        fn __nss_configure_lookup(database: *const c_char, sources: *const c_char) -> c_int;
    }
    for (database, sources) in [(c"hosts", c"files dns"), (c"passwd", c"files")] {
        // SAFETY: both are C strings that last for the whole run, and no other thread has started yet.
        unsafe { __nss_configure_lookup(database.as_ptr(), sources.as_ptr()) };
    }
}

/// Does nothing, because this executable uses the system's own C library.
#[cfg(not(all(target_os = "linux", target_env = "gnu", target_feature = "crt-static")))]
pub fn use_built_in_sources() {}
