// Fixed layouts, and what they force.

#include "support.h"

static size_t tokenize(void *calls, const char *text, size_t length, uint32_t *tokens,
                       size_t capacity) {
    size_t count = 0;
    CHECK(capacity > length);
    ++*(int *)calls;
    for (size_t at = 0; at < length; count++) {
        bool is_true = length - at >= 4 && memcmp(text + at, "true", 4) == 0;
        tokens[count] = is_true ? TRUE : (unsigned char)text[at];
        at += is_true ? 4 : 1;
    }
    return count;
}

static size_t fail(void *context, const char *text, size_t length, uint32_t *tokens,
                   size_t capacity) {
    tokenize(context, text, length, tokens, capacity);
    return SIZE_MAX;
}

static bool forces(const mw_json_options *options, const char *expected) {
    mw_matcher *matcher = start_with(compiler, JSON({"const": {"a": [true, null]}}), options);
    mw_text *text;
    OK(mw_matcher_forced_bytes(matcher, &text, &error));
    mw_matcher_free(matcher);
    return reads(text, expected);
}

static void layouts(void) {
    CHECK(forces(NULL, ""));
    CHECK(forces(SPELLING(.whitespace = MW_WHITESPACE_COMPACT), "{\"a\":[true,null]}"));
    CHECK(forces(SPELLING(.whitespace = MW_WHITESPACE_ONE_LINE), "{\"a\": [true, null]}"));
    CHECK(forces(SPELLING(.whitespace = MW_WHITESPACE_INDENT),
                 "{\n  \"a\": [\n    true,\n    null\n  ]\n}"));
    CHECK(forces(SPELLING(.whitespace = MW_WHITESPACE_INDENT, .indent = 1),
                 "{\n \"a\": [\n  true,\n  null\n ]\n}"));
    CHECK(forces(SPELLING(.whitespace = MW_WHITESPACE_AT_MOST), "{\"a\":[true,null]}"));
    CHECK(forces(SPELLING(.whitespace = MW_WHITESPACE_AT_MOST, .longest_run = 1), ""));

    mw_constraint *constraint;
    const char *lark = "start: %json {}";
#define LARK(...) \
    mw_constraint_grammar_with_options(TEXT(lark), MW_GRAMMAR_SYNTAX_LARK, SPELLING(__VA_ARGS__), \
                                       &constraint, &error)
    REFUSES("longest_run", LARK(.longest_run = 4));
    REFUSES("indent", LARK(.indent = 4));
    REFUSES("indent", LARK(.whitespace = MW_WHITESPACE_INDENT, .indent = 256));
    OK(LARK(.whitespace = MW_WHITESPACE_COMPACT));
    mw_matcher *matcher = start_constraint(constraint);
    FAILS(MW_ERROR_REJECTED, mw_matcher_accept_bytes(matcher, TEXT("[1, 2]"), &error));
    CHECK(completes(matcher, "[1,2]"));
    mw_constraint_free(constraint);
}

static void tokens(void) {
    const mw_json_options *compact = SPELLING(.whitespace = MW_WHITESPACE_COMPACT);
    mw_matcher *matcher = start_with(compiler, JSON({"const": [true]}), compact);
    uint32_t forced[8], expected[] = {'[', TRUE, ']', END};
    size_t count = 9;
    int calls = 0;
    REFUSES("matcher", mw_matcher_forced_tokens(NULL, tokenize, &calls, forced, 8, &count, &error));
    REFUSES("tokenize", mw_matcher_forced_tokens(matcher, NULL, &calls, forced, 8, &count, &error));
    REFUSES("tokens", mw_matcher_forced_tokens(matcher, tokenize, &calls, NULL, 8, &count, &error));
    REFUSES("count", mw_matcher_forced_tokens(matcher, tokenize, &calls, forced, 8, NULL, &error));
    REFUSES("out", mw_matcher_forced_bytes(matcher, NULL, &error));
    CHECK(count == 9 && calls == 0);

    OK(mw_matcher_forced_tokens(matcher, fail, &calls, forced, 8, &count, &error));
    CHECK(count == 0 && calls > 0);
    OK(mw_matcher_forced_tokens(matcher, tokenize, &calls, forced, 2, &count, &error));
    CHECK(count == 2 && forced[1] == TRUE);
    OK(mw_matcher_forced_tokens(matcher, tokenize, &calls, forced, 8, &count, &error));
    CHECK(count == 4 && memcmp(forced, expected, sizeof expected) == 0);
    CHECK(mw_matcher_steps(matcher) == 0);
    OK(mw_matcher_accept_tokens(matcher, forced, count, &error));
    CHECK(mw_matcher_is_stopped(matcher));
    mw_matcher_free(matcher);
}

int main(void) {
    set_up();
    layouts();
    tokens();
    tear_down();
}
