//! Reading and writing files: the output folder, temporary folders, stored data and text input.

mod bytes;
mod copy;
mod home;
mod output;
mod temp_folder;
mod text;

pub use bytes::read_bytes;
pub use copy::copy_if_present;
pub use home::{data_folder, user_config_file};
pub use output::{Output, write_atomic};
pub use temp_folder::{TempFolder, sweep};
pub use text::{await_text, decode_text, parse_json, read_limited, read_text, whole_number};
