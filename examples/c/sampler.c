// A sampler loop with a rollback. A script of wishes stands in for the model.

#include <maskwright.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { END, CHAT, OPEN, CLOSE, AGE, COLON, QUOTE, FOUR, TWO, NINE, WIDTH };
enum { WORDS = (WIDTH + 31) / 32, MAX_STEPS = 16 };

static const char *const TOKENS[WIDTH] = {"<end>", "Sure!", "{", "}", "\"age\"",
                                          ":",     "\"",    "4", "2", "9"};

static const char SCHEMA[] =
    "{\"type\": \"object\", \"required\": [\"age\"],"
    " \"properties\": {\"age\": {\"type\": \"integer\", \"maximum\": 120}}}";

// The model's first and second choice at each step. The schema forbids most first choices.
static const uint32_t WISHES[MAX_STEPS][2] = {
    {CHAT, OPEN}, {CLOSE, AGE},  {COLON, END}, {QUOTE, FOUR},
    {TWO, CLOSE}, {NINE, CLOSE}, {CHAT, END},
};

static mw_error *error;

static void check(mw_status status) {
    if (status != MW_OK) {
        fprintf(stderr, "%s\n", mw_error_message(error));
        mw_error_free(error);
        exit(EXIT_FAILURE);
    }
}

static mw_matcher *make_matcher(void) {
    mw_bytes tokens[WIDTH];
    for (size_t id = 0; id < WIDTH; id++) {
        tokens[id] = (mw_bytes){TOKENS[id], strlen(TOKENS[id])};
    }
    const uint32_t stop = END;
    const mw_vocabulary_options options = {
        .struct_size = sizeof options, .stop_tokens = &stop, .stop_token_count = 1};

    mw_vocabulary *vocabulary;
    mw_compiler *compiler;
    mw_grammar *grammar;
    mw_matcher *matcher;
    check(mw_vocabulary_from_tokens(tokens, WIDTH, &options, &vocabulary, &error));
    check(mw_compiler_new(vocabulary, NULL, &compiler, &error));
    check(
        mw_compiler_compile_json_schema(compiler, SCHEMA, strlen(SCHEMA), NULL, &grammar, &error));
    check(mw_matcher_new(grammar, &matcher, &error));

    // The matcher keeps what it needs alive. A server would keep the compiler for later requests.
    mw_grammar_free(grammar);
    mw_compiler_free(compiler);
    mw_vocabulary_free(vocabulary);
    return matcher;
}

static uint32_t sample(mw_matcher *matcher, size_t step) {
    float logits[WIDTH] = {0};
    logits[WISHES[step][0]] += 2;
    logits[WISHES[step][1]] += 1;

    uint32_t mask[WORDS];
    check(mw_matcher_fill_next_token_bitmask(matcher, mask, WORDS, &error));
    check(mw_apply_token_bitmask(logits, WIDTH, mask, WORDS, &error));

    uint32_t best = 0;
    for (uint32_t id = 1; id < WIDTH; id++) {
        best = logits[id] > logits[best] ? id : best;
    }
    return best;
}

int main(void) {
    mw_matcher *matcher = make_matcher();
    char text[MAX_STEPS * 8] = "";
    for (size_t step = 0; step < MAX_STEPS && !mw_matcher_is_stopped(matcher); step++) {
        if (step == 3) {
            // A speculative draft closes the object early, and the model turns it down.
            check(mw_matcher_accept_token(matcher, NINE, &error));
            check(mw_matcher_accept_token(matcher, CLOSE, &error));
            check(mw_matcher_rollback(matcher, 2, &error));
        }
        uint32_t token = sample(matcher, step);
        check(mw_matcher_accept_token(matcher, token, &error));
        strcat(text, TOKENS[token]);
    }
    mw_matcher_free(matcher);

    puts(text);
    return strcmp(text, "{\"age\":42}<end>") == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
