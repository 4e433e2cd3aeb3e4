// Calls the core of the header, rightly and wrongly. `.ci/c` runs it under Valgrind.

#include "support.h"

// Makes a constraint that lives until the tests end.
#define MAKE(kind, ...) made(mw_constraint_##kind(__VA_ARGS__, &newest, &error), __LINE__)

static mw_constraint *newest, *kept[512];
static size_t kept_count;

static bool spells(const mw_vocabulary *tokens, uint32_t id, const char *text) {
    mw_bytes bytes = mw_vocabulary_token_bytes(tokens, id);
    return bytes.data && bytes.length == strlen(text) && !memcmp(bytes.data, text, bytes.length);
}

// The compiler and the checker must agree. The checker's error stays.
static void refuses_schema(mw_status status, const char *schema, const mw_json_options *options,
                           const mw_compiler_options *settings) {
    mw_compiler *own;
    mw_checker *checker;
    mw_grammar *grammar = NULL;
    mw_error *compile_error;
    OK(mw_compiler_new(vocabulary, settings, &own, NULL));
    OK(mw_checker_new(settings, &checker, NULL));
    FAILS(status, mw_checker_check_json_schema(checker, TEXT(schema), options, &error));
    CHECK(mw_compiler_compile_json_schema(own, TEXT(schema), options, &grammar, &compile_error) ==
          status);
    CHECK(!grammar && equal(mw_error_message(error), mw_error_message(compile_error)));
    mw_error_free(compile_error);
    mw_checker_free(checker);
    mw_compiler_free(own);
}

static mw_constraint *made(mw_status status, int line) {
    check(status == MW_OK && kept_count < COUNT(kept), "a constraint is made and kept", line);
    return kept[kept_count++] = newest;
}

static mw_matcher *start_constraint(const mw_constraint *constraint) {
    mw_grammar *grammar;
    mw_matcher *matcher;
    OK(mw_compiler_compile(compiler, constraint, &grammar, &error));
    OK(mw_matcher_new(grammar, &matcher, &error));
    mw_grammar_free(grammar);
    return matcher;
}

static bool matches(const mw_constraint *constraint, const char *text) {
    return completes(start_constraint(constraint), text);
}

// The compiler and the checker must agree. The checker's error stays.
static void refuses_constraint(mw_status status, const mw_constraint *constraint) {
    mw_checker *checker;
    mw_grammar *grammar = NULL;
    OK(mw_checker_new(NULL, &checker, NULL));
    CHECK(mw_compiler_compile(compiler, constraint, &grammar, NULL) == status && !grammar);
    FAILS(status, mw_checker_check(checker, constraint, &error));
    mw_checker_free(checker);
}

static bool answers(const char *body, const mw_request_options *options, const char *text) {
    mw_grammar *grammar;
    mw_matcher *matcher;
    OK(mw_compiler_compile_request(compiler, TEXT(body), options, &grammar, &error));
    OK(mw_matcher_new(grammar, &matcher, &error));
    mw_grammar_free(grammar);
    return completes(matcher, text);
}

static void refuses_request(mw_status status, const char *body, const mw_request_options *options) {
    mw_checker *checker;
    mw_grammar *grammar = NULL;
    OK(mw_checker_new(NULL, &checker, NULL));
    CHECK(mw_compiler_compile_request(compiler, TEXT(body), options, &grammar, NULL) == status);
    FAILS(status, mw_checker_check_request(checker, TEXT(body), options, &error));
    CHECK(!grammar);
    mw_checker_free(checker);
}

// The library takes the string from Cargo.toml, so this ties the macros to that too.
static void versions_agree(void) {
    char from_macros[32];
    sprintf(from_macros, "%d.%d.%d", MW_VERSION_MAJOR, MW_VERSION_MINOR, MW_VERSION_PATCH);
    CHECK(equal(mw_version_string(), from_macros));
    CHECK(MW_VERSION == MW_VERSION_MAJOR * 1000000 + MW_VERSION_MINOR * 1000 + MW_VERSION_PATCH);
    CHECK(mw_version() == MW_VERSION);
}

static void a_vocabulary_keeps_what_it_was_given(void) {
    size_t count;
    CHECK(mw_vocabulary_logits_width(vocabulary) == WIDTH);
    CHECK(mw_vocabulary_mask_words(vocabulary) == WORDS);
    CHECK(spells(vocabulary, TRUE, "true") && spells(vocabulary, PADDING, ""));
    CHECK(!mw_vocabulary_token_bytes(vocabulary, WIDTH).data);
    CHECK(mw_vocabulary_is_special(vocabulary, SPECIAL) &&
          !mw_vocabulary_is_special(vocabulary, TRUE));
    CHECK(*mw_vocabulary_stop_tokens(vocabulary, &count) == END && count == 1);
}

static void tokenizer_files_are_read(void) {
    mw_vocabulary *read;
    OK(mw_vocabulary_from_tiktoken(TEXT("ew== 0\nfQ== 1\n"), MARKS(STOP_AT(2)), &read, NULL));
    CHECK(spells(read, 1, "}") && mw_vocabulary_logits_width(read) == 3);
    mw_vocabulary_free(read);

    const char *json = JSON({
        "version": "1.0",
        "model": {"type": "Unigram", "unk_id": 0, "vocab": [["<unk>", 0.0], ["\u2581a", -1.0]]},
        "decoder": {"type": "Metaspace", "replacement": "\u2581", "prepend_scheme": "always"}
    });
    OK(mw_vocabulary_from_tokenizer_json(TEXT(json), MARKS(STOP_AT(2)), &read, NULL));
    CHECK(spells(read, 1, " a") && mw_vocabulary_is_special(read, 0));
    mw_vocabulary_free(read);
}

