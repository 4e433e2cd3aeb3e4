// What the C tests share: checks, a small vocabulary, a compiler and a checker.

#include <maskwright.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check(condition, #condition, __LINE__)
#define OK(call) CHECK((call) == MW_OK)
// Checks a call that was given `&error`. The error stays until the next such check.
#define FAILS(status, call) \
    (forget_error(), CHECK((call) == (status)), CHECK(mw_error_status(error) == (status)))
#define REFUSES(name, call) (FAILS(MW_ERROR_ARGUMENT, call), CHECK(mentions("`" name "`")))

#define TEXT(string) string, strlen(string)
#define LITERAL(string) string, sizeof string - 1
#define JSON(...) #__VA_ARGS__
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define SPELLING(...) (&(mw_json_options){.struct_size = sizeof(mw_json_options), __VA_ARGS__})
#define SETTINGS(...) \
    (&(mw_compiler_options){.struct_size = sizeof(mw_compiler_options), __VA_ARGS__})
#define MARKS(...) \
    (&(mw_vocabulary_options){.struct_size = sizeof(mw_vocabulary_options), __VA_ARGS__})
#define REQUEST(...) (&(mw_request_options){.struct_size = sizeof(mw_request_options), __VA_ARGS__})
#define FORMAT(...) (&(mw_tool_format){.struct_size = sizeof(mw_tool_format), __VA_ARGS__})
#define REASONING(...) (&(mw_reasoning){.struct_size = sizeof(mw_reasoning), __VA_ARGS__})
#define CALLS(...) (&(mw_tool_calls){.struct_size = sizeof(mw_tool_calls), __VA_ARGS__})
#define IN_FORMAT(name, ...) REQUEST(.tool_format_name = {TEXT(name)}, __VA_ARGS__)
#define BUILT_IN(name) IN_FORMAT(name, .json = NULL)
#define PARTS(...) \
    (const mw_constraint *[]){__VA_ARGS__}, COUNT(((const mw_constraint *[]){__VA_ARGS__}))
#define STOP_AT(id) .stop_tokens = (uint32_t[]){id}, .stop_token_count = 1

// Each id below 256 is its own byte. Ids from PADDING on are logits with no token.
enum { TRUE = 256, END, SPECIAL, PADDING, WIDTH = 300, WORDS = 10 };

static mw_error *error;
static mw_vocabulary *vocabulary;
static mw_compiler *compiler;
static mw_checker *checker;

static inline void check(bool holds, const char *condition, int line) {
    if (!holds) {
        fprintf(stderr, "%s:%d: failed: %s\n", __BASE_FILE__, line, condition);
        fprintf(stderr, "last error: %s\n", error ? mw_error_message(error) : "none");
        exit(EXIT_FAILURE);
    }
}

static inline void forget_error(void) {
    mw_error_free(error);
    error = NULL;
}

static inline bool mentions(const char *words) {
    return strstr(mw_error_message(error), words) != NULL;
}

static inline bool equal(const char *left, const char *right) {
    return left && strcmp(left, right) == 0;
}

static inline bool holds_text(mw_bytes bytes, const char *text) {
    return bytes.data && bytes.length == strlen(text) && !memcmp(bytes.data, text, bytes.length);
}

static inline bool spells(const mw_vocabulary *tokens, uint32_t id, const char *text) {
    return holds_text(mw_vocabulary_token_bytes(tokens, id), text);
}

// Frees the text.
static inline bool reads(mw_text *text, const char *expected) {
    bool is_equal = equal(mw_text_data(text), expected);
    mw_text_free(text);
    return is_equal;
}

static inline bool has(const uint32_t *mask, uint32_t token) {
    return mask[token / 32] >> token % 32 & 1;
}

static inline bool has_only(const uint32_t *mask, uint32_t words, uint32_t token) {
    for (uint32_t id = 0; id < words * 32; id++) {
        if (has(mask, id) != (id == token)) {
            return false;
        }
    }
    return true;
}

static inline bool allows_only(mw_matcher *matcher, uint32_t token) {
    uint32_t mask[WORDS];
    OK(mw_matcher_fill_next_token_bitmask(matcher, mask, WORDS, &error));
    return has_only(mask, WORDS, token);
}

// Frees the grammar.
static inline mw_matcher *matcher_of(mw_grammar *grammar) {
    mw_matcher *matcher;
    OK(mw_matcher_new(grammar, &matcher, &error));
    mw_grammar_free(grammar);
    return matcher;
}

static inline mw_matcher *start_constraint(const mw_constraint *constraint) {
    mw_grammar *grammar;
    OK(mw_compiler_compile(compiler, constraint, &grammar, &error));
    return matcher_of(grammar);
}

static inline mw_matcher *start_calls(const mw_tool_calls *calls,
                                      const mw_request_options *options) {
    mw_constraint *constraint;
    OK(mw_constraint_tool_calls(calls, options, &constraint, &error));
    mw_matcher *matcher = start_constraint(constraint);
    mw_constraint_free(constraint);
    return matcher;
}

static inline mw_grammar *compile_request(const char *body, const mw_request_options *options) {
    mw_grammar *grammar;
    OK(mw_compiler_compile_request(compiler, TEXT(body), options, &grammar, &error));
    return grammar;
}

static inline mw_matcher *start_with(const mw_compiler *with, const char *schema,
                                     const mw_json_options *options) {
    mw_grammar *grammar;
    OK(mw_compiler_compile_json_schema(with, TEXT(schema), options, &grammar, &error));
    return matcher_of(grammar);
}

static inline mw_matcher *start(const char *schema) { return start_with(compiler, schema, NULL); }

// Frees the matcher.
static inline bool completes(mw_matcher *matcher, const char *text) {
    bool complete =
        mw_matcher_accept_bytes(matcher, TEXT(text), NULL) == MW_OK && mw_matcher_can_stop(matcher);
    mw_matcher_free(matcher);
    return complete;
}

static inline bool accepts(const char *schema, const char *text, const mw_json_options *options) {
    return completes(start_with(compiler, schema, options), text);
}

static inline void set_up(void) {
    char bytes[256];
    mw_bytes tokens[PADDING] = {[TRUE] = {"true", 4}, [END] = {NULL, 0}, [SPECIAL] = {"<s>", 3}};
    for (int id = 0; id < 256; id++) {
        bytes[id] = (char)id;
        tokens[id] = (mw_bytes){&bytes[id], 1};
    }
    const mw_vocabulary_options *marks =
        MARKS(STOP_AT(END), .special_tokens = (uint32_t[]){SPECIAL}, .special_token_count = 1,
              .logits_width = WIDTH);
    OK(mw_vocabulary_from_tokens(tokens, PADDING, marks, &vocabulary, &error));
    OK(mw_compiler_new(vocabulary, NULL, &compiler, &error));
    OK(mw_checker_new(NULL, &checker, &error));
}

static inline void tear_down(void) {
    forget_error();
    mw_checker_free(checker);
    mw_compiler_free(compiler);
    mw_vocabulary_free(vocabulary);
}
