// Each kind of constraint, alone and composed.

#include "support.h"

// Makes a constraint that lives until the tests end.
#define MAKE(kind, ...) made(mw_constraint_##kind(__VA_ARGS__, &newest, &error), __LINE__)

static mw_constraint *newest, *kept[512];
static size_t kept_count;

static mw_constraint *made(mw_status status, int line) {
    check(status == MW_OK && kept_count < COUNT(kept), "a constraint is made and kept", line);
    return kept[kept_count++] = newest;
}

static bool matches(const mw_constraint *constraint, const char *text) {
    return completes(start_constraint(constraint), text);
}

// The compiler and the checker must agree. The checker's error stays.
static void refuses_constraint(mw_status status, const mw_constraint *constraint) {
    mw_grammar *grammar = NULL;
    CHECK(mw_compiler_compile(compiler, constraint, &grammar, NULL) == status && !grammar);
    FAILS(status, mw_checker_check(checker, constraint, &error));
}

static void each_kind_of_constraint_holds(void) {
    const char *tag = JSON({"type": "structural_tag", "format": {
        "type": "tag", "begin": "<a>", "content": {"type": "regex", "pattern": "x+"}, "end": "</a>"
    }});
    const mw_bytes choices[] = {{TEXT("a|b")}, {NULL, 0}};
    const mw_bytes chunks[] = {{TEXT("north ")}, {TEXT("by ")}, {TEXT("west")}};
    const struct {
        const mw_constraint *constraint;
        const char *good, *bad;
    } cases[] = {
        {MAKE(literal, TEXT(".*")), ".*", "ab"},
        {MAKE(choice, choices, 2), "a|b", "a"},
        {MAKE(choice, choices, 2), "", "b"},
        {MAKE(regex, TEXT("[0-9]+")), "42", "42a"},
        {MAKE(substring, TEXT("north by west")), "th by w", "north west"},
        {MAKE(substring_of_words, TEXT("north by west")), "north by", "th by w"},
        {MAKE(substring_of_chunks, chunks, 3), "by west", "north by"},
        {MAKE(substring_of_chunks, NULL, 0), "", "a"},
        {MAKE(json_schema, TEXT(JSON({"type": "integer"})), SPELLING(.numbers = MW_NUMBERS_ANY)),
         "1.0", "1.5"},
        {MAKE(structural_tag, TEXT(tag), NULL), "<a>xx</a>", "<a>y</a>"},
        {MAKE(text_until, TEXT(";"), NULL), "so;", "so;;"},
        {MAKE(from_request, TEXT(JSON({"guided_choice": ["yes"]})), NULL), "yes", "no"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        OK(mw_checker_check(checker, cases[i].constraint, &error));
        CHECK(matches(cases[i].constraint, cases[i].good));
        CHECK(!matches(cases[i].constraint, cases[i].bad));
    }

    mw_matcher *matcher = start_constraint(MAKE(literal, TEXT("<s>")));
    CHECK(allows_only(matcher, SPECIAL));
    mw_matcher_free(matcher);

    refuses_constraint(MW_ERROR_UNSATISFIABLE, MAKE(choice, NULL, 0));
    refuses_constraint(MW_ERROR_INVALID, MAKE(regex, TEXT("ab)")));
    CHECK(mw_error_line(error) == 1 && mw_error_column(error) == 3);
}

static void each_grammar_syntax_is_read(void) {
    const char *nested = "root ::= \"(\" root \")\" | \"x\"";
    const mw_constraint *grammars[] = {
        MAKE(grammar, TEXT(nested), MW_GRAMMAR_SYNTAX_GBNF),
        MAKE(grammar, TEXT(nested), MW_GRAMMAR_SYNTAX_EBNF),
        MAKE(grammar, TEXT("start: \"(\" start \")\" | \"x\""), MW_GRAMMAR_SYNTAX_LARK),
    };
    for (size_t i = 0; i < COUNT(grammars); i++) {
        CHECK(matches(grammars[i], "((x))") && !matches(grammars[i], "((x)"));
    }
    refuses_constraint(MW_ERROR_DANGLING_REFERENCE,
                       MAKE(grammar, TEXT("root ::= a\na ::= b"), MW_GRAMMAR_SYNTAX_GBNF));
    CHECK(mw_error_line(error) == 2 && mw_error_column(error) == 7);
    refuses_constraint(MW_ERROR_UNSATISFIABLE,
                       MAKE(grammar, TEXT("root ::= \"a\" root"), MW_GRAMMAR_SYNTAX_GBNF));
    CHECK(mentions("endless"));
}

static void constraints_compose(void) {
    mw_constraint *dash, *digit = MAKE(regex, TEXT("[0-9]"));
    OK(mw_constraint_literal(TEXT("-"), &dash, NULL));
    mw_constraint *item = MAKE(sequence, PARTS(dash, digit));
    mw_constraint *either = MAKE(one_of, PARTS(dash, digit));
    mw_constraint_free(dash);
    CHECK(matches(either, "-") && matches(either, "1") && !matches(either, "-1"));

    mw_constraint *few = MAKE(repeat, item, 1, 2);
    CHECK(!matches(few, "") && matches(few, "-1-2") && !matches(few, "-1-2-3"));
    CHECK(matches(MAKE(repeat, item, 0, UINT64_MAX), "-1-2-3"));
    CHECK(matches(MAKE(sequence, NULL, 0), ""));
    refuses_constraint(MW_ERROR_UNSATISFIABLE, MAKE(one_of, NULL, 0));
    refuses_constraint(MW_ERROR_UNSATISFIABLE, MAKE(repeat, item, 2, 1));

    mw_constraint *deep = digit;
    for (int level = 1; level < 256; level++) {
        deep = MAKE(sequence, PARTS(deep));
    }
    CHECK(matches(deep, "7"));
    refuses_constraint(MW_ERROR_LIMIT_EXCEEDED, MAKE(repeat, deep, 0, 1));
}

static void reasoning_comes_before_the_answer(void) {
    mw_constraint *yes = MAKE(literal, TEXT("yes"));
    CHECK(matches(MAKE(after_reasoning, yes, NULL), "<think>Hm.</think>\nyes"));
    for (uint32_t start = 0; start <= MW_REASONING_START_IN_PROMPT; start++) {
        const mw_reasoning *marks = REASONING(.start = start, .begin = {"(", 1}, .end = {")", 1});
        mw_constraint *reasoned = MAKE(after_reasoning, yes, marks);
        CHECK(matches(reasoned, "(Hm.)yes") && !matches(reasoned, "(Hm.)no"));
        CHECK(matches(reasoned, "Hm.)yes") == (start == MW_REASONING_START_IN_PROMPT));
        CHECK(matches(reasoned, "yes") ==
              (start == MW_REASONING_START_DEFAULT || start == MW_REASONING_START_OPTIONAL));
    }
}

static void a_cap_forces_the_marker(void) {
    mw_constraint *yes = MAKE(literal, TEXT("yes"));
    for (uint32_t cap = 0; cap <= 2; cap += 2) {
        const mw_reasoning *marks =
            REASONING(.start = MW_REASONING_START_IN_PROMPT, .begin = {"", 0}, .end = {")", 1},
                      .max_tokens = &cap);
        const mw_constraint *capped[] = {MAKE(text_until, TEXT(")"), &cap),
                                         MAKE(after_reasoning, yes, marks)};
        for (size_t i = 0; i < COUNT(capped); i++) {
            mw_matcher *matcher = start_constraint(capped[i]);
            for (uint32_t written = 0; written < cap; written++) {
                OK(mw_matcher_accept_token(matcher, TRUE, &error));
            }
            CHECK(allows_only(matcher, ')'));
            mw_matcher_free(matcher);
        }
    }
}

static void only_a_free_grammar_is_unconstrained(void) {
    mw_grammar *grammar;
    mw_constraint *anything;
    OK(mw_constraint_anything(&anything, NULL));
    OK(mw_compiler_compile(compiler, anything, &grammar, NULL));
    mw_constraint_free(anything);
    CHECK(mw_grammar_is_unconstrained(grammar));
    mw_grammar_free(grammar);

    const char *bodies[] = {JSON({"messages": []}), JSON({"guided_regex": "a"})};
    for (size_t i = 0; i < COUNT(bodies); i++) {
        grammar = compile_request(bodies[i], NULL);
        CHECK(mw_grammar_is_unconstrained(grammar) == (i == 0));
        mw_grammar_free(grammar);
    }
    CHECK(!mw_grammar_is_unconstrained(NULL));
}

static void misused_constraints_are_refused(void) {
    mw_constraint *out = NULL, *part = MAKE(literal, TEXT("a"));
    mw_grammar *grammar = NULL;
    REFUSES("out", mw_constraint_anything(NULL, &error));
    REFUSES("text", mw_constraint_literal(TEXT("\xff"), &out, &error));
    REFUSES("texts", mw_constraint_choice(NULL, 1, &out, &error));
    REFUSES("texts", mw_constraint_choice(&(mw_bytes){NULL, 1}, 1, &out, &error));
    REFUSES("pattern", mw_constraint_regex(NULL, 1, &out, &error));
    REFUSES("text", mw_constraint_substring(TEXT("\xff"), &out, &error));
    REFUSES("text", mw_constraint_substring_of_words(NULL, 1, &out, &error));
    REFUSES("chunks", mw_constraint_substring_of_chunks(NULL, 1, &out, &error));
    REFUSES("syntax", mw_constraint_grammar(TEXT(""), 3, &out, &error));
    REFUSES("schema", mw_constraint_json_schema(NULL, 1, NULL, &out, &error));
    REFUSES("tag", mw_constraint_structural_tag(NULL, 1, NULL, &out, &error));
    REFUSES("marker", mw_constraint_text_until(NULL, 1, NULL, &out, &error));
    REFUSES("body", mw_constraint_from_request(NULL, 1, NULL, &out, &error));
    FAILS(MW_ERROR_SYNTAX, mw_constraint_from_request(TEXT("{"), NULL, &out, &error));
    REFUSES("parts", mw_constraint_sequence(PARTS(part, NULL), &out, &error));
    REFUSES("parts", mw_constraint_one_of(NULL, 1, &out, &error));
    REFUSES("part", mw_constraint_repeat(NULL, 0, 1, &out, &error));
    REFUSES("answer", mw_constraint_after_reasoning(NULL, NULL, &out, &error));
    REFUSES("compiler", mw_compiler_compile(NULL, part, &grammar, &error));
    REFUSES("compiler", mw_compiler_compile_request(NULL, TEXT("{}"), NULL, &grammar, &error));
    REFUSES("checker", mw_checker_check(NULL, part, &error));
    REFUSES("checker", mw_checker_check_request(NULL, TEXT("{}"), NULL, &error));
    refuses_constraint(MW_ERROR_ARGUMENT, NULL);
    CHECK(mentions("`constraint`") && !out && !grammar);
    mw_constraint_free(NULL);
}

int main(void) {
    set_up();
    each_kind_of_constraint_holds();
    each_grammar_syntax_is_read();
    constraints_compose();
    reasoning_comes_before_the_answer();
    a_cap_forces_the_marker();
    only_a_free_grammar_is_unconstrained();
    misused_constraints_are_refused();
    while (kept_count > 0) {
        mw_constraint_free(kept[--kept_count]);
    }
    tear_down();
}
