// Schemas as clients send them, and the warnings that they give.

#include "support.h"

static const char *untidy = JSON({"type": "int", "format": "colour"});

static void has_both_warnings(mw_warnings *warnings) {
    CHECK(mw_warnings_count(warnings) == 2 && !mw_warnings_at(warnings, 2));
    const mw_warning *first = mw_warnings_at(warnings, 0);
    CHECK(first->kind == MW_WARNING_REINTERPRETED && equal(first->pointer, "/type"));
    CHECK(strstr(first->message, "integer") && !first->document && first->line == 0);
    CHECK(mw_warnings_at(warnings, 1)->kind == MW_WARNING_UNKNOWN_FORMAT);
    mw_warnings_free(warnings);
}

static void a_grammar_and_a_checker_give_them(void) {
    mw_grammar *grammar;
    mw_warnings *warnings;
    OK(mw_compiler_compile_json_schema(compiler, TEXT(untidy), NULL, &grammar, &error));
    OK(mw_grammar_warnings(grammar, &warnings, &error));
    mw_grammar_free(grammar);
    has_both_warnings(warnings);

    mw_constraint *constraint;
    OK(mw_constraint_json_schema(TEXT(untidy), NULL, &constraint, &error));
    OK(mw_checker_warnings(checker, constraint, &warnings, &error));
    has_both_warnings(warnings);
    REFUSES("constraint", mw_checker_warnings(checker, NULL, &warnings, &error));
    mw_constraint_free(constraint);
    CHECK(mw_warnings_count(NULL) == 0 && !mw_warnings_at(NULL, 0));
}

static void the_reading_is_an_option(void) {
    mw_grammar *grammar;
    CHECK(accepts(untidy, "1", SPELLING(.preset = MW_JSON_PRESET_SPEC, .lenient = MW_SWITCH_ON)));
    FAILS(MW_ERROR_INVALID,
          mw_compiler_compile_json_schema(compiler, TEXT(untidy),
                                          SPELLING(.lenient = MW_SWITCH_OFF), &grammar, &error));
}

int main(void) {
    set_up();
    a_grammar_and_a_checker_give_them();
    the_reading_is_an_option();
    tear_down();
}
