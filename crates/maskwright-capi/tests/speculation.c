// Drafts, and resuming from tokens.

#include "support.h"

static const char *const LIST = JSON({"type": "array", "items": {"type": "integer"}});
static const uint32_t PAD = (uint32_t)-1;

static bool is_mask_after(const uint32_t *mask, const char *text) {
    uint32_t expected[WORDS];
    mw_matcher *matcher = start(LIST);
    OK(mw_matcher_accept_bytes(matcher, TEXT(text), &error));
    OK(mw_matcher_fill_next_token_bitmask(matcher, expected, WORDS, &error));
    mw_matcher_free(matcher);
    return memcmp(mask, expected, sizeof expected) == 0;
}

static void drafts(void) {
    mw_matcher *matcher = start(LIST);
    uint32_t masks[5][WORDS], chain[] = {'[', '1', PAD, ']'};
    size_t valid = 0;
    OK(mw_matcher_validate_tokens(matcher, chain, 4, &valid, &error));
    CHECK(valid == 2);
    OK(mw_matcher_validate_tokens(matcher, NULL, 0, &valid, &error));
    CHECK(valid == 0);

    OK(mw_matcher_fill_draft_bitmasks(matcher, chain, 4, (uint32_t *)masks, WORDS, &valid, &error));
    CHECK(valid == 2 && is_mask_after(masks[0], "") && is_mask_after(masks[2], "[1"));
    CHECK(has_only(masks[3], WORDS, END) && has_only(masks[4], WORDS, END));

    uint32_t tree[] = {'[', 'x', ']', '1'}, parents[] = {0, 1, 1, 1}, *rows = (uint32_t *)masks;
    OK(mw_matcher_fill_draft_tree_bitmasks(matcher, tree, parents, 4, rows, WORDS, &valid, &error));
    CHECK(valid == 3 && has_only(masks[2], WORDS, END));
    CHECK(is_mask_after(masks[3], "[]") && is_mask_after(masks[4], "[1"));
    OK(mw_matcher_fill_draft_tree_bitmasks(matcher, NULL, NULL, 0, rows, WORDS, NULL, &error));

    REFUSES("matcher", mw_matcher_validate_tokens(NULL, chain, 4, &valid, &error));
    REFUSES("draft", mw_matcher_validate_tokens(matcher, NULL, 4, &valid, &error));
    REFUSES("out", mw_matcher_validate_tokens(matcher, chain, 4, NULL, &error));
    REFUSES("matcher", mw_matcher_fill_draft_bitmasks(NULL, chain, 4, rows, WORDS, NULL, &error));
    REFUSES("masks", mw_matcher_fill_draft_bitmasks(matcher, chain, 4, NULL, WORDS, NULL, &error));
    REFUSES("masks", mw_matcher_fill_draft_bitmasks(matcher, chain, 4, rows, SIZE_MAX, NULL, &error));
    REFUSES("draft",
            mw_matcher_fill_draft_bitmasks(matcher, chain, SIZE_MAX, rows, WORDS, NULL, &error));
    FAILS(MW_ERROR_MASK_TOO_SHORT,
          mw_matcher_fill_draft_bitmasks(matcher, chain, 4, rows, WORDS - 1, &valid, &error));
    REFUSES("parents",
            mw_matcher_fill_draft_tree_bitmasks(matcher, tree, NULL, 4, rows, WORDS, NULL, &error));
    parents[2] = 3;
    FAILS(MW_ERROR_ARGUMENT, mw_matcher_fill_draft_tree_bitmasks(matcher, tree, parents, 4, rows,
                                                                 WORDS, &valid, &error));
    CHECK(mentions("draft token 2") && valid == 3 && mw_matcher_steps(matcher) == 0);
    mw_matcher_free(matcher);
}

static void resuming(void) {
    mw_grammar *grammar;
    mw_matcher *matcher = NULL;
    uint32_t tokens[] = {'[', '1', ']', SPECIAL}, own_stop = SPECIAL, mask[WORDS];
    OK(mw_compiler_compile_json_schema(compiler, TEXT(LIST), NULL, &grammar, &error));

    FAILS(MW_ERROR_REJECTED, mw_matcher_resume(grammar, tokens, 4, NULL, 0, &matcher, &error));
    CHECK(mw_error_offset(error) == 3 && mentions("position 3"));
    FAILS(MW_ERROR_TOKEN_OUT_OF_RANGE,
          mw_matcher_resume(grammar, tokens, 4, &PAD, 1, &matcher, &error));
    REFUSES("grammar", mw_matcher_resume(NULL, tokens, 4, NULL, 0, &matcher, &error));
    REFUSES("tokens", mw_matcher_resume(grammar, NULL, 4, NULL, 0, &matcher, &error));
    REFUSES("stop_tokens", mw_matcher_resume(grammar, tokens, 4, NULL, 1, &matcher, &error));
    REFUSES("out", mw_matcher_resume(grammar, tokens, 4, NULL, 0, NULL, &error));
    CHECK(matcher == NULL);

    OK(mw_matcher_resume(grammar, tokens, 4, &own_stop, 1, &matcher, &error));
    mw_grammar_free(grammar);
    CHECK(mw_matcher_is_stopped(matcher));
    OK(mw_matcher_rollback(matcher, 3, &error));
    FAILS(MW_ERROR_TOKEN_OUT_OF_RANGE,
          mw_matcher_accept_tokens(matcher, (uint32_t[]){'1', PAD}, 2, &error));
    CHECK(mw_error_offset(error) == 1 && mw_matcher_steps(matcher) == 1);
    REFUSES("matcher", mw_matcher_accept_tokens(NULL, tokens, 1, &error));
    OK(mw_matcher_accept_tokens(matcher, (uint32_t[]){'1', ','}, 2, &error));
    OK(mw_matcher_fill_next_token_bitmask(matcher, mask, WORDS, &error));
    CHECK(is_mask_after(mask, "[1,"));
    mw_matcher_free(matcher);
}

int main(void) {
    set_up();
    drafts();
    resuming();
    tear_down();
}
