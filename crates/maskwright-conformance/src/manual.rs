//! Runs the manual's Rust examples as doctests. They are here because the published crates do not
//! hold the manual.

macro_rules! pages {
    ($($name:ident $path:literal)*) => {
        $(
            #[doc = include_str!(concat!("../../../", $path))]
            mod $name {}
        )*
    };
}

pages! {
    readme "README.md"
    architecture "docs/architecture.md"
    budget "docs/budget.md"
    explanations "docs/explanations.md"
    grammars "docs/grammars.md"
    integration "docs/integration.md"
    json_schema "docs/json-schema.md"
    jump_forward "docs/jump-forward.md"
    limits "docs/limits.md"
    requests "docs/requests.md"
    speculation "docs/speculation.md"
    streaming "docs/streaming.md"
    tools "docs/tools.md"
    vocabularies "docs/vocabularies.md"
    warnings "docs/warnings.md"
}