static void bad_vocabularies_are_named(void) {
    mw_vocabulary *out = NULL;
    const mw_vocabulary_options *marks = MARKS(STOP_AT(2));
    FAILS(MW_ERROR_NO_STOP_TOKEN, mw_vocabulary_from_tokens(NULL, 0, NULL, &out, &error));
    FAILS(MW_ERROR_TOKEN_OUT_OF_RANGE,
          mw_vocabulary_from_tokens(NULL, 0, MARKS(STOP_AT(2), .logits_width = 2), &out, &error));
    FAILS(MW_ERROR_VOCABULARY_TOO_LARGE,
          mw_vocabulary_from_tokens(NULL, 0, MARKS(STOP_AT(MW_MAX_LOGITS_WIDTH)), &out, &error));
    FAILS(MW_ERROR_MALFORMED_TOKENIZER,
          mw_vocabulary_from_tiktoken(TEXT("ew== 0\n?"), marks, &out, &error));
    CHECK(mw_error_line(error) == 2);
    FAILS(MW_ERROR_MALFORMED_TOKENIZER,
          mw_vocabulary_from_tokenizer_json(TEXT("{"), marks, &out, &error));
    const char *word_piece = JSON({
        "version": "1.0",
        "model": {"type": "WordPiece", "unk_token": "a", "vocab": {"a": 0},
                  "continuing_subword_prefix": "##", "max_input_chars_per_word": 100},
        "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": true}
    });
    FAILS(MW_ERROR_UNSUPPORTED_TOKENIZER,
          mw_vocabulary_from_tokenizer_json(TEXT(word_piece), marks, &out, &error));
    CHECK(!out);
}

static void each_json_option_overrides_its_preset(void) {
    const char *schema =
        JSON({"properties": {"a": {"type": "integer"}, "b": {}}, "required": ["a"]});
    char spaced[2000];
    sprintf(spaced, "{%1900s\"a\":1}", "");
    const uint32_t spec = MW_JSON_PRESET_SPEC;
    const struct {
        const char *only_spec_takes;
        const mw_json_options *loosened, *tightened;
    } cases[] = {
        {JSON({"b": 1, "a": 1}), SPELLING(.property_order = MW_PROPERTY_ORDER_ANY),
              SPELLING(.preset = spec, .property_order = MW_PROPERTY_ORDER_AFTER_REQUIRED)},
         {JSON({"a": 1, "c": 1}), SPELLING(.undeclared_keys = MW_SWITCH_ON),
               SPELLING(.preset = spec, .undeclared_keys = MW_SWITCH_OFF)},
          {spaced, SPELLING(.whitespace = MW_WHITESPACE_ANY),
           SPELLING(.preset = spec, .whitespace = MW_WHITESPACE_BOUNDED)},
          {JSON({"a": 1.0}), SPELLING(.numbers = MW_NUMBERS_ANY),
                SPELLING(.preset = spec, .numbers = MW_NUMBERS_BOUNDED)},
           {"{\"\\u0061\": 1}", SPELLING(.escapes = MW_ESCAPES_ANY),
            SPELLING(.preset = spec, .escapes = MW_ESCAPES_USUAL)},
         };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *text = cases[i].only_spec_takes;
        CHECK(!accepts(schema, text, NULL) && accepts(schema, text, SPELLING(.preset = spec)));
        CHECK(accepts(schema, text, cases[i].loosened) &&
              !accepts(schema, text, cases[i].tightened));
    }

    const char *optional = JSON({"properties": {"a": {}, "b": {}}});
    const char *swapped = JSON({"b": 1, "a": 1});
    CHECK(accepts(optional, swapped, SPELLING(.property_order = MW_PROPERTY_ORDER_AFTER_REQUIRED)));
    CHECK(!accepts(optional, swapped, SPELLING(.property_order = MW_PROPERTY_ORDER_DECLARED)));

    const char *nullable = JSON({"type": "string", "nullable": true});
    CHECK(accepts(nullable, "null", NULL) && !accepts(nullable, "null", SPELLING(.preset = spec)));
    CHECK(!accepts(nullable, "null", SPELLING(.openapi = MW_SWITCH_OFF)));
    CHECK(accepts(nullable, "null", SPELLING(.preset = spec, .openapi = MW_SWITCH_ON)));
}

static void references_reach_supplied_documents(void) {
    const char *schema = JSON({"$ref": "urn:example:one"});
    mw_document documents[2] = {{{TEXT("urn:example:one")}, {TEXT(JSON({"const": 1}))}}};
    const mw_json_options *options = SPELLING(.documents = documents, .document_count = 1);
    CHECK(accepts(schema, "1", options) && !accepts(schema, "2", options));
    refuses_schema(MW_ERROR_DANGLING_REFERENCE, schema, NULL, NULL);

    documents[0].text = (mw_bytes){TEXT(JSON({"type": 1}))};
    refuses_schema(MW_ERROR_INVALID, schema, options, NULL);
    CHECK(equal(mw_error_document(error), "urn:example:one") &&
          equal(mw_error_pointer(error), "/type"));

    documents[1] = documents[0];
    refuses_schema(MW_ERROR_ARGUMENT, schema, SPELLING(.documents = documents, .document_count = 2),
                   NULL);
    CHECK(mentions("twice"));
}

static void refusals_have_a_kind_and_a_place(void) {
    refuses_schema(MW_ERROR_SYNTAX, "{\n  ?", NULL, NULL);
    CHECK(mw_error_line(error) == 2 && mw_error_column(error) == 3 && !mw_error_pointer(error));
    refuses_schema(MW_ERROR_INVALID, "{\"properties\": {\"\\u0000\": {\"type\": \"int\"}}}", NULL,
                   NULL);
    CHECK(equal(mw_error_pointer(error), "/properties/\\u0000/type"));
    CHECK(!mw_error_document(error) && mw_error_line(error) == 0 &&
          mw_error_limit(error) == MW_LIMIT_NONE);
    refuses_schema(MW_ERROR_UNSUPPORTED, JSON({"pattern": "(a+)\\1"}), NULL, NULL);
    CHECK(equal(mw_error_pointer(error), "/pattern"));
    refuses_schema(MW_ERROR_UNSATISFIABLE, "false", NULL, NULL);
    CHECK(equal(mw_error_pointer(error), ""));
}

