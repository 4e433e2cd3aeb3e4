// What lets a program and a library of different versions work together.

#include "support.h"

// The library takes the string from Cargo.toml, so this ties the macros to that too.
static void versions_agree(void) {
    char from_macros[32];
    sprintf(from_macros, "%d.%d.%d", MW_VERSION_MAJOR, MW_VERSION_MINOR, MW_VERSION_PATCH);
    CHECK(equal(mw_version_string(), from_macros));
    CHECK(MW_VERSION == MW_VERSION_MAJOR * 1000000 + MW_VERSION_MINOR * 1000 + MW_VERSION_PATCH);
    CHECK(mw_version() == MW_VERSION);
}

static void struct_sizes_are_checked(void) {
    mw_vocabulary *tokens;
    mw_checker *own;
    mw_grammar *grammar;
    REFUSES("struct_size",
            mw_vocabulary_from_tokens(NULL, 0, &(mw_vocabulary_options){0}, &tokens, &error));
    REFUSES("struct_size",
            mw_checker_new(&(mw_compiler_options){.struct_size = 8}, &own, &error));

    // What a program built with a later header would pass.
    struct {
        mw_json_options known;
        uint64_t unknown;
    } later = {{.struct_size = sizeof later, .preset = MW_JSON_PRESET_SPEC}, 0};
    CHECK(accepts(JSON({"type": "integer"}), "1.0", &later.known));
    later.unknown = 1;
    REFUSES("options", mw_compiler_compile_json_schema(compiler, TEXT("true"), &later.known,
                                                       &grammar, &error));

    // What a program built before `lenient` would pass. The rest of its memory is not read.
    mw_json_options earlier = {.struct_size = offsetof(mw_json_options, lenient), .lenient = 99};
    CHECK(accepts(JSON({"type": "int"}), "1", &earlier));

    // And one built before `prompt` and `has_choices`, when MW_REASONING_START_IN_PROMPT was 0.
    const mw_bytes unread = {NULL, 1};
    const mw_reasoning reasoning = {.struct_size = offsetof(mw_reasoning, prompt),
                                    .prompt = unread};
    const mw_tool_format format = {.struct_size = offsetof(mw_tool_format, has_choices),
                                   .openers = &(mw_bytes){"@", 1},
                                   .opener_count = 1,
                                   .has_choices = 99};
    const mw_request_options request = {.struct_size = offsetof(mw_request_options, prompt),
                                        .tool_format = &format,
                                        .reasoning = &reasoning,
                                        .prompt = unread};
    grammar = compile_request(JSON({"guided_regex": "yes"}), &request);
    CHECK(completes(matcher_of(grammar), "Hm.</think>yes"));

    // A later field could hide in trailing padding, where the check above would miss it.
    CHECK(sizeof(mw_json_options) == offsetof(mw_json_options, lenient) + sizeof(size_t));
    CHECK(sizeof(mw_compiler_options) ==
          offsetof(mw_compiler_options, automaton_memory) + sizeof(size_t));
    CHECK(sizeof(mw_vocabulary_options) ==
          offsetof(mw_vocabulary_options, added_token_count) + sizeof(size_t));
    CHECK(sizeof(mw_request_options) == offsetof(mw_request_options, prompt) + sizeof(mw_bytes));
    CHECK(sizeof(mw_tool_format) == offsetof(mw_tool_format, also) + sizeof(void *));
    CHECK(sizeof(mw_reasoning) == offsetof(mw_reasoning, prompt) + sizeof(mw_bytes));
    CHECK(sizeof(mw_tool_calls) == offsetof(mw_tool_calls, answer) + sizeof(void *));
}

int main(void) {
    set_up();
    versions_agree();
    struct_sizes_are_checked();
    tear_down();
}
