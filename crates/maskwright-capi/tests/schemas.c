// Compiling JSON Schemas: options, settings and refusals.

#include "support.h"

// The compiler and the checker must agree. The checker's error stays.
static void refuses_schema(mw_status status, const char *schema, const mw_json_options *options,
                           const mw_compiler_options *settings) {
    mw_compiler *own;
    mw_checker *own_checker;
    mw_grammar *grammar = NULL;
    mw_error *compile_error;
    OK(mw_compiler_new(vocabulary, settings, &own, NULL));
    OK(mw_checker_new(settings, &own_checker, NULL));
    FAILS(status, mw_checker_check_json_schema(own_checker, TEXT(schema), options, &error));
    CHECK(mw_compiler_compile_json_schema(own, TEXT(schema), options, &grammar, &compile_error) ==
          status);
    CHECK(!grammar && equal(mw_error_message(error), mw_error_message(compile_error)));
    mw_error_free(compile_error);
    mw_checker_free(own_checker);
    mw_compiler_free(own);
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
    refuses_schema(MW_ERROR_INVALID, "{\"properties\": {\"\\u0000\": {\"type\": \"whole\"}}}", NULL,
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
        OK(mw_compiler_new(vocabulary, settings[i], &own, NULL));
        mw_matcher *matcher = start_with(own, JSON({"pattern": "^[a-c]{3}$"}), NULL);
        mw_compiler_free(own);
        OK(mw_matcher_accept_bytes(matcher, TEXT("\"cab"), NULL));
        CHECK(allows_only(matcher, '"'));
        mw_matcher_free(matcher);
    }
}

static void unknown_enum_values_are_refused(void) {
    const struct {
        const char *field;
        const mw_json_options *options;
    } cases[] = {
        {"`preset`", SPELLING(.preset = 2)},
        {"`property_order`", SPELLING(.property_order = 4)},
        {"`undeclared_keys`", SPELLING(.undeclared_keys = 3)},
        {"`whitespace`", SPELLING(.whitespace = 7)},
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

int main(void) {
    set_up();
    each_json_option_overrides_its_preset();
    references_reach_supplied_documents();
    refusals_have_a_kind_and_a_place();
    limits_are_set_and_named();
    other_settings_change_no_mask();
    unknown_enum_values_are_refused();
    tear_down();
}