static void limits_are_set_and_named(void) {
    const char *schema = JSON({"items": {"items": {"pattern": "^a+$"}}});
    refuses_schema(MW_ERROR_LIMIT_EXCEEDED, schema, NULL, SETTINGS(.source_size = 8));
    CHECK(mw_error_limit(error) == MW_LIMIT_SOURCE_SIZE);
    refuses_schema(MW_ERROR_LIMIT_EXCEEDED, schema, NULL, SETTINGS(.source_nesting = 2));
    CHECK(mw_error_limit(error) == MW_LIMIT_SOURCE_NESTING);
    refuses_schema(MW_ERROR_LIMIT_EXCEEDED, schema, NULL, SETTINGS(.compile_work = 1));
    CHECK(mw_error_limit(error) == MW_LIMIT_COMPILE_WORK);

    mw_compiler *shallow;
    OK(mw_compiler_new(vocabulary, SETTINGS(.output_depth = 2), &shallow, NULL));
    mw_matcher *matcher = start_with(shallow, "true", NULL);
    FAILS(MW_ERROR_LIMIT_EXCEEDED, mw_matcher_accept_bytes(matcher, TEXT("[[[["), &error));
    CHECK(mw_error_limit(error) == MW_LIMIT_OUTPUT_DEPTH);
    mw_matcher_free(matcher);
    mw_compiler_free(shallow);
}

static void other_settings_change_no_mask(void) {
    const mw_compiler_options *settings[] = {
        NULL,
        SETTINGS(.precompute = MW_PRECOMPUTE_NONE, .threads = 1),
        SETTINGS(.precompute = MW_PRECOMPUTE_ALL, .threads = 2),
        SETTINGS(.precompute_work = 1, .grammar_cache_bytes = 1, .pattern_cache_bytes = 1,
                 .lexeme_cache_bytes = 1, .mask_cache_bytes = 1),
    };
    for (size_t i = 0; i < COUNT(settings); i++) {
        mw_compiler *own;
        uint32_t mask[WORDS];
        OK(mw_compiler_new(vocabulary, settings[i], &own, NULL));
        mw_matcher *matcher = start_with(own, JSON({"pattern": "^[a-c]{3}$"}), NULL);
        mw_compiler_free(own);
        OK(mw_matcher_accept_bytes(matcher, TEXT("\"cab"), NULL));
        OK(mw_matcher_fill_next_token_bitmask(matcher, mask, WORDS, NULL));
        CHECK(has_only(mask, WORDS, '"'));
        mw_matcher_free(matcher);
    }
}

static void response_formats_are_read(void) {
    const struct {
        const char *format;
        bool takes_prose, takes_any_object;
    } cases[] = {
        {JSON({"type": "text"}), true, true},
         {JSON({"type": "json_object"}), false, true},
          {JSON({"type": "json_schema", "json_schema": {"name": "n", "schema": {"const": 1}}}),
         false,
                 false},
          };
    mw_checker *checker;
    mw_grammar *grammar;
    mw_matcher *matcher;
    OK(mw_checker_new(NULL, &checker, NULL));
    for (size_t i = 0; i < COUNT(cases); i++) {
        OK(mw_checker_check_response_format(checker, TEXT(cases[i].format), NULL, NULL));
        OK(mw_compiler_compile_response_format(compiler, TEXT(cases[i].format), NULL, &grammar,
                                               NULL));
        OK(mw_matcher_new(grammar, &matcher, NULL));
        CHECK(completes(matcher, "Sure!") == cases[i].takes_prose);
        OK(mw_matcher_new(grammar, &matcher, NULL));
        CHECK(completes(matcher, JSON({"a": 1})) == cases[i].takes_any_object);
        mw_grammar_free(grammar);
    }
    const char *yaml = JSON({"type": "yaml"});
    FAILS(MW_ERROR_INVALID, mw_checker_check_response_format(checker, TEXT(yaml), NULL, &error));
    FAILS(MW_ERROR_INVALID,
          mw_compiler_compile_response_format(compiler, TEXT(yaml), NULL, &grammar, &error));
    CHECK(equal(mw_error_pointer(error), "/type"));
    mw_checker_free(checker);
}

