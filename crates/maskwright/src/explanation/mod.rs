//! Says why a text was refused.
