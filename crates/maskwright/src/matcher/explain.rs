//! Why a matcher refuses a token or a text.