static void each_kind_of_constraint_holds(void) {
    const char *tag = JSON({"type": "structural_tag", "format": {
        "type": "tag", "begin": "<a>", "content": {"type": "regex", "pattern": "x+"}, "end": "</a>"
    }});
    const mw_bytes choices[] = {{TEXT("a|b")}, {NULL, 0}};
    const struct {
        const mw_constraint *constraint;
        const char *good, *bad;
    } cases[] = {
        {MAKE(literal, TEXT(".*")), ".*", "ab"},
        {MAKE(choice, choices, 2), "a|b", "a"},
        {MAKE(choice, choices, 2), "", "b"},
        {MAKE(regex, TEXT("[0-9]+")), "42", "42a"},
        {MAKE(json_schema, TEXT(JSON({"type": "integer"})), SPELLING(.numbers = MW_NUMBERS_ANY)),
         "1.0", "1.5"},
        {MAKE(structural_tag, TEXT(tag), NULL), "<a>xx</a>", "<a>y</a>"},
        {MAKE(text_until, TEXT(";"), NULL), "so;", "so;;"},
        {MAKE(from_request, TEXT(JSON({"guided_choice": ["yes"]})), NULL), "yes", "no"},
    };
    mw_checker *checker;
    OK(mw_checker_new(NULL, &checker, NULL));
    for (size_t i = 0; i < COUNT(cases); i++) {
        OK(mw_checker_check(checker, cases[i].constraint, &error));
        CHECK(matches(cases[i].constraint, cases[i].good));
        CHECK(!matches(cases[i].constraint, cases[i].bad));
    }
    mw_checker_free(checker);

    uint32_t mask[WORDS];
    mw_matcher *matcher = start_constraint(MAKE(literal, TEXT("<s>")));
    OK(mw_matcher_fill_next_token_bitmask(matcher, mask, WORDS, NULL));
    CHECK(has_only(mask, WORDS, SPECIAL));
    mw_matcher_free(matcher);

    refuses_constraint(MW_ERROR_UNSATISFIABLE, MAKE(choice, NULL, 0));
    refuses_constraint(MW_ERROR_INVALID, MAKE(regex, TEXT("ab)")));
    CHECK(mw_error_line(error) == 1 && mw_error_column(error) == 3);
}

static void each_grammar_syntax_is_read(void) {
    const char *nested = "root ::= \"(\" root \")\" | \"x\"";
    const mw_constraint *grammars[] = {
        MAKE(grammar, TEXT(nested), MW_GRAMMAR_SYNTAX_GBNF),
        MAKE(grammar, TEXT(nested), MW_GRAMMAR_SYNTAX_EBNF),
        MAKE(grammar, TEXT("start: \"(\" start \")\" | \"x\""), MW_GRAMMAR_SYNTAX_LARK),
    };
    for (size_t i = 0; i < COUNT(grammars); i++) {
        CHECK(matches(grammars[i], "((x))") && !matches(grammars[i], "((x)"));
    }
    refuses_constraint(MW_ERROR_DANGLING_REFERENCE,
                       MAKE(grammar, TEXT("root ::= a\na ::= b"), MW_GRAMMAR_SYNTAX_GBNF));
    CHECK(mw_error_line(error) == 2 && mw_error_column(error) == 7);
    refuses_constraint(MW_ERROR_UNSATISFIABLE,
                       MAKE(grammar, TEXT("root ::= \"a\" root"), MW_GRAMMAR_SYNTAX_GBNF));
    CHECK(mentions("endless"));
}

static void constraints_compose(void) {
    mw_constraint *dash, *digit = MAKE(regex, TEXT("[0-9]"));
    OK(mw_constraint_literal(TEXT("-"), &dash, NULL));
    mw_constraint *item = MAKE(sequence, PARTS(dash, digit));
    mw_constraint *either = MAKE(one_of, PARTS(dash, digit));
    mw_constraint_free(dash);
    CHECK(matches(either, "-") && matches(either, "1") && !matches(either, "-1"));

    mw_constraint *few = MAKE(repeat, item, 1, 2);
    CHECK(!matches(few, "") && matches(few, "-1-2") && !matches(few, "-1-2-3"));
    CHECK(matches(MAKE(repeat, item, 0, UINT64_MAX), "-1-2-3"));
    CHECK(matches(MAKE(sequence, NULL, 0), ""));
    refuses_constraint(MW_ERROR_UNSATISFIABLE, MAKE(one_of, NULL, 0));
    refuses_constraint(MW_ERROR_UNSATISFIABLE, MAKE(repeat, item, 2, 1));

    mw_constraint *deep = digit;
    for (int level = 1; level < 256; level++) {
        deep = MAKE(sequence, PARTS(deep));
    }
    CHECK(matches(deep, "7"));
    refuses_constraint(MW_ERROR_LIMIT_EXCEEDED, MAKE(repeat, deep, 0, 1));
}

static void reasoning_comes_before_the_answer(void) {
    mw_constraint *yes = MAKE(literal, TEXT("yes"));
    CHECK(matches(MAKE(after_reasoning, yes, NULL), "<think>Hm.</think>\nyes"));
    for (uint32_t start = 0; start <= MW_REASONING_START_OPTIONAL; start++) {
        const mw_reasoning *marks = REASONING(.start = start, .begin = {"(", 1}, .end = {")", 1});
        mw_constraint *reasoned = MAKE(after_reasoning, yes, marks);
        CHECK(matches(reasoned, "(Hm.)yes") && !matches(reasoned, "(Hm.)no"));
        CHECK(matches(reasoned, "Hm.)yes") == (start == MW_REASONING_START_IN_PROMPT));
        CHECK(matches(reasoned, "yes") == (start == MW_REASONING_START_OPTIONAL));
    }
    const char *body = JSON({"guided_regex": "yes"});
    CHECK(answers(body, REQUEST(.reasoning = REASONING(.end = {")", 1})), "Hm.)yes"));
}

static void a_cap_forces_the_marker(void) {
    mw_constraint *yes = MAKE(literal, TEXT("yes"));
    for (uint32_t cap = 0; cap <= 2; cap += 2) {
        const mw_reasoning *marks =
            REASONING(.begin = {"", 0}, .end = {")", 1}, .max_tokens = &cap);
        const mw_constraint *capped[] = {MAKE(text_until, TEXT(")"), &cap),
                                         MAKE(after_reasoning, yes, marks)};
        for (size_t i = 0; i < COUNT(capped); i++) {
            uint32_t mask[WORDS];
            mw_matcher *matcher = start_constraint(capped[i]);
            for (uint32_t written = 0; written < cap; written++) {
                OK(mw_matcher_accept_token(matcher, TRUE, &error));
            }
            OK(mw_matcher_fill_next_token_bitmask(matcher, mask, WORDS, NULL));
            CHECK(has_only(mask, WORDS, ')'));
            mw_matcher_free(matcher);
        }
    }
}

