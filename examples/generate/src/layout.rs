//! The flag that says where JSON has whitespace.

use clap::ValueEnum;
use maskwright::{JsonOptions, Whitespace};

/// Under all but the first, keys and punctuation are forced, and cost no step of the model.
#[derive(Clone, Copy, ValueEnum)]
pub enum Layout {
    /// As the model likes
    Free,
    /// No blanks
    Compact,
    /// A space after each colon and comma
    OneLine,
    /// A line for each key and item, indented by two
    Indent,
}

impl Layout {
    /// The default options, with this layout.
    pub fn json_options(self) -> JsonOptions {
        let mut options = JsonOptions::default();
        options.whitespace = match self {
            Self::Free => options.whitespace,
            Self::Compact => Whitespace::Compact,
            Self::OneLine => Whitespace::OneLine,
            Self::Indent => Whitespace::Indent(2),
        };
        options
    }
}
