// Request bodies, response formats and tool formats.

#include "support.h"

static bool answers(const char *body, const mw_request_options *options, const char *text) {
    return completes(matcher_of(compile_request(body, options)), text);
}

static void refuses_request(mw_status status, const char *body, const mw_request_options *options) {
    mw_grammar *grammar = NULL;
    CHECK(mw_compiler_compile_request(compiler, TEXT(body), options, &grammar, NULL) == status);
    FAILS(status, mw_checker_check_request(checker, TEXT(body), options, &error));
    CHECK(!grammar);
}

static void response_formats_are_read(void) {
    const struct {
        const char *format;
        bool takes_prose, takes_any_object;
    } cases[] = {
        {JSON({"type": "text"}), true, true},
        {JSON({"type": "json_object"}), false, true},
        {JSON({"type": "json_schema", "json_schema": {"name": "n", "schema": {"const": 1}}}),
         false, false},
    };
    mw_grammar *grammar;
    mw_matcher *matcher;
    for (size_t i = 0; i < COUNT(cases); i++) {
        OK(mw_checker_check_response_format(checker, TEXT(cases[i].format), NULL, NULL));
        OK(mw_compiler_compile_response_format(compiler, TEXT(cases[i].format), NULL, &grammar,
                                               NULL));
        OK(mw_matcher_new(grammar, &matcher, NULL));
        CHECK(completes(matcher, "Sure!") == cases[i].takes_prose);
        CHECK(completes(matcher_of(grammar), JSON({"a": 1})) == cases[i].takes_any_object);
    }
    const char *yaml = JSON({"type": "yaml"});
    FAILS(MW_ERROR_INVALID, mw_checker_check_response_format(checker, TEXT(yaml), NULL, &error));
    FAILS(MW_ERROR_INVALID,
          mw_compiler_compile_response_format(compiler, TEXT(yaml), NULL, &grammar, &error));
    CHECK(equal(mw_error_pointer(error), "/type"));
}

static const char *const MUST_CALL = JSON({
    "tool_choice": "required",
    "tools": [{"type": "function", "function": {"name": "f", "parameters": {
        "type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]
    }}}]
});

static void requests_are_read(void) {
    mw_request_options *options = REQUEST(.tool_format_name = {TEXT("mistral_args")});
    OK(mw_checker_check_request(checker, TEXT(MUST_CALL), options, &error));

    CHECK(answers(MUST_CALL, options, "[TOOL_CALLS]f[ARGS]{\"n\": 1}"));
    CHECK(!answers(MUST_CALL, options, "[TOOL_CALLS]f[ARGS]{\"n\": 1.0}"));
    options->json = SPELLING(.numbers = MW_NUMBERS_ANY);
    CHECK(answers(MUST_CALL, options, "[TOOL_CALLS]f[ARGS]{\"n\": 1.0}"));
    const char *body = JSON({"guided_regex": "yes"});
    CHECK(answers(body, REQUEST(.reasoning = REASONING(.end = {")", 1})), "<think>Hm.)yes"));

    refuses_request(MW_ERROR_UNSUPPORTED, MUST_CALL, NULL);
    refuses_request(MW_ERROR_SYNTAX, "{", NULL);
    refuses_request(MW_ERROR_INVALID, JSON({"guided_regex": "a", "guided_choice": ["a"]}), NULL);
    CHECK(mentions("guided_regex") && mentions("guided_choice"));
    refuses_request(MW_ERROR_INVALID, JSON({"guided_regex": "a\nb)"}), NULL);
    CHECK(equal(mw_error_pointer(error), "/guided_regex"));
    CHECK(mw_error_line(error) == 2 && mw_error_column(error) == 2);
}

static void each_field_of_a_tool_format_counts(void) {
    mw_tool_format *format =
        FORMAT(.openers = (mw_bytes[]){{"@", 1}, {"#", 1}}, .opener_count = 2,
               .before_calls = {"[", 1}, .before_name = {"<", 1}, .before_arguments = {"( ", 2},
               .after_arguments = {")", 1}, .separator = {";", 1}, .after_calls = {"]", 1});
    const mw_request_options *options = REQUEST(.tool_format = format);
    CHECK(answers(MUST_CALL, options, "#[<f( {\"n\":1});<f( {\"n\":2})]"));

    const char *may_call = JSON({"tools": [{"type": "function", "function": {"name": "a\"b"}}]});
    const struct {
        uint32_t *field, value;
        const char *body, *text;
    } cases[] = {
        {&format->arguments, MW_ARGUMENT_STYLE_QWEN_XML, MUST_CALL,
         "@[<f( <parameter=n>1</parameter>)]"},
        {&format->loose_blanks, MW_SWITCH_ON, MUST_CALL, "@[<f({\"n\":1})]"},
        {&format->call_ids, MW_SWITCH_ON, MUST_CALL, "@[<f( {\"n\":1}, \"id\": \"abcde1234\")]"},
        {&format->escapes_name, MW_SWITCH_ON, may_call, "@[<a\\\"b( {})]"},
        {&format->text_after_calls, MW_SWITCH_ON, may_call, "@[<a\"b( {})] Done."},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        CHECK(!answers(cases[i].body, options, cases[i].text));
        *cases[i].field = cases[i].value;
        CHECK(answers(cases[i].body, options, cases[i].text));
        *cases[i].field = 99;
        refuses_request(MW_ERROR_ARGUMENT, cases[i].body, options);
        *cases[i].field = 0;
    }
    format->opener_count = 0;
    refuses_request(MW_ERROR_INVALID, MUST_CALL, options);
}

static void bad_request_options_are_named(void) {
    const mw_bytes hermes = {TEXT("hermes")}, missing = {NULL, 1};
    const struct {
        const char *name;
        const mw_request_options *options;
    } cases[] = {
        {"`tool_format_name`", REQUEST(.tool_format_name = {TEXT("Hermes")})},
        {"`tool_format_name`", REQUEST(.tool_format_name = missing)},
        {"`tool_format`", REQUEST(.tool_format_name = hermes, .tool_format = FORMAT())},
        {"`openers`", REQUEST(.tool_format = FORMAT(.opener_count = 1))},
        {"`separator`", REQUEST(.tool_format = FORMAT(.separator = {"\xff", 1}))},
        {"`start`", REQUEST(.reasoning = REASONING(.start = 4))},
        {"`end`", REQUEST(.reasoning = REASONING(.end = missing))},
        {"`prompt`", REQUEST(.prompt = missing)},
        {"`preset`", REQUEST(.json = SPELLING(.preset = 9))},
        {"`struct_size`", &(mw_request_options){0}},
        {"`struct_size`", REQUEST(.tool_format = &(mw_tool_format){0})},
        {"`struct_size`", REQUEST(.reasoning = &(mw_reasoning){0})},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        refuses_request(MW_ERROR_ARGUMENT, "{}", cases[i].options);
        CHECK(mentions(cases[i].name));
    }
}

int main(void) {
    set_up();
    response_formats_are_read();
    requests_are_read();
    each_field_of_a_tool_format_counts();
    bad_request_options_are_named();
    tear_down();
}
