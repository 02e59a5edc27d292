//! Builds the browser's command line. `docs/performance.md` has the measurements behind the
//! switches that are there for speed.

use std::path::Path;

use super::find::is_shell;
use super::launch::Launch;
use super::proxy_variables::VariableProxies;
use crate::platform::unix;
use crate::security::redact;

/// The switches for every browser.
const COMMON: &[&str] = &[
    "--remote-debugging-pipe",
    // The browser starts without prompts, and sends no traffic of its own.
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-component-extensions-with-background-pages",
    "--disable-default-apps",
    "--disable-extensions",
    "--disable-sync",
    "--disable-updater-scheduler",
    "--disable-edgeupdater",
    "--disable-breakpad",
    "--disable-domain-reliability",
    "--disable-field-trial-config",
    "--disable-search-engine-choice-screen",
    "--password-store=basic",
    "--use-mock-keychain",
    "--hide-crash-restore-bubble",
    // A page that declares no encoding is read as UTF-8, unless the browser detects another.
    "--blink-settings=defaultTextEncodingName=UTF-8",
];

/// The switches for a full browser. Its list of Google accounts, its push messaging and some of its
/// update checks cannot be turned off. So they get port 1, which it refuses to connect to, even
/// through a proxy. Pages reach Google's sites as usual.
const FULL_BROWSER: &[&str] = &[
    "--gaia-url=https://disabled.invalid:1",
    "--gcm-checkin-url=https://disabled.invalid:1",
    "--component-updater=url-source=https://disabled.invalid:1",
];

/// The switches for a browser that steps drive.
const AUTOMATED: &[&str] = &[
    // A tab in the background runs at the same speed as the one in front.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-ipc-flooding-protection",
    // The browser shows no prompt that a step could not answer, and does not hold back input.
    "--disable-popup-blocking",
    "--disable-prompt-on-repost",
    "--disable-hang-monitor",
    "--allow-pre-commit-input",
    "--force-color-profile=srgb",
];

/// The switches for a browser in which a person logs in.
const FOR_PERSON: &[&str] = &[
    // The debugging pipe sets `navigator.webdriver`, and some sites then refuse a login.
    "--disable-blink-features=AutomationControlled",
    // This hides the warning bar that the switch above causes.
    "--test-type",
    // The browser outlives its last window, so that its cookies can still be read.
    "--no-startup-window",
    "--disable-features=DestroyProfileOnBrowserClose",
];

/// The switches for a browser without a window.
const HEADLESS: &[&str] = &[
    "--headless",
    "--hide-scrollbars",
    "--mute-audio",
    "--disable-gpu",
    // WebGL is drawn in software.
    "--enable-unsafe-swiftshader",
    "--disable-smooth-scrolling",
    // Pages see a mouse that can hover, not a touch screen.
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2",
    "--blink-settings=primaryPointerType=4,availablePointerTypes=4",
];

const DISABLED_FEATURES: &[&str] = &[
    "BackForwardCache",
    "SpareRendererForSitePerProcess",
    // Tabs of one site must not share a process, or one that hangs would stop the others.
    "ProcessPerSiteUpToMainFrameThreshold",
    "PaintHolding",
    "RenderDocument",
    "DeferRendererTasksAfterInput",
    "HttpsUpgrades",
    "Translate",
    "MediaRouter",
    "OptimizationHints",
    "AutofillServerCommunication",
    "NetworkTimeServiceQuerying",
    "Prerender2",
    // These contact the search engine at start.
    "AimEnabled",
    "AimServerEligibilityEnabled",
    "AimServerRequestOnStartupEnabled",
    "PreconnectToSearch",
    // On macOS each start makes a clone of Chrome.app, which only an orderly exit removes.
    "MacAppCodeSignClone",
    // On macOS, Edge would make the copy that we run the one that the system opens.
    "msEdgeUpdateLaunchServicesPreferredVersion",
];

pub(super) const IN_PROCESS_GPU: &str = "--in-process-gpu";

const USER_DATA: &str = "--user-data-dir=";

const RESOLVER_RULES: &str = "--host-resolver-rules=";

/// The switches whose value is a comma-separated list. The browser reads only the last of a
/// repeated switch, so all the lists for one of these, the caller's included, are joined.
const LIST_SWITCHES: [&str; 4] = [
    RESOLVER_RULES,
    "--enable-features=",
    "--disable-features=",
    "--blink-settings=",
];

