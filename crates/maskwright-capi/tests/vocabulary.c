// Vocabularies, from tokens and from files.

#include "support.h"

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

int main(void) {
    set_up();
    a_vocabulary_keeps_what_it_was_given();
    tokenizer_files_are_read();
    bad_vocabularies_are_named();
    tear_down();
}
