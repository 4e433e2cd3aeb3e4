//! Token masks that make a language model's output obey a JSON Schema.
