//! The browser's command line. `docs/performance.md` has the measurements behind the switches for speed.

use std::path::Path;

use super::Launch;
use crate::platform::unix;

const ALWAYS: &[&str] = &[
    "--remote-debugging-pipe",
    // A quiet start, with no traffic of the browser's own.
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-component-extensions-with-background-pages",
    "--disable-default-apps",
    "--disable-extensions",
    "--disable-sync",
    "--disable-breakpad",
    "--disable-field-trial-config",
    "--disable-search-engine-choice-screen",
    "--password-store=basic",
    "--use-mock-keychain",
    "--hide-crash-restore-bubble",
];

const DRIVEN: &[&str] = &[
    // A tab in the background runs as the one in front does.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-ipc-flooding-protection",
    // Nothing asks a question that no step could answer, or holds back input.
    "--disable-popup-blocking",
    "--disable-prompt-on-repost",
    "--disable-hang-monitor",
    "--allow-pre-commit-input",
    "--force-color-profile=srgb",
];

const FOR_PERSON: &[&str] = &[
    // The pipe alone would set navigator.webdriver, and some sites then refuse a login.
    "--disable-blink-features=AutomationControlled",
    // Without this, the switch above gets a warning bar.
    "--test-type",
    // The browser then outlives its last window, so its cookies can still be read.
    "--no-startup-window",
    "--disable-features=DestroyProfileOnBrowserClose",
];

const HEADLESS: &[&str] = &[
    "--headless",
    "--hide-scrollbars",
    "--mute-audio",
    "--disable-gpu",
    // WebGL is drawn in software.
    "--enable-unsafe-swiftshader",
    "--disable-smooth-scrolling",
    // Pages see a mouse that can hover, not a touch screen.
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
];

const DISABLED_FEATURES: &str = "BackForwardCache,SpareRendererForSitePerProcess,PaintHolding,RenderDocument,DeferRendererTasksAfterInput,HttpsUpgrades,Translate,MediaRouter,\
    OptimizationHints,AutofillServerCommunication,NetworkTimeServiceQuerying,Prerender2";

const IN_PROCESS_GPU: &str = "--in-process-gpu";

const RESOLVER: &str = "--host-resolver-rules=";

/// The browser reads only the last of a repeated switch, so a caller's list joins ours.
const LISTS: [&str; 3] = [RESOLVER, "--enable-features=", "--disable-features="];

/// `scratch` goes with the browser. It holds all of a throwaway profile, and a lasting one's cache.
pub(super) fn switches(launch: &Launch, is_shell: bool, scratch: &Path) -> Vec<String> {
    let is_throwaway_shell = is_shell && launch.user_data.is_none();
    let groups = [
        ALWAYS,
        if launch.for_person {
            FOR_PERSON
        } else {
            DRIVEN
        },
        if launch.headed { &[] } else { HEADLESS },
    ];
    let mut all: Vec<String> = groups.concat().into_iter().map(Into::into).collect();
    let without_tab = launch.for_person || (is_shell && launch.no_tab);
    all.extend((!without_tab).then(|| "about:blank".into()));
    all.push(format!(
        "--user-data-dir={}",
        launch.user_data.as_deref().unwrap_or(scratch).display()
    ));
    all.extend(
        launch
            .user_data
            .iter()
            .map(|_| format!("--disk-cache-dir={}", scratch.display())),
    );
    all.push(format!(
        "--window-size={},{}",
        launch.window.0, launch.window.1
    ));
    if launch.no_sandbox || unix::is_root() {
        all.push("--no-sandbox".into());
        // Drawing has a process of its own for the sake of that process's sandbox. Without it an orderly exit can crash,
        // and a profile needs one.
        all.extend(
            [IN_PROCESS_GPU, "--no-unsandboxed-zygote"]
                .iter()
                .filter(|_| is_throwaway_shell)
                .map(ToString::to_string),
        );
    }
    if is_throwaway_shell {
        // Nothing of a throwaway profile has to be written.
        all.push("--incognito".into());
    }
    if cfg!(target_os = "linux") && unix::memory_folder().is_none() {
        all.push("--disable-dev-shm-usage".into());
    }
    if launch.insecure {
        all.push("--ignore-certificate-errors".into());
    }
    // These two reach service workers and a popup's first request, which the protocol's overrides do not.
    all.extend(
        launch
            .user_agent
            .iter()
            .map(|agent| format!("--user-agent={agent}")),
    );
    all.extend(
        launch
            .locale
            .iter()
            .map(|locale| format!("--accept-lang={locale}")),
    );
    // On Linux the network service has no sandbox of its own to lose by sharing the browser's process.
    let enabled = if cfg!(target_os = "linux") {
        "CDPScreenshotNewSurface,NetworkServiceInProcess2"
    } else {
        "CDPScreenshotNewSurface"
    };
    all.extend([
        format!("--enable-features={enabled}"),
        format!("--disable-features={DISABLED_FEATURES}"),
    ]);
    // The last of a repeated switch wins, so the origin rules come after the caller's own.
    all.extend(launch.args.iter().cloned());
    let resolver: Vec<_> = all
        .extract_if(.., |given| given.starts_with(RESOLVER))
        .collect();
    let theirs = resolver
        .iter()
        .flat_map(|given| given[RESOLVER.len()..].split(','))
        .map(str::trim);
    all.extend(
        launch
            .origins
            .resolver_rules(theirs)
            .into_iter()
            .map(|rule| format!("{RESOLVER}{rule}")),
    );
    all.extend(
        launch
            .origins
            .switches(launch.proxy.as_deref(), launch.egress_proxy),
    );
    for switch in LISTS {
        let items: Vec<_> = all
            .extract_if(.., |given| given.starts_with(switch))
            .map(|given| given[switch.len()..].to_owned())
            .collect();
        all.extend((!items.is_empty()).then(|| format!("{switch}{}", items.join(","))));
    }
    all
}

/// The drawing thread sets this variable while other threads read the environment. Adding one moves the environment, which
/// crashes about one start in some thousands. Replacing one does not.
pub(super) fn environment(switches: &[String]) -> Option<(&'static str, &'static str)> {
    const DRIVERS: &str = "VK_ICD_FILENAMES";
    (switches.iter().any(|switch| switch == IN_PROCESS_GPU) && std::env::var_os(DRIVERS).is_none())
        .then_some((DRIVERS, "none"))
}
