// A wrong call gives a status, and changes nothing.

#include "support.h"

static void still_wants_rue(mw_matcher *matcher) {
    uint32_t mask[WORDS];
    mw_matcher *fork;
    CHECK(allows_only(matcher, 'r') && mw_matcher_steps(matcher) == 1);
    OK(mw_matcher_fork(matcher, &fork, NULL));
    OK(mw_matcher_accept_bytes(fork, TEXT("rue"), NULL));
    OK(mw_matcher_fill_next_token_bitmask(fork, mask, WORDS, NULL));
    CHECK(has(mask, END) && !has(mask, SPECIAL));
    mw_matcher_free(fork);
}

#define HARMLESS(status, call) (FAILS(status, call), still_wants_rue(matcher))

static void a_refusal_changes_nothing(void) {
    mw_matcher *matcher = start(JSON({"type": "boolean"}));
    OK(mw_matcher_accept_token(matcher, 't', NULL));

    HARMLESS(MW_ERROR_REJECTED, mw_matcher_accept_token(matcher, END, &error));
    HARMLESS(MW_ERROR_REJECTED, mw_matcher_accept_token(matcher, PADDING, &error));
    HARMLESS(MW_ERROR_REJECTED, mw_matcher_accept_bytes(matcher, TEXT("r\xff"), &error));
    HARMLESS(MW_ERROR_REJECTED, mw_matcher_accept_bytes(matcher, TEXT("ruth"), &error));
    CHECK(mw_error_offset(error) == 2);

    HARMLESS(MW_ERROR_TOKEN_OUT_OF_RANGE, mw_matcher_accept_token(matcher, WIDTH, &error));
    HARMLESS(MW_ERROR_TOKEN_OUT_OF_RANGE, mw_matcher_accept_token(matcher, (uint32_t)-1, &error));
    HARMLESS(MW_ERROR_TOKEN_OUT_OF_RANGE,
             mw_matcher_set_stop_tokens(matcher, (uint32_t[]){SPECIAL, WIDTH}, 2, &error));
    HARMLESS(MW_ERROR_NO_STOP_TOKEN, mw_matcher_set_stop_tokens(matcher, NULL, 0, &error));

    HARMLESS(MW_ERROR_ROLLBACK_TOO_FAR, mw_matcher_rollback(matcher, 2, &error));
    HARMLESS(MW_ERROR_ROLLBACK_TOO_FAR, mw_matcher_rollback(matcher, SIZE_MAX, &error));

    HARMLESS(MW_ERROR_ARGUMENT, mw_matcher_accept_bytes(matcher, NULL, 1, &error));
    HARMLESS(MW_ERROR_ARGUMENT, mw_matcher_set_stop_tokens(matcher, NULL, 1, &error));
    HARMLESS(MW_ERROR_ARGUMENT, mw_matcher_fill_next_token_bitmask(matcher, NULL, WORDS, &error));

    uint32_t mask[WORDS], before[WORDS];
    memcpy(before, memset(mask, 0x5a, sizeof mask), sizeof mask);
    HARMLESS(MW_ERROR_MASK_TOO_SHORT,
             mw_matcher_fill_next_token_bitmask(matcher, mask, WORDS - 1, &error));
    HARMLESS(MW_ERROR_MASK_TOO_SHORT, mw_matcher_fill_next_token_bitmask(matcher, NULL, 0, &error));
    CHECK(memcmp(mask, before, sizeof mask) == 0);
    mw_matcher_free(matcher);
}

static void text_must_be_utf8(void) {
    // A stray byte, a cut character, an overlong one and a surrogate.
    const char *texts[] = {"\"\xff\"", "\"\xe2\x82", "\"\xc0\xaf\"", "\"\xed\xa0\x80\""};
    mw_vocabulary *tokens = NULL;
    mw_constraint *out = NULL;
    mw_grammar *grammar = NULL;
    for (size_t i = 0; i < COUNT(texts); i++) {
        const char *bad = texts[i];
        const mw_vocabulary_options *marks = MARKS(STOP_AT(0));
        FAILS(MW_ERROR_MALFORMED_TOKENIZER,
              mw_vocabulary_from_tokenizer_json(TEXT(bad), marks, &tokens, &error));
        REFUSES("text", mw_vocabulary_from_tiktoken(TEXT(bad), marks, &tokens, &error));
        REFUSES("text", mw_constraint_literal(TEXT(bad), &out, &error));
        REFUSES("texts", mw_constraint_choice(&(mw_bytes){TEXT(bad)}, 1, &out, &error));
        REFUSES("pattern", mw_constraint_regex(TEXT(bad), &out, &error));
        REFUSES("text", mw_constraint_grammar(TEXT(bad), MW_GRAMMAR_SYNTAX_GBNF, &out, &error));
        REFUSES("schema", mw_constraint_json_schema(TEXT(bad), NULL, &out, &error));
        REFUSES("tag", mw_constraint_structural_tag(TEXT(bad), NULL, &out, &error));
        REFUSES("marker", mw_constraint_text_until(TEXT(bad), NULL, &out, &error));
        REFUSES("body", mw_constraint_from_request(TEXT(bad), NULL, &out, &error));
        REFUSES("schema",
                mw_compiler_compile_json_schema(compiler, TEXT(bad), NULL, &grammar, &error));
        REFUSES("format",
                mw_compiler_compile_response_format(compiler, TEXT(bad), NULL, &grammar, &error));
        REFUSES("body", mw_compiler_compile_request(compiler, TEXT(bad), NULL, &grammar, &error));
        REFUSES("schema", mw_checker_check_json_schema(checker, TEXT(bad), NULL, &error));
        REFUSES("format", mw_checker_check_response_format(checker, TEXT(bad), NULL, &error));
        REFUSES("body", mw_checker_check_request(checker, TEXT(bad), NULL, &error));
        CHECK(mentions("UTF-8") && !tokens && !out && !grammar);

        mw_matcher *matcher = start(JSON({"type": "string"}));
        char closed[8];
        sprintf(closed, "%s\"", bad);
        FAILS(MW_ERROR_REJECTED, mw_matcher_accept_bytes(matcher, TEXT(closed), &error));
        CHECK(completes(matcher, "\"\xe2\x82\xac\""));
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

int main(void) {
    set_up();
    a_refusal_changes_nothing();
    text_must_be_utf8();
    null_handles_are_refused();
    null_handles_read_as_zero();
    bad_buffers_are_refused();
    tear_down();
}
