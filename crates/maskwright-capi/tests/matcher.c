// Matchers and their masks, alone and in batches.

#include "support.h"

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
    OK(mw_matcher_accept_token(matcher, TRUE, NULL));
    CHECK(mw_matcher_can_stop(matcher) && !mw_matcher_is_stopped(matcher));
    OK(mw_matcher_accept_token(matcher, END, NULL));
    OK(mw_matcher_rollback(matcher, 0, NULL));
    CHECK(mw_matcher_is_stopped(matcher) && mw_matcher_steps(matcher) == 2);
    CHECK(allows_only(matcher, END));

    OK(mw_matcher_fork(matcher, &fork, NULL));
    OK(mw_matcher_reset(matcher, NULL));
    CHECK(mw_matcher_steps(matcher) == 0 && completes(matcher, "false"));
    CHECK(mw_matcher_is_stopped(fork));
    OK(mw_matcher_rollback(fork, 2, NULL));
    CHECK(!mw_matcher_can_stop(fork) && completes(fork, "false"));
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

int main(void) {
    set_up();
    masks_are_exact_and_padded_with_zeros();
    a_matcher_stops_forks_and_goes_back();
    a_missing_byte_is_named();
    a_matcher_has_its_own_stop_tokens();
    a_bad_row_spoils_no_other();
    masks_apply_to_each_kind_of_logit();
    tear_down();
}
