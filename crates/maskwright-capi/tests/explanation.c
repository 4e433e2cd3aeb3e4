// Explanations, through the C ABI.

#include "support.h"

static const char *const PERSON =
    JSON({"properties": {"name": {"type": "string"}, "age": {"type": "integer", "maximum": 120}},
          "required": ["name"]});

static void a_keyword_is_named(void) {
    mw_matcher *matcher = start(PERSON);
    mw_explanation *why;
    OK(mw_matcher_accept_bytes(matcher, TEXT("{\"name\": \"Al\",\n"), &error));
    OK(mw_matcher_explain_bytes(matcher, TEXT("\"age\": 150}"), &why, &error));
    // It outlives its matcher.
    mw_matcher_free(matcher);
    CHECK(mw_explanation_cause(why) == MW_CAUSE_CONSTRAINT);
    CHECK(mw_explanation_offset(why) == 24);
    CHECK(mw_explanation_line(why) == 2 && mw_explanation_column(why) == 10);
    CHECK(equal(mw_explanation_pointer(why), "/age"));
    CHECK(equal(mw_explanation_source_pointer(why), "/properties/age/maximum"));
    CHECK(equal(mw_explanation_message(why), "expected an integer of at most 120, found 150"));
    CHECK(equal(mw_explanation_summary(why),
                "line 2, column 10, at /age: expected an integer of at most 120, found 150 "
                "(/properties/age/maximum)"));
    CHECK(!mw_explanation_source_document(why) && mw_explanation_source_line(why) == 0);
    CHECK(!mw_explanation_rule(why) && !mw_explanation_option(why));
    CHECK(mw_explanation_limit(why) == MW_LIMIT_NONE);
    mw_explanation_free(why);
}

static mw_cause cause_of(const mw_matcher *matcher, uint32_t token) {
    mw_explanation *why;
    OK(mw_matcher_explain_token(matcher, token, &why, &error));
    mw_cause cause = mw_explanation_cause(why);
    CHECK((why == NULL) == mw_matcher_allows_token(matcher, token));
    mw_explanation_free(why);
    return cause;
}

static void each_cause_is_told_apart(void) {
    mw_matcher *matcher = start(PERSON);
    mw_explanation *why;
    OK(mw_matcher_explain_bytes(matcher, TEXT("{\"age\": 1"), &why, &error));
    CHECK(mw_explanation_cause(why) == MW_CAUSE_JSON_OPTION);
    CHECK(equal(mw_explanation_option(why), "property_order"));
    mw_explanation_free(why);
    OK(mw_matcher_explain_stop(matcher, &why, &error));
    CHECK(mw_explanation_cause(why) == MW_CAUSE_ENDS_TOO_SOON);
    mw_explanation_free(why);

    CHECK(cause_of(matcher, '{') == MW_CAUSE_NONE);
    CHECK(cause_of(matcher, SPECIAL) == MW_CAUSE_CONSTRAINT);
    CHECK(cause_of(matcher, END) == MW_CAUSE_ENDS_TOO_SOON);
    CHECK(cause_of(matcher, WIDTH) == MW_CAUSE_TOKEN_OUT_OF_RANGE);
    OK(mw_matcher_accept_token(matcher, TRUE, &error));
    OK(mw_matcher_explain_stop(matcher, &why, &error));
    CHECK(why == NULL);
    OK(mw_matcher_accept_token(matcher, END, &error));
    CHECK(cause_of(matcher, ' ') == MW_CAUSE_STOPPED);
    mw_matcher_free(matcher);
}

static void a_limit_is_named(void) {
    mw_compiler *shallow;
    mw_explanation *why;
    OK(mw_compiler_new(vocabulary, SETTINGS(.output_depth = 1), &shallow, &error));
    mw_matcher *matcher = start_with(shallow, "{}", NULL);
    OK(mw_matcher_explain_bytes(matcher, TEXT("[[]]"), &why, &error));
    CHECK(mw_explanation_cause(why) == MW_CAUSE_LIMIT);
    CHECK(mw_explanation_limit(why) == MW_LIMIT_OUTPUT_DEPTH);
    mw_explanation_free(why);
    mw_matcher_free(matcher);
    mw_compiler_free(shallow);
}

static void a_rule_is_named(void) {
    const char *body = JSON({"guided_grammar": "root ::= pair\n pair ::= [a-z] \"=\" [0-9]"});
    mw_matcher *matcher = matcher_of(compile_request(body, NULL));
    mw_explanation *why;
    OK(mw_matcher_explain_bytes(matcher, "a=\0", 3, &why, &error));
    CHECK(equal(mw_explanation_message(why), "expected a digit, found \"\\u0000\""));
    CHECK(equal(mw_explanation_rule(why), "pair") && !mw_explanation_pointer(why));
    CHECK(equal(mw_explanation_source_pointer(why), "/guided_grammar"));
    CHECK(mw_explanation_source_line(why) == 2 && mw_explanation_source_column(why) == 2);
    mw_explanation_free(why);
    mw_matcher_free(matcher);
}

static void misuse_is_refused(void) {
    mw_matcher *matcher = start(PERSON);
    mw_explanation *const untouched = (mw_explanation *)matcher;
    mw_explanation *why = untouched;
    REFUSES("matcher", mw_matcher_explain_token(NULL, 0, &why, &error));
    REFUSES("matcher", mw_matcher_explain_bytes(NULL, TEXT("x"), &why, &error));
    REFUSES("matcher", mw_matcher_explain_stop(NULL, &why, &error));
    REFUSES("out", mw_matcher_explain_token(matcher, 0, NULL, &error));
    REFUSES("out", mw_matcher_explain_bytes(matcher, TEXT("x"), NULL, &error));
    REFUSES("out", mw_matcher_explain_stop(matcher, NULL, &error));
    REFUSES("bytes", mw_matcher_explain_bytes(matcher, NULL, 1, &why, &error));
    CHECK(why == untouched);
    OK(mw_matcher_explain_bytes(matcher, NULL, 0, &why, NULL));
    CHECK(why == NULL);

    CHECK(mw_explanation_cause(NULL) == MW_CAUSE_NONE && mw_explanation_limit(NULL) == MW_LIMIT_NONE);
    CHECK(!mw_explanation_summary(NULL) && !mw_explanation_message(NULL));
    CHECK(!mw_explanation_offset(NULL) && !mw_explanation_line(NULL) && !mw_explanation_column(NULL));
    CHECK(!mw_explanation_pointer(NULL) && !mw_explanation_rule(NULL) && !mw_explanation_option(NULL));
    CHECK(!mw_explanation_source_document(NULL) && !mw_explanation_source_pointer(NULL));
    CHECK(!mw_explanation_source_line(NULL) && !mw_explanation_source_column(NULL));
    mw_explanation_free(NULL);
    mw_matcher_free(matcher);
}

int main(void) {
    set_up();
    a_keyword_is_named();
    each_cause_is_told_apart();
    a_limit_is_named();
    a_rule_is_named();
    misuse_is_refused();
    tear_down();
}
