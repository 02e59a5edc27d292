//! The browsers on this machine.

/// Returns the path of a browser that can open a window, unlike the headless shell.
pub fn full_browser() -> String {
    headless_chrome::browser::default_executable()
        .expect("a full browser, which scripts/test installs")
        .display()
        .to_string()
}

/// Returns the path of the headless shell, which starts in a third of a full browser's time. On a machine that has
/// no shell, returns the full browser.
pub fn headless_browser() -> String {
    for folder in std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()) {
        for name in ["chromium-headless-shell", "chrome-headless-shell"] {
            let path = folder.join(name);
            if path.is_file() {
                return path.display().to_string();
            }
        }
    }
    full_browser()
}
