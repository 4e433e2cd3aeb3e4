//! The standard meta-schemas, which a reference may name without anyone supplying them.

use std::sync::{Arc, LazyLock};

use referencing::meta::*;
use serde_json::Value;

/// The name of the dynamic anchor in the meta-schemas of 2020-12.
pub const DYNAMIC_ANCHOR: &str = "meta";

static DOCUMENTS: [(&str, &LazyLock<Arc<Value>>); 19] = [
    ("http://json-schema.org/draft-04/schema", &DRAFT4),
    ("http://json-schema.org/draft-06/schema", &DRAFT6),
    ("http://json-schema.org/draft-07/schema", &DRAFT7),
    ("https://json-schema.org/draft/2019-09/schema", &DRAFT201909),
    ("https://json-schema.org/draft/2019-09/meta/applicator", &DRAFT201909_APPLICATOR),
    ("https://json-schema.org/draft/2019-09/meta/content", &DRAFT201909_CONTENT),
    ("https://json-schema.org/draft/2019-09/meta/core", &DRAFT201909_CORE),
    ("https://json-schema.org/draft/2019-09/meta/format", &DRAFT201909_FORMAT),
    ("https://json-schema.org/draft/2019-09/meta/meta-data", &DRAFT201909_META_DATA),
    ("https://json-schema.org/draft/2019-09/meta/validation", &DRAFT201909_VALIDATION),
    ("https://json-schema.org/draft/2020-12/schema", &DRAFT202012),
    ("https://json-schema.org/draft/2020-12/meta/applicator", &DRAFT202012_APPLICATOR),
    ("https://json-schema.org/draft/2020-12/meta/content", &DRAFT202012_CONTENT),
    ("https://json-schema.org/draft/2020-12/meta/core", &DRAFT202012_CORE),
    (
        "https://json-schema.org/draft/2020-12/meta/format-annotation",
        &DRAFT202012_FORMAT_ANNOTATION,
    ),
    ("https://json-schema.org/draft/2020-12/meta/format-assertion", &DRAFT202012_FORMAT_ASSERTION),
    ("https://json-schema.org/draft/2020-12/meta/meta-data", &DRAFT202012_META_DATA),
    ("https://json-schema.org/draft/2020-12/meta/unevaluated", &DRAFT202012_UNEVALUATED),
    ("https://json-schema.org/draft/2020-12/meta/validation", &DRAFT202012_VALIDATION),
];

/// The index of the document at `uri`. Authors mix up `http` and `https`, so either will do.
pub fn find(uri: &str) -> Option<usize> {
    fn address(uri: &str) -> Option<&str> {
        uri.strip_prefix("https:").or_else(|| uri.strip_prefix("http:"))
    }
    DOCUMENTS.iter().position(|(known, _)| address(known) == address(uri))
}

/// Each document's URI and text. Keys are sorted, so that their order does not depend on
/// `serde_json`'s features.
pub fn documents() -> impl Iterator<Item = (&'static str, &'static str)> {
    static TEXTS: LazyLock<Vec<String>> = LazyLock::new(|| {
        let text = |mut root: Value| {
            root.sort_all_objects();
            root.to_string()
        };
        DOCUMENTS.iter().map(|(_, document)| text(Value::clone(document))).collect()
    });
    DOCUMENTS.iter().zip(&*TEXTS).map(|(&(uri, _), text)| (uri, text.as_str()))
}