static void only_a_free_grammar_is_unconstrained(void) {
    mw_grammar *grammar;
    mw_constraint *anything;
    OK(mw_constraint_anything(&anything, NULL));
    OK(mw_compiler_compile(compiler, anything, &grammar, NULL));
    mw_constraint_free(anything);
    CHECK(mw_grammar_is_unconstrained(grammar));
    mw_grammar_free(grammar);

    const char *bodies[] = {JSON({"messages": []}), JSON({"guided_regex": "a"})};
    for (size_t i = 0; i < COUNT(bodies); i++) {
        OK(mw_compiler_compile_request(compiler, TEXT(bodies[i]), NULL, &grammar, NULL));
        CHECK(mw_grammar_is_unconstrained(grammar) == (i == 0));
        mw_grammar_free(grammar);
    }
    CHECK(!mw_grammar_is_unconstrained(NULL));
}

static const char *const MUST_CALL = JSON({
    "tool_choice": "required",
    "tools": [{"type": "function", "function": {"name": "f", "parameters": {
        "type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]
    }}}]
});

static void requests_are_read(void) {
    mw_request_options *options = REQUEST(.tool_format_name = {TEXT("mistral_args")});
    mw_checker *checker;
    OK(mw_checker_new(NULL, &checker, NULL));
    OK(mw_checker_check_request(checker, TEXT(MUST_CALL), options, &error));
    mw_checker_free(checker);

    CHECK(answers(MUST_CALL, options, "[TOOL_CALLS]f[ARGS]{\"n\": 1}"));
    CHECK(!answers(MUST_CALL, options, "[TOOL_CALLS]f[ARGS]{\"n\": 1.0}"));
    options->json = SPELLING(.numbers = MW_NUMBERS_ANY);
    CHECK(answers(MUST_CALL, options, "[TOOL_CALLS]f[ARGS]{\"n\": 1.0}"));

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
        *cases[i].field = 9;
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
        {"`start`", REQUEST(.reasoning = REASONING(.start = 3))},
        {"`end`", REQUEST(.reasoning = REASONING(.end = missing))},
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

static void misused_constraints_are_refused(void) {
    mw_constraint *out = NULL, *part = MAKE(literal, TEXT("a"));
    mw_grammar *grammar = NULL;
    REFUSES("out", mw_constraint_anything(NULL, &error));
    REFUSES("text", mw_constraint_literal(TEXT("\xff"), &out, &error));
    REFUSES("texts", mw_constraint_choice(NULL, 1, &out, &error));
    REFUSES("texts", mw_constraint_choice(&(mw_bytes){NULL, 1}, 1, &out, &error));
    REFUSES("pattern", mw_constraint_regex(NULL, 1, &out, &error));
    REFUSES("syntax", mw_constraint_grammar(TEXT(""), 3, &out, &error));
    REFUSES("schema", mw_constraint_json_schema(NULL, 1, NULL, &out, &error));
    REFUSES("tag", mw_constraint_structural_tag(NULL, 1, NULL, &out, &error));
    REFUSES("marker", mw_constraint_text_until(NULL, 1, NULL, &out, &error));
    REFUSES("body", mw_constraint_from_request(NULL, 1, NULL, &out, &error));
    FAILS(MW_ERROR_SYNTAX, mw_constraint_from_request(TEXT("{"), NULL, &out, &error));
    REFUSES("parts", mw_constraint_sequence(PARTS(part, NULL), &out, &error));
    REFUSES("parts", mw_constraint_one_of(NULL, 1, &out, &error));
    REFUSES("part", mw_constraint_repeat(NULL, 0, 1, &out, &error));
    REFUSES("answer", mw_constraint_after_reasoning(NULL, NULL, &out, &error));
    REFUSES("compiler", mw_compiler_compile(NULL, part, &grammar, &error));
    REFUSES("compiler", mw_compiler_compile_request(NULL, TEXT("{}"), NULL, &grammar, &error));
    REFUSES("checker", mw_checker_check(NULL, part, &error));
    REFUSES("checker", mw_checker_check_request(NULL, TEXT("{}"), NULL, &error));
    refuses_constraint(MW_ERROR_ARGUMENT, NULL);
    CHECK(mentions("`constraint`") && !out && !grammar);
    mw_constraint_free(NULL);
}

static void masks_are_exact_and_padded_with_zeros(void) {
    mw_matcher *matcher = start(JSON({"type": "string"}));
    uint32_t mask[WORDS + 1];
    memset(mask, 0xff, sizeof mask);
    OK(mw_matcher_accept_token(matcher, '"', NULL));
    OK(mw_matcher_fill_next_token_bitmask(matcher, mask, COUNT(mask), NULL));
    for (uint32_t id = 0; id < COUNT(mask) * 32; id++) {
        CHECK(has(mask, id) == mw_matcher_allows_token(matcher, id));
        CHECK(id <= TRUE || !has(mask, id));
    }
    CHECK(has(mask, TRUE));
    mw_matcher_free(matcher);
}

static void a_matcher_stops_forks_and_goes_back(void) {
    mw_matcher *matcher = start(JSON({"type": "boolean"})), *fork;
    uint32_t mask[WORDS];
    OK(mw_matcher_accept_token(matcher, TRUE, NULL));
    CHECK(mw_matcher_can_stop(matcher) && !mw_matcher_is_stopped(matcher));
    OK(mw_matcher_accept_token(matcher, END, NULL));
    OK(mw_matcher_rollback(matcher, 0, NULL));
    CHECK(mw_matcher_is_stopped(matcher) && mw_matcher_steps(matcher) == 2);
    OK(mw_matcher_fill_next_token_bitmask(matcher, mask, WORDS, NULL));
    CHECK(has_only(mask, WORDS, END));

    OK(mw_matcher_fork(matcher, &fork, NULL));
    OK(mw_matcher_reset(matcher, NULL));
    CHECK(mw_matcher_steps(matcher) == 0 && completes(matcher, "false"));
    CHECK(mw_matcher_is_stopped(fork));
    OK(mw_matcher_rollback(fork, 2, NULL));
    CHECK(!mw_matcher_can_stop(fork) && completes(fork, "false"));
}

static void a_refusal_changes_nothing(void) {
    mw_matcher *matcher = start(JSON({"type": "boolean"}));
    uint32_t mask[WORDS - 1];
    OK(mw_matcher_accept_token(matcher, 't', NULL));
    FAILS(MW_ERROR_REJECTED, mw_matcher_accept_token(matcher, END, &error));
    FAILS(MW_ERROR_TOKEN_OUT_OF_RANGE, mw_matcher_accept_token(matcher, (uint32_t)-1, &error));
    FAILS(MW_ERROR_REJECTED, mw_matcher_accept_bytes(matcher, TEXT("ruth"), &error));
    CHECK(mw_error_offset(error) == 2);
    FAILS(MW_ERROR_ROLLBACK_TOO_FAR, mw_matcher_rollback(matcher, 2, &error));
    FAILS(MW_ERROR_MASK_TOO_SHORT,
          mw_matcher_fill_next_token_bitmask(matcher, mask, COUNT(mask), &error));
    FAILS(MW_ERROR_MASK_TOO_SHORT, mw_matcher_fill_next_token_bitmask(matcher, NULL, 0, &error));
    FAILS(MW_ERROR_NO_STOP_TOKEN, mw_matcher_set_stop_tokens(matcher, NULL, 0, &error));
    CHECK(mw_matcher_steps(matcher) == 1 && completes(matcher, "rue"));
}

static void a_missing_byte_is_named(void) {
    mw_vocabulary *poor;
    mw_compiler *own;
    uint32_t mask;
    OK(mw_vocabulary_from_tokens(&(mw_bytes){"x", 1}, 1, MARKS(STOP_AT(1)), &poor, NULL));
    OK(mw_compiler_new(poor, NULL, &own, NULL));
    mw_vocabulary_free(poor);
    mw_matcher *matcher = start_with(own, "true", NULL);
    FAILS(MW_ERROR_VOCABULARY_LACKS_BYTE,
          mw_matcher_fill_next_token_bitmask(matcher, &mask, 1, &error));
    mw_matcher_free(matcher);
    mw_compiler_free(own);
}

static void a_matcher_has_its_own_stop_tokens(void) {
    mw_matcher *matcher = start("true");
    size_t count;
    CHECK(*mw_matcher_stop_tokens(matcher, &count) == END && count == 1);
    OK(mw_matcher_set_stop_tokens(matcher, (uint32_t[]){SPECIAL, PADDING}, 2, NULL));
    const uint32_t *lent = mw_matcher_stop_tokens(matcher, &count);
    CHECK(count == 2);
    OK(mw_matcher_set_stop_tokens(matcher, lent, 1, NULL));
    OK(mw_matcher_accept_token(matcher, TRUE, NULL));
    CHECK(mw_matcher_allows_token(matcher, SPECIAL) && !mw_matcher_allows_token(matcher, END));
    mw_matcher_free(matcher);
}

static void handles_outlive_their_sources(void) {
    mw_matcher *matcher = start(JSON({"const": 1}));
    mw_grammar *grammar, *clone;
    mw_vocabulary *of_grammar, *of_compiler;
    OK(mw_matcher_grammar(matcher, &grammar, NULL));
    mw_matcher_free(matcher);
    OK(mw_grammar_clone(grammar, &clone, NULL));
    mw_grammar_free(grammar);
    OK(mw_grammar_vocabulary(clone, &of_grammar, NULL));
    OK(mw_compiler_vocabulary(compiler, &of_compiler, NULL));
    OK(mw_matcher_new(clone, &matcher, NULL));
    mw_grammar_free(clone);
    CHECK(completes(matcher, "1") && spells(of_grammar, TRUE, "true") &&
          spells(of_compiler, TRUE, "true"));
    mw_vocabulary_free(of_grammar);
    mw_vocabulary_free(of_compiler);
}

static void a_bad_row_spoils_no_other(void) {
    // Enough rows for threads to take part.
    enum { ROWS = 300, STRIDE = WORDS + 2, MISSING = 2, REPEATED = 5, UNTOUCHED = 7 };
    static uint32_t masks[ROWS][STRIDE];
    mw_matcher *owned[ROWS], *rows[ROWS];
    mw_status statuses[ROWS];
    mw_compiler *threaded;
    OK(mw_compiler_new(vocabulary, SETTINGS(.threads = 2), &threaded, NULL));
    for (size_t row = 0; row < ROWS; row++) {
        rows[row] = owned[row] = start(JSON({"const": false}));
        OK(mw_matcher_accept_bytes(rows[row], "false", 1 + row % 4, NULL));
    }

    masks[MISSING][0] = masks[REPEATED][0] = UNTOUCHED;
    rows[MISSING] = NULL;
    rows[REPEATED] = rows[0];
    FAILS(MW_ERROR_ROW_FAILED,
          mw_compiler_fill_next_token_bitmasks(threaded, rows, ROWS, (uint32_t *)masks, STRIDE,
                                               statuses, &error));
    CHECK(mentions("row 2"));
    for (size_t row = 0; row < ROWS; row++) {
        if (row == MISSING || row == REPEATED) {
            CHECK(statuses[row] == MW_ERROR_ARGUMENT && masks[row][0] == UNTOUCHED);
        } else {
            CHECK(statuses[row] == MW_OK && has_only(masks[row], STRIDE, "alse"[row % 4]));
        }
    }

    OK(mw_compiler_fill_next_token_bitmasks(threaded, owned, ROWS, (uint32_t *)masks, STRIDE,
                                            statuses, NULL));
    CHECK(statuses[MISSING] == MW_OK && has_only(masks[MISSING], STRIDE, 's'));
    OK(mw_compiler_fill_next_token_bitmasks(threaded, NULL, 0, NULL, STRIDE, NULL, NULL));
    FAILS(MW_ERROR_ROW_FAILED, mw_compiler_fill_next_token_bitmasks(
                                   threaded, rows, 2, (uint32_t *)masks, 1, statuses, &error));
    CHECK(statuses[0] == MW_ERROR_MASK_TOO_SHORT && statuses[1] == MW_ERROR_MASK_TOO_SHORT);

    for (size_t row = 0; row < ROWS; row++) {
        mw_matcher_free(owned[row]);
    }
    mw_compiler_free(threaded);
}

static void masks_apply_to_each_kind_of_logit(void) {
    enum { LOGITS = 70 };
    const uint32_t mask[] = {0x80000005, 0xfffffffe};
    float single[LOGITS];
    uint16_t half[LOGITS], brain[LOGITS];
    for (uint16_t id = 0; id < LOGITS; id++) {
        single[id] = half[id] = brain[id] = id;
    }
    OK(mw_apply_token_bitmask(single, LOGITS, mask, 2, NULL));
    OK(mw_apply_token_bitmask_f16(half, LOGITS, mask, 2, NULL));
    OK(mw_apply_token_bitmask_bf16(brain, LOGITS, mask, 2, NULL));
    for (uint16_t id = 0; id < LOGITS; id++) {
        bool allowed = id < 64 && has(mask, id);
        CHECK(single[id] == (allowed ? id : -INFINITY));
        CHECK(half[id] == (allowed ? id : 0xfc00) && brain[id] == (allowed ? id : 0xff80));
    }
}

static void null_handles_are_refused(void) {
    mw_vocabulary *tokens = NULL;
    mw_compiler *own = NULL;
    mw_grammar *grammar = NULL;
    mw_matcher *matcher = NULL;
    REFUSES("vocabulary", mw_compiler_new(NULL, NULL, &own, &error));
    REFUSES("compiler",
            mw_compiler_compile_json_schema(NULL, TEXT("true"), NULL, &grammar, &error));
    REFUSES("compiler",
            mw_compiler_compile_response_format(NULL, TEXT("null"), NULL, &grammar, &error));
    REFUSES("compiler", mw_compiler_vocabulary(NULL, &tokens, &error));
    REFUSES("compiler", mw_compiler_fill_next_token_bitmasks(NULL, NULL, 0, NULL, 0, NULL, &error));
    REFUSES("checker", mw_checker_check_json_schema(NULL, TEXT("true"), NULL, &error));
    REFUSES("checker", mw_checker_check_response_format(NULL, TEXT("null"), NULL, &error));
    REFUSES("grammar", mw_grammar_clone(NULL, &grammar, &error));
    REFUSES("grammar", mw_grammar_vocabulary(NULL, &tokens, &error));
    REFUSES("grammar", mw_matcher_new(NULL, &matcher, &error));
    REFUSES("matcher", mw_matcher_fork(NULL, &matcher, &error));
    REFUSES("matcher", mw_matcher_grammar(NULL, &grammar, &error));
    REFUSES("matcher", mw_matcher_fill_next_token_bitmask(NULL, NULL, 0, &error));
    REFUSES("matcher", mw_matcher_accept_token(NULL, 0, &error));
    REFUSES("matcher", mw_matcher_accept_bytes(NULL, NULL, 0, &error));
    REFUSES("matcher", mw_matcher_rollback(NULL, 0, &error));
    REFUSES("matcher", mw_matcher_reset(NULL, &error));
    REFUSES("matcher", mw_matcher_set_stop_tokens(NULL, NULL, 0, &error));
    CHECK(!tokens && !own && !grammar && !matcher);
}

static void null_handles_read_as_zero(void) {
    size_t count = 1;
    mw_vocabulary_free(NULL);
    mw_compiler_free(NULL);
    mw_checker_free(NULL);
    mw_grammar_free(NULL);
    mw_matcher_free(NULL);
    mw_error_free(NULL);
    CHECK(!mw_vocabulary_logits_width(NULL) && !mw_vocabulary_mask_words(NULL));
    CHECK(!mw_vocabulary_token_bytes(NULL, 0).data && !mw_vocabulary_is_special(NULL, 0));
    CHECK(!mw_vocabulary_stop_tokens(NULL, &count) && count == 0 &&
          !mw_matcher_stop_tokens(NULL, NULL));
    CHECK(!mw_matcher_allows_token(NULL, 0) && !mw_matcher_steps(NULL));
    CHECK(!mw_matcher_can_stop(NULL) && !mw_matcher_is_stopped(NULL));
    CHECK(mw_error_status(NULL) == MW_OK && !mw_error_message(NULL) && !mw_error_limit(NULL));
    CHECK(!mw_error_document(NULL) && !mw_error_pointer(NULL));
    CHECK(!mw_error_line(NULL) && !mw_error_column(NULL) && !mw_error_offset(NULL));
}

static void bad_buffers_are_refused(void) {
    mw_matcher *matcher = start("true"), *rows[] = {matcher, NULL};
    mw_vocabulary *tokens;
    mw_grammar *grammar;
    mw_status statuses[2];
    uint32_t mask[WORDS + 1] = {0};
    uint32_t *misaligned = (uint32_t *)((uintptr_t)mask + 1);
    REFUSES("out", mw_matcher_fork(matcher, NULL, &error));
    REFUSES("tokens", mw_vocabulary_from_tokens(NULL, 1, NULL, &tokens, &error));
    REFUSES("data", mw_vocabulary_from_tokens(&(mw_bytes){NULL, 1}, 1, NULL, &tokens, &error));
    REFUSES("stop_tokens",
            mw_vocabulary_from_tokens(NULL, 0, MARKS(.stop_token_count = 1), &tokens, &error));
    REFUSES("schema", mw_compiler_compile_json_schema(compiler, NULL, 1, NULL, &grammar, &error));
    REFUSES("schema",
            mw_compiler_compile_json_schema(compiler, TEXT("\"\xff\""), NULL, &grammar, &error));
    REFUSES("bytes", mw_matcher_accept_bytes(matcher, "1", SIZE_MAX, &error));
    REFUSES("mask", mw_matcher_fill_next_token_bitmask(matcher, NULL, WORDS, &error));
    REFUSES("mask", mw_matcher_fill_next_token_bitmask(matcher, misaligned, WORDS, &error));
    REFUSES("logits", mw_apply_token_bitmask(NULL, 1, mask, WORDS, &error));
    REFUSES("matchers",
            mw_compiler_fill_next_token_bitmasks(compiler, NULL, 1, mask, WORDS, statuses, &error));
    REFUSES("statuses",
            mw_compiler_fill_next_token_bitmasks(compiler, rows, 1, mask, WORDS, NULL, &error));
    const size_t wraps = SIZE_MAX / 2 + 1;
    REFUSES("masks",
            mw_compiler_fill_next_token_bitmasks(compiler, rows, 2, mask, wraps, statuses, &error));
    mw_matcher_free(matcher);
}

static void unknown_enum_values_are_refused(void) {
    const struct {
        const char *field;
        const mw_json_options *options;
    } cases[] = {
        {"`preset`", SPELLING(.preset = 2)},
        {"`property_order`", SPELLING(.property_order = 4)},
        {"`undeclared_keys`", SPELLING(.undeclared_keys = 3)},
        {"`whitespace`", SPELLING(.whitespace = 6)},
        {"`numbers`", SPELLING(.numbers = 3)},
        {"`escapes`", SPELLING(.escapes = UINT32_MAX)},
        {"`openapi`", SPELLING(.openapi = 3)},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        refuses_schema(MW_ERROR_ARGUMENT, "true", cases[i].options, NULL);
        CHECK(mentions(cases[i].field));
    }
    mw_compiler *own;
    REFUSES("precompute", mw_compiler_new(vocabulary, SETTINGS(.precompute = 3), &own, &error));
}

static void struct_sizes_are_checked(void) {
    mw_vocabulary *tokens;
    mw_checker *checker;
    mw_grammar *grammar;
    REFUSES("struct_size",
            mw_vocabulary_from_tokens(NULL, 0, &(mw_vocabulary_options){0}, &tokens, &error));
    REFUSES("struct_size",
            mw_checker_new(&(mw_compiler_options){.struct_size = 8}, &checker, &error));

    // What a program built with a later header would pass.
    struct {
        mw_json_options known;
        uint64_t unknown;
    } later = {{.struct_size = sizeof later, .preset = MW_JSON_PRESET_SPEC}, 0};
    CHECK(accepts(JSON({"type": "integer"}), "1.0", &later.known));
    later.unknown = 1;
    REFUSES("options", mw_compiler_compile_json_schema(compiler, TEXT("true"), &later.known,
                                                       &grammar, &error));

    // A later field could hide in trailing padding, where the check above would miss it.
    CHECK(sizeof(mw_json_options) == offsetof(mw_json_options, document_count) + sizeof(size_t));
    CHECK(sizeof(mw_compiler_options) ==
          offsetof(mw_compiler_options, step_work) + sizeof(uint64_t));
    CHECK(sizeof(mw_vocabulary_options) ==
          offsetof(mw_vocabulary_options, logits_width) + sizeof(size_t));
    CHECK(sizeof(mw_request_options) == offsetof(mw_request_options, reasoning) + sizeof(void *));
    CHECK(sizeof(mw_tool_format) == offsetof(mw_tool_format, after_calls) + sizeof(mw_bytes));
    CHECK(sizeof(mw_reasoning) == offsetof(mw_reasoning, max_tokens) + sizeof(void *));
}

int main(void) {
    set_up();

    versions_agree();
    a_vocabulary_keeps_what_it_was_given();
    tokenizer_files_are_read();
    bad_vocabularies_are_named();
    each_json_option_overrides_its_preset();
    references_reach_supplied_documents();
    refusals_have_a_kind_and_a_place();
    limits_are_set_and_named();
    other_settings_change_no_mask();
    response_formats_are_read();
    each_kind_of_constraint_holds();
    constraints_compose();
    reasoning_comes_before_the_answer();
    a_cap_forces_the_marker();
    only_a_free_grammar_is_unconstrained();
    requests_are_read();
    each_field_of_a_tool_format_counts();
    bad_request_options_are_named();
    misused_constraints_are_refused();
    each_grammar_syntax_is_read();
    masks_are_exact_and_padded_with_zeros();
    a_matcher_stops_forks_and_goes_back();
    a_refusal_changes_nothing();
    a_missing_byte_is_named();
    a_matcher_has_its_own_stop_tokens();
    handles_outlive_their_sources();
    a_bad_row_spoils_no_other();
    masks_apply_to_each_kind_of_logit();
    null_handles_are_refused();
    null_handles_read_as_zero();
    bad_buffers_are_refused();
    unknown_enum_values_are_refused();
    struct_sizes_are_checked();

    while (kept_count > 0) {
        mw_constraint_free(kept[--kept_count]);
    }
    tear_down();
    puts("The C ABI's tests pass.");
}
