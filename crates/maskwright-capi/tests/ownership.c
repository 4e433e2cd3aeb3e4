// Each handle keeps alive what it needs. Valgrind sees any that does not.

#include "support.h"

static void handles_outlive_their_sources(void) {
    mw_matcher *matcher = start(JSON({"const": 1}));
    mw_grammar *grammar, *clone;
    mw_vocabulary *of_grammar, *of_compiler;
    OK(mw_matcher_grammar(matcher, &grammar, NULL));
    mw_matcher_free(matcher);
    OK(mw_grammar_clone(grammar, &clone, NULL));
    mw_grammar_free(grammar);
    OK(mw_grammar_vocabulary(clone, &of_grammar, NULL));
    OK(mw_compiler_vocabulary(compiler, &of_compiler, NULL));
    OK(mw_matcher_new(clone, &matcher, NULL));
    mw_grammar_free(clone);
    CHECK(completes(matcher, "1") && spells(of_grammar, TRUE, "true") &&
          spells(of_compiler, TRUE, "true"));
    mw_vocabulary_free(of_grammar);
    mw_vocabulary_free(of_compiler);
}

// Each is made from the one before it.
typedef struct {
    mw_vocabulary *vocabulary;
    mw_compiler *compiler;
    mw_grammar *grammar;
    mw_matcher *matcher;
} Family;

enum { MEMBERS = 4, ORDERS = 4 * 3 * 2 };

static Family make_family(void) {
    Family family;
    mw_constraint *constraint;
    const mw_bytes token = {"a", 1};
    OK(mw_vocabulary_from_tokens(&token, 1, MARKS(STOP_AT(1)), &family.vocabulary, NULL));
    OK(mw_compiler_new(family.vocabulary, NULL, &family.compiler, NULL));
    OK(mw_constraint_regex(TEXT("a+"), &constraint, NULL));
    OK(mw_compiler_compile(family.compiler, constraint, &family.grammar, NULL));
    mw_constraint_free(constraint);
    OK(mw_matcher_new(family.grammar, &family.matcher, NULL));
    return family;
}

#define FREE(member) (mw_##member##_free(family->member), family->member = NULL)

static void free_member(Family *family, int member) {
    switch (member) {
    case 0: FREE(vocabulary); break;
    case 1: FREE(compiler); break;
    case 2: FREE(grammar); break;
    case 3: FREE(matcher); break;
    }
}

static void use_the_rest(const Family *family) {
    CHECK(!family->vocabulary || spells(family->vocabulary, 0, "a"));
    CHECK(!family->compiler || completes(start_with(family->compiler, "true", NULL), "null"));
    if (family->grammar) {
        mw_matcher *fresh;
        OK(mw_matcher_new(family->grammar, &fresh, NULL));
        CHECK(completes(fresh, "aa"));
    }
    if (family->matcher) {
        uint32_t mask;
        OK(mw_matcher_accept_token(family->matcher, 0, NULL));
        OK(mw_matcher_fill_next_token_bitmask(family->matcher, &mask, 1, NULL));
        CHECK(has(&mask, 0) && has(&mask, 1));
    }
}

static void handles_are_freed_in_any_order(void) {
    for (int order = 0; order < ORDERS; order++) {
        Family family = make_family();
        int members[MEMBERS] = {0, 1, 2, 3};
        // Each digit of `order`, in a falling base, picks one of the members that are left.
        for (int left = MEMBERS, digits = order; left > 0; digits /= left--) {
            free_member(&family, members[digits % left]);
            members[digits % left] = members[left - 1];
            use_the_rest(&family);
        }
    }
}

int main(void) {
    set_up();
    handles_outlive_their_sources();
    handles_are_freed_in_any_order();
    tear_down();
}
