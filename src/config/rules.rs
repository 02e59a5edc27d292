//! The rules that each setting declares, and the `settings!` macro that requires them.
//!
//! A setting is a field of a clap struct inside `settings!`, followed by its rules:
//!
//! ```text
//! /// The time zone, as Asia/Tokyo
//! #[arg(long, value_name = "ZONE")]
//! timezone: Option<String>
//!     => { scope: Fixed, found_file: Any, guardrail: Unrelated, sensitivity: Public },
//! ```
//!
//! No rule has a default, so a setting that leaves one out does not compile. Sessions, config
//! files, JSON requests and error messages all look the rules up with `Settings::rules`.

/// How one setting may be set, how long it lasts, and whether its value may be shown.
#[derive(Clone, Copy, Debug)]
pub struct Rules {
    pub scope: Scope,
    pub found_file: FoundFile,
    pub guardrail: Guardrail,
    pub sensitivity: Sensitivity,
}

/// How long a setting lasts in a session.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    /// It applies only to the call that gives it.
    PerCall,
    /// The first call's value is the session's default. A later call may override it for itself.
    SessionDefault,
    /// A restriction: the values of every call add up, and last until the session ends.
    Accumulates,
    /// A number that any call may lower for the rest of the session, and none may raise.
    Ceiling,
    /// It is fixed when the session starts. A later call with another value is refused.
    Fixed,
    /// Like `Fixed`, and it works only in a browser that `browse` starts, so it is refused together
    /// with `--cdp` or `--attach`.
    Launch,
}

/// What a `browse.json` may do with a setting when the file was found in the working folder
/// rather than named with `--config`. Such a file may have come with someone else's repository.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FoundFile {
    /// Every value is harmless.
    Any,
    /// The file may not set it.
    Never,
    /// Every value is harmless except this one, which turns a protection off.
    AnyBut(&'static str),
    /// A switch that turns a protection off, so the file may only set it to false.
    OnlyFalse,
    /// A switch that turns a protection on, so the file may not undo the user's true.
    KeepsTrue,
    /// A list of restrictions. The file's values are added to the user's.
    Adds,
    /// A list of origin patterns that may not allow more than the user's list.
    Narrows,
    /// A limit that may not be higher than the user's.
    Lowers,
    /// A path that must stay inside the working folder.
    LocalPath,
}

/// How a setting relates to the guardrails.
///
/// A wrapper may put guardrails on the command line and pipe in someone else's JSON request. That
/// request is then refused if it has a setting that could bypass them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Guardrail {
    /// It is not a guardrail, and a piped request may always set it.
    Unrelated,
    /// It is a guardrail.
    Sets,
    /// It could be used to get around a guardrail.
    Bypasses,
    /// It is a guardrail on the command line, and could get around one in a piped request.
    SetsOrBypasses,
}

impl Guardrail {
    /// Returns true if giving this flag on the command line restricts a piped request.
    pub fn is_guardrail(self) -> bool {
        matches!(self, Self::Sets | Self::SetsOrBypasses)
    }

    /// Returns true if a restricted request may not have this setting.
    pub fn can_bypass(self) -> bool {
        matches!(self, Self::Bypasses | Self::SetsOrBypasses)
    }
}

/// Which part of a setting's value may be a credential. `doctor` hides that part, and a usage
/// error does not quote the value at all.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sensitivity {
    /// No part.
    Public,
    /// The value in `Name: value`.
    HeaderValue,
    /// The query of a URL.
    UrlQuery,
    /// The `user:password@` of a URL.
    UrlUserInfo,
}

impl Sensitivity {
    /// Returns `value` without the part that may be a credential.
    pub fn redact(self, value: &str) -> String {
        let before = |mark: char| value.split(mark).next().unwrap_or_default();
        match self {
            Self::Public => value.into(),
            Self::HeaderValue => format!("{}: ***", before(':')),
            Self::UrlQuery => before('?').into(),
            Self::UrlUserInfo => match value.rsplit_once('@') {
                Some((_, server)) => format!("***@{server}"),
                None => value.into(),
            },
        }
    }
}

/// The type of a setting whose scope is `Launch`.
pub trait OptionalValue {
    /// Returns true if the setting has a value, or is a switch that is on.
    fn is_set(&self) -> bool;
}

impl OptionalValue for bool {
    fn is_set(&self) -> bool {
        *self
    }
}

impl<T> OptionalValue for Option<T> {
    fn is_set(&self) -> bool {
        self.is_some()
    }
}

impl<T> OptionalValue for Vec<T> {
    fn is_set(&self) -> bool {
        !self.is_empty()
    }
}

/// Declares a struct of settings, with the functions that look up their rules.
///
/// Every field ends in `=>` and one of:
/// - `{ scope: _, found_file: _, guardrail: _, sensitivity: _ }`, for a flag;
/// - `group`, for a `#[command(flatten)]` struct that is also declared with this macro;
/// - `not_a_flag`, for an `#[arg(skip)]` field.
macro_rules! settings {
    (
        $(#[$($attribute:tt)*])*
        pub struct $name:ident {
            $(
                $(#[$($field_attribute:tt)*])*
                $visibility:vis $field:ident: $type:ty => $rules:tt,
            )*
        }
    ) => {
        $(#[$($attribute)*])*
        pub struct $name {
            $($(#[$($field_attribute)*])* $visibility $field: $type,)*
        }

        impl $name {
            /// Returns the rules of the setting with this snake_case key, if there is one.
            pub(super) fn rules(key: &str) -> Option<$crate::config::rules::Rules> {
                $(settings!(@return_if_found key, $field, $type, $rules);)*
                None
            }

            /// Returns the key of the first setting that is set and has the scope `Launch`.
            pub(super) fn first_launch_key(&self) -> Option<&'static str> {
                $(settings!(@return_if_launch self.$field, $field, $rules);)*
                None
            }
        }
    };
    (@return_if_launch $value:expr, $field:ident, group) => {
        if let Some(key) = $value.first_launch_key() {
            return Some(key);
        }
    };
    (@return_if_launch $value:expr, $field:ident, { scope: Launch, $($other_rules:tt)* }) => {
        if $crate::config::rules::OptionalValue::is_set(&$value) {
            return Some(stringify!($field));
        }
    };
    (@return_if_launch $value:expr, $field:ident, $rules:tt) => {};
    (@return_if_found $key:ident, $field:ident, $type:ty, not_a_flag) => {};
    (@return_if_found $key:ident, $field:ident, $type:ty, group) => {
        if let Some(rules) = <$type>::rules($key) {
            return Some(rules);
        }
    };
    (@return_if_found $key:ident, $field:ident, $type:ty, {
        scope: $scope:ident,
        found_file: $found_file:ident $(($refused:literal))?,
        guardrail: $guardrail:ident,
        sensitivity: $sensitivity:ident $(,)?
    }) => {
        if $key == stringify!($field) {
            use $crate::config::rules::{FoundFile, Guardrail, Rules, Scope, Sensitivity};
            return Some(Rules {
                scope: Scope::$scope,
                found_file: FoundFile::$found_file $(($refused))?,
                guardrail: Guardrail::$guardrail,
                sensitivity: Sensitivity::$sensitivity,
            });
        }
    };
}
pub(super) use settings;
