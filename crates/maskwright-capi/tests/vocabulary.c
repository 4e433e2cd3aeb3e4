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

static void tekken_is_read(void) {
    mw_vocabulary *read;
    const char *json = JSON({
        "config": {"default_vocab_size": 2, "default_num_special_tokens": 1, "version": "v13"},
        "special_tokens": [{"rank": 0, "token_str": "</s>"}],
        "vocab": [{"rank": 0, "token_bytes": "ew=="}]
    });
    OK(mw_vocabulary_from_tekken_json(TEXT(json), MARKS(STOP_AT(0)), &read, NULL));
    CHECK(spells(read, 0, "</s>") && mw_vocabulary_is_special(read, 0) && spells(read, 1, "{"));
    mw_vocabulary_free(read);
}

static void special_tokens_have_names(void) {
    mw_vocabulary *read;
    const mw_bytes names[] = {{TEXT("<|go|>")}, {0}};
    const mw_vocabulary_options *marks =
        MARKS(STOP_AT(2), .special_tokens = (uint32_t[]){1, 0}, .special_token_count = 2,
              .special_token_names = names);
    OK(mw_vocabulary_from_tiktoken(TEXT("ew== 0"), marks, &read, NULL));
    CHECK(spells(read, 1, "<|go|>") && spells(read, 0, "{") && mw_vocabulary_is_special(read, 0));
    mw_vocabulary_free(read);
    FAILS(MW_ERROR_ARGUMENT, mw_vocabulary_from_tiktoken(TEXT("ew== 1"), marks, &read, &error));
}

static void a_first_token_loses_its_space_and_a_marker_stays_out_of_strings(void) {
    const mw_bytes pieces[] = {{TEXT("</s>")}, {TEXT(" \"")}, {TEXT("</a>")}, {TEXT("<b>")}};
    const mw_vocabulary_options *marks =
        MARKS(STOP_AT(0), .drops_leading_space = true, .added_tokens = (uint32_t[]){2, 3},
              .added_token_count = 2);
    const char *tag = JSON({
        "type": "structural_tag",
        "format": {"type": "tag", "begin": "", "end": "</a>",
                   "content": {"type": "json_schema", "json_schema": {"type": "string"}}}
    });
    mw_vocabulary *tokens;
    mw_compiler *own;
    mw_grammar *grammar;
    mw_matcher *alone, *prefixed;
    OK(mw_vocabulary_from_tokens(pieces, COUNT(pieces), marks, &tokens, NULL));
    CHECK(mw_vocabulary_first_token_bytes(tokens, 1).length == 1);
    OK(mw_compiler_new(tokens, NULL, &own, NULL));
    OK(mw_compiler_compile_response_format(own, TEXT(tag), NULL, &grammar, NULL));
    OK(mw_matcher_new(grammar, &alone, NULL));
    OK(mw_matcher_after_prefix(grammar, &prefixed, NULL));
    CHECK(!mw_matcher_allows_token(prefixed, 1));
    OK(mw_matcher_accept_token(alone, 1, NULL));
    CHECK(!mw_matcher_allows_token(alone, 2) && mw_matcher_allows_token(alone, 3));
    mw_matcher_free(prefixed);
    mw_matcher_free(alone);
    mw_grammar_free(grammar);
    mw_compiler_free(own);
    mw_vocabulary_free(tokens);
}

static void options_of_the_first_size_are_read(void) {
    mw_vocabulary *read;
    mw_vocabulary_options marks = *MARKS(STOP_AT(1), .drops_leading_space = true);
    marks.struct_size = offsetof(mw_vocabulary_options, logits_width) + sizeof(size_t);
    OK(mw_vocabulary_from_tiktoken(TEXT("IGE= 0"), &marks, &read, NULL));
    CHECK(mw_vocabulary_first_token_bytes(read, 0).length == 2);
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
    FAILS(MW_ERROR_MALFORMED_TOKENIZER,
          mw_vocabulary_from_tekken_json(TEXT("{}"), marks, &out, &error));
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
    tekken_is_read();
    special_tokens_have_names();
    a_first_token_loses_its_space_and_a_marker_stays_out_of_strings();
    options_of_the_first_size_are_read();
    bad_vocabularies_are_named();
    tear_down();
}
