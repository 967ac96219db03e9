//! Readers and writers for the formats that need the speed.

mod cross_table;
pub mod delimited;
mod dictionary;
mod draft;
mod fimi;
mod gzip;
mod long_table;
pub mod parquet;

pub use cross_table::{crosses, used_codes};
pub use dictionary::Texts;
pub use fimi::{Transactions, parse_fimi};
pub use gzip::{UnpackLimit, gunzip};
pub use long_table::{Coder, Column, LongTable};
