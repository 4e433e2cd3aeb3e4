// Token budgets and completions.

#include "support.h"

#define NAMED JSON({"type": "object", "properties": {"a": {"type": "string"}}, "required": ["a"]})

static void a_budget_ends_the_text_in_time(void) {
    mw_matcher *matcher = start(NAMED);
    CHECK(mw_matcher_remaining_tokens(matcher) == SIZE_MAX);
    FAILS(MW_ERROR_BUDGET_TOO_SMALL, mw_matcher_set_token_budget(matcher, 8, &error));
    CHECK(mw_error_tokens_needed(error) == 9 && mw_matcher_remaining_tokens(matcher) == SIZE_MAX);

    OK(mw_matcher_set_token_budget(matcher, 1000, &error));
    CHECK(!mw_matcher_was_cut_short(matcher));
    OK(mw_matcher_set_token_budget(matcher, 9, &error));
    for (const char *next = "{\"a\":\"\"}"; *next; next++) {
        CHECK(allows_only(matcher, (uint32_t)*next));
        FAILS(MW_ERROR_REJECTED, mw_matcher_accept_token(matcher, ' ', &error));
        OK(mw_matcher_accept_token(matcher, (uint32_t)*next, &error));
    }
    CHECK(mw_matcher_remaining_tokens(matcher) == 1 && mw_matcher_was_cut_short(matcher));
    OK(mw_matcher_accept_token(matcher, END, &error));
    mw_matcher_free(matcher);
}

static void an_override_is_told_with_its_values(void) {
    mw_matcher *matcher = start(NAMED), *unbudgeted;
    OK(mw_matcher_accept_bytes(matcher, TEXT("{\"a\": \"cut"), &error));
    OK(mw_matcher_set_token_budget(matcher, 3, &error));
    OK(mw_matcher_without_budget(matcher, &unbudgeted, &error));
    CHECK(mw_matcher_allows_token(unbudgeted, 's') && !mw_matcher_allows_token(matcher, 's'));
    CHECK(mw_matcher_remaining_tokens(unbudgeted) == SIZE_MAX);
    mw_matcher_free(unbudgeted);

    const size_t overridden = mw_matcher_steps(matcher);
    const uint32_t ending[] = {'"', '}', END};
    mw_json_events *values;
    mw_text *pointer;
    OK(mw_matcher_accept_tokens(matcher, ending, 3, &error));
    OK(mw_matcher_json_values_since(matcher, overridden, &values, &error));
    OK(mw_json_events_pointer(values, 0, &pointer, &error));
    CHECK(mw_json_events_count(values) == 1 && reads(pointer, "/a"));
    mw_json_events_free(values);

    REFUSES("matcher", mw_matcher_without_budget(NULL, &unbudgeted, &error));
    REFUSES("out", mw_matcher_without_budget(matcher, NULL, &error));
    REFUSES("matcher", mw_matcher_json_values_since(NULL, 0, &values, &error));
    REFUSES("out", mw_matcher_json_values_since(matcher, 0, NULL, &error));
    mw_matcher_free(matcher);
}

static void a_completion_is_text_or_tokens(void) {
    mw_matcher *matcher = start(NAMED);
    mw_text *text;
    OK(mw_matcher_accept_bytes(matcher, TEXT("{\"a\": \"cut"), &error));
    OK(mw_matcher_completion(matcher, &text, &error));
    CHECK(mw_text_length(text) == 2 && reads(text, "\"}"));

    uint32_t tokens[3] = {0};
    size_t count;
    OK(mw_matcher_completion_tokens(matcher, tokens, 2, &count, &error));
    CHECK(count == 3 && tokens[0] == '"' && tokens[1] == '}' && tokens[2] == 0);
    OK(mw_matcher_completion_tokens(matcher, tokens, 3, &count, &error));
    CHECK(tokens[2] == END);

    REFUSES("tokens", mw_matcher_completion_tokens(matcher, NULL, 3, &count, &error));
    REFUSES("count", mw_matcher_completion_tokens(matcher, tokens, 3, NULL, &error));
    REFUSES("out", mw_matcher_completion(matcher, NULL, &error));
    REFUSES("matcher", mw_matcher_completion(NULL, &text, &error));
    REFUSES("matcher", mw_matcher_set_token_budget(NULL, 9, &error));
    CHECK(!mw_matcher_was_cut_short(NULL) && mw_matcher_remaining_tokens(NULL) == 0);
    mw_matcher_free(matcher);
}

int main(void) {
    set_up();
    a_budget_ends_the_text_in_time();
    an_override_is_told_with_its_values();
    a_completion_is_text_or_tokens();
    tear_down();
    puts("The tests of budgets pass.");
}
