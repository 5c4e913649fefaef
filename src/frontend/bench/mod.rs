//! A scene timed at many sizes, and the report of that.

pub mod contenders;
pub mod machine;
pub mod markdown;
pub mod report;
pub mod row;
pub mod survey;
