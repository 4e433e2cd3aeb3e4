//! Why a text was refused.
