//! The protocol's identifiers. Each is a type of its own, so one cannot be passed for another.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Declares newtypes around a string that is cheap to clone.
macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        pub struct $name(Arc<str>);

        impl AsRef<str> for $name {
            fn as_ref(&self) -> &str {
                &self.0
            }
        }

        impl From<&str> for $name {
            fn from(id: &str) -> Self {
                Self(id.into())
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&self.0)
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(&self.0)
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                Ok(Self(String::deserialize(deserializer)?.into()))
            }
        }
    )*};
}

ids! {
    /// A tab. The protocol calls it a target id, and gives one to each worker too.
    TabId;
    /// A frame, which outlives the documents that it loads.
    FrameId;
    /// One attachment to a tab, an out-of-process frame or a worker.
    SessionId;
    /// One load of a document in a frame.
    LoaderId;
    /// A request, together with the redirects that follow it.
    RequestId;
    /// A browser context, which has its own cookies and storage.
    ContextId;
    /// A JavaScript execution context. Unlike its number, this is never reused by another process.
    WorldId;
    /// A JavaScript object that the browser keeps alive for us.
    ObjectId;
}

impl TabId {
    /// Returns the id of the tab's main frame, which is the same string.
    pub fn main_frame(&self) -> FrameId {
        FrameId(Arc::clone(&self.0))
    }
}

impl LoaderId {
    /// Returns the id of the request for the loader's document, which is the same string.
    pub fn document_request(&self) -> RequestId {
        RequestId(Arc::clone(&self.0))
    }
}