/// Returns the arguments to start `program` with. `scratch` is a temporary folder, which holds the
/// whole of a temporary profile, or a stored profile's cache.
pub(super) fn for_launch(launch: &Launch, program: &Path, scratch: &Path) -> Vec<String> {
    let mut fixed = COMMON.to_vec();
    fixed.extend(if launch.for_person {
        FOR_PERSON
    } else {
        AUTOMATED
    });
    if !is_shell(program) {
        fixed.extend(FULL_BROWSER);
    }
    if !launch.headed {
        fixed.extend(HEADLESS);
    }
    let without_tab = launch.for_person || (launch.no_tab && is_shell(program));
    fixed.extend(process_switches(launch, program));

    let mut switches: Vec<String> = fixed.into_iter().map(String::from).collect();
    let user_data = launch.user_data.as_deref().unwrap_or(scratch);
    switches.push(format!("{USER_DATA}{}", user_data.display()));
    if launch.user_data.is_some() {
        switches.push(format!("--disk-cache-dir={}", scratch.display()));
    }
    let (width, height) = launch.window;
    switches.push(format!("--window-size={width},{height}"));
    if launch.insecure {
        switches.push("--ignore-certificate-errors".into());
    }
    switches.extend(VariableProxies::for_launch(launch).switches());
    // Unlike the protocol's overrides, these two reach service workers and a popup's first request.
    if let Some(user_agent) = &launch.user_agent {
        switches.push(format!("--user-agent={user_agent}"));
    }
    if let Some(locale) = &launch.locale {
        switches.push(format!("--accept-lang={locale}"));
    }
    switches.push("--enable-features=CDPScreenshotNewSurface".into());
    switches.push(format!(
        "--disable-features={}",
        DISABLED_FEATURES.join(",")
    ));

    // The last of a repeated switch wins, so the caller's override ours but not the origin rules.
    let mut pages = Vec::from_iter((!without_tab).then(|| "about:blank".to_owned()));
    for argument in &launch.args {
        match argument.trim_start().strip_prefix('-') {
            // After a bare `--`, our switches would be taken for pages.
            Some("-") => {}
            Some(name) => switches.push(format!("--{}", name.strip_prefix('-').unwrap_or(name))),
            None => pages.push(argument.clone()),
        }
    }
    add_origin_rules(&mut switches, launch);
    for prefix in LIST_SWITCHES {
        let lists = take_values(&mut switches, prefix);
        if !lists.is_empty() {
            switches.push(format!("{prefix}{}", lists.join(",")));
        }
    }
    // Debian's launcher moves the switches before the first other argument to the end, a wrapper's
    // among them. With the pages last, the switches keep their order.
    switches.extend(pages);
    switches
}

/// Returns the switches that decide which processes the browser has, and what they write.
fn process_switches(launch: &Launch, program: &Path) -> Vec<&'static str> {
    let mut switches = Vec::new();
    let is_temporary_shell = is_shell(program) && launch.user_data.is_none();
    if launch.no_sandbox || unix::is_root() {
        switches.push("--no-sandbox");
        // The GPU process exists for its sandbox, so without one it can be saved. But an orderly
        // exit may then crash, and a stored profile needs an orderly exit.
        if is_temporary_shell {
            switches.extend([IN_PROCESS_GPU, "--no-unsandboxed-zygote"]);
        }
    }
    if is_temporary_shell {
        // This keeps the browser from writing a profile that nobody will read.
        switches.push("--incognito");
    }
    if cfg!(target_os = "linux") {
        // On Linux the network service has no sandbox to lose by running in the browser's process.
        switches.push("--enable-features=NetworkServiceInProcess2");
        if unix::memory_folder().is_none() {
            switches.push("--disable-dev-shm-usage");
        }
    }
    switches
}

/// Appends the switches for the proxy and the origin rules. The caller's resolver rules are
/// rewritten so that they cannot lift a block.
fn add_origin_rules(switches: &mut Vec<String>, launch: &Launch) {
    let caller_lists = take_values(switches, RESOLVER_RULES);
    let caller_rules = caller_lists
        .iter()
        .flat_map(|list| list.split(','))
        .map(str::trim);
    if let Some(enforcement) = launch.enforcement() {
        switches.retain(|switch| !enforcement.is_overridden_by(switch));
        // Without this switch, the browser does not tell us its real command line.
        switches.push("--enable-automation".into());
        if !caller_lists.is_empty()
            && let Some(rule) = enforcement.rule_for_proxy()
        {
            switches.push(format!("{RESOLVER_RULES}{rule}"));
        }
    }
    for rule in launch.origins.resolver_rules(caller_rules) {
        switches.push(format!("{RESOLVER_RULES}{rule}"));
    }
    switches.extend(
        launch
            .origins
            .switches(launch.proxy.as_deref(), launch.egress_proxy),
    );
}

/// Removes every switch that starts with `prefix`, and returns their values in order.
fn take_values(switches: &mut Vec<String>, prefix: &str) -> Vec<String> {
    switches
        .extract_if(.., |switch| switch.starts_with(prefix))
        .map(|switch| switch[prefix.len()..].to_owned())
        .collect()
}

/// Returns the profile's folder that [`for_launch`] named. One from the caller comes after it.
pub(super) fn user_data(switches: &[String]) -> Option<&Path> {
    let folder = switches
        .iter()
        .find_map(|switch| switch.strip_prefix(USER_DATA));
    folder.map(Path::new)
}

/// Returns the switches as one line for the log, with the credentials in any URL masked.
pub(super) fn redacted(switches: &[String]) -> String {
    let mut shown = Vec::new();
    for switch in switches {
        shown.push(match switch.split_once('=') {
            Some((name, value)) if name.starts_with('-') => {
                format!("{name}={}", redact::url(value))
            }
            _ => redact::url(switch),
        });
    }
    shown.join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_callers_blink_settings_are_added_after_ours() {
        let launch = Launch {
            args: vec!["--blink-settings=imagesEnabled=false".into()],
            ..Launch::default()
        };
        let mut switches = for_launch(&launch, Path::new("chromium"), Path::new("scratch"));
        let lists = take_values(&mut switches, "--blink-settings=");
        assert_eq!(lists.len(), 1);
        assert!(lists[0].starts_with("defaultTextEncodingName=UTF-8,primaryHoverType=2,"));
        assert!(lists[0].ends_with(",imagesEnabled=false"));
    }

    #[test]
    fn a_logged_switch_has_no_credentials() {
        let switches = [
            "--proxy-pac-url=http://ann:pw@a.test/?token=1",
            "--headless",
        ];
        assert_eq!(
            redacted(&switches.map(String::from)),
            "--proxy-pac-url=http://***@a.test/?token=*** --headless"
        );
    }
}
