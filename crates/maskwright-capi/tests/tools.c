// Typed tool calls, the built-in formats, and reasoning that follows from the prompt.

#include "support.h"

static const mw_tool F = {
    .name = {LITERAL("f")},
    .parameters = {LITERAL("{\"properties\": {\"s\": {\"type\": \"string\"}}}")},
};

static bool writes(const mw_tool_calls *calls, const mw_request_options *options,
                   const char *text) {
    return completes(start_calls(calls, options), text);
}

static void each_choice_counts(void) {
    const mw_tool tools[] = {F, {.name = {TEXT("g")}}};
    const mw_request_options *options = BUILT_IN("mistral_args");
    for (uint32_t choice = 0; choice <= MW_TOOL_CHOICE_NAMED; choice++) {
        const bool is_named = choice == MW_TOOL_CHOICE_NAMED;
        const mw_tool_calls *calls = CALLS(.tools = tools, .tool_count = 2, .choice = choice,
                                           .chosen_name = {"g", is_named});
        const bool may_call = choice != MW_TOOL_CHOICE_NONE;
        CHECK(writes(calls, options, "Hi.") == (choice == MW_TOOL_CHOICE_AUTO || !may_call));
        CHECK(writes(calls, options, "[TOOL_CALLS]g[ARGS]{}") == may_call);
        CHECK(writes(calls, options, "[TOOL_CALLS]f[ARGS]{}") == (may_call && !is_named));
    }

    mw_tool_calls *calls = CALLS(.tools = tools, .tool_count = 2);
    const char *twice = "[TOOL_CALLS]g[ARGS]{}[TOOL_CALLS]g[ARGS]{}";
    CHECK(writes(calls, options, twice));
    CHECK(!writes(calls, options, "[TOOL_CALLS]g[ARGS]{\"s\": \"\"}"));
    calls->parallel = MW_SWITCH_OFF;
    CHECK(!writes(calls, options, twice));

    mw_constraint *yes;
    OK(mw_constraint_literal(TEXT("yes"), &yes, &error));
    calls->answer = yes;
    CHECK(writes(calls, options, "yes") && !writes(calls, options, "no"));
    mw_constraint_free(yes);
}

static void a_custom_tool_takes_a_text(void) {
    mw_tool tool = {.name = {TEXT("run")}, .kind = MW_TOOL_KIND_CUSTOM};
    const mw_tool_calls *calls = CALLS(.tools = &tool, .tool_count = 1);
    const char *letters = "[TOOL_CALLS]run[ARGS]{\"input\": \"ls\"}";
    CHECK(writes(calls, BUILT_IN("mistral_args"), letters));

    mw_constraint *digits;
    OK(mw_constraint_regex(TEXT("[0-9]+"), &digits, &error));
    tool.input = digits;
    CHECK(writes(calls, BUILT_IN("mistral_args"), "[TOOL_CALLS]run[ARGS]{\"input\": \"42\"}"));
    CHECK(!writes(calls, BUILT_IN("mistral_args"), letters));
    mw_constraint_free(digits);
}

static void each_style_has_its_number(void) {
    const char *const texts[] = {
        [MW_ARGUMENT_STYLE_JSON] = "{\"s\": \"a\"}",
        [MW_ARGUMENT_STYLE_QWEN_XML] = "<parameter=s>a</parameter>",
        [MW_ARGUMENT_STYLE_GLM_XML] = "<arg_key>s</arg_key><arg_value>a</arg_value>",
        [MW_ARGUMENT_STYLE_DEEPSEEK_XML] =
            "<｜DSML｜parameter name=\"s\" string=\"true\">a</｜DSML｜parameter>",
        [MW_ARGUMENT_STYLE_DEEPSEEK_V4_1_XML] =
            "<｜DSML｜ parameter name=\"s\" string=\"true\">a</｜DSML｜ parameter>",
        [MW_ARGUMENT_STYLE_MINIMAX_XML] = "<parameter name=\"s\">a</parameter>",
        [MW_ARGUMENT_STYLE_MINIMAX_M3_XML] = "]<]minimax[>[<s>a]<]minimax[>[</s>",
        [MW_ARGUMENT_STYLE_KIMI_K3_XML] =
            "<|open|>argument key=\"s\" type=\"string\"<|sep|>a<|close|>argument<|sep|>",
        [MW_ARGUMENT_STYLE_COHERE_XML] = "<cofl:value name=\"s\" type=\"raw\">a</cofl:value>",
        [MW_ARGUMENT_STYLE_GEMMA] = "{s:<|\"|>a<|\"|>}",
        [MW_ARGUMENT_STYLE_PYTHONIC] = "s='a'",
        [MW_ARGUMENT_STYLE_MIMO_XML] = "<parameter=s>a</parameter>",
    };
    const mw_tool_calls *calls =
        CALLS(.tools = &F, .tool_count = 1, .choice = MW_TOOL_CHOICE_REQUIRED);
    mw_tool_format *format = FORMAT(.openers = &(mw_bytes){"@", 1}, .opener_count = 1,
                                    .before_arguments = {"(", 1}, .after_arguments = {")", 1});
    for (; format->arguments < COUNT(texts); format->arguments++) {
        char call[100];
        sprintf(call, "@f(%s)", texts[format->arguments]);
        CHECK(writes(calls, REQUEST(.tool_format = format), call));
    }
    mw_constraint *none;
    REFUSES("arguments",
            mw_constraint_tool_calls(calls, REQUEST(.tool_format = format), &none, &error));
}

static void each_later_field_of_a_format_counts(void) {
#define AT(opener, ...) \
    FORMAT(.openers = &(mw_bytes){TEXT(opener)}, .opener_count = 1, __VA_ARGS__)
    const mw_bytes x = {"x", 1}, open = {"(", 1}, close = {")", 1};
    const mw_tool_format *plain = AT("@", .also = NULL);
    const struct {
        const mw_tool_format *format;
        const char *text;
        bool passes;
    } cases[] = {
        {AT("@", .has_choices = MW_SWITCH_ON, .before_name = {TEXT("«a¦b»")}), "@bf{}", true},
        {AT("@", .calls_stand_alone = MW_SWITCH_ON), "me@home", true},
        {AT("@", .barred = &(mw_bytes){TEXT("[0-9]")}, .barred_count = 1), "No 1.", false},
        {AT("@", .excludes = &x, .exclude_count = 1), "@f{\"s\": \"x\"}", false},
        {AT("@", .before_answer = open), "Hi.)", false},
        {AT("@", .after_answer = close), "(Hi.", false},
        {AT("@", .before_preamble = open), "Hi.)@f{}", false},
        {AT("@", .after_preamble = close), "(Hi.@f{}", false},
        {AT("@", .reasoning = REASONING(.start = MW_REASONING_START_REQUIRED)), "Hi.", false},
        {AT("@", .also = AT("#", .also = AT("@", .before_name = x))), "@xf{}", true},
    };
    const mw_tool_calls *calls = CALLS(.tools = &F, .tool_count = 1);
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *text = cases[i].text;
        CHECK(writes(calls, REQUEST(.tool_format = cases[i].format), text) == cases[i].passes);
        CHECK(writes(calls, REQUEST(.tool_format = plain), text) != cases[i].passes);
    }
}

static void formats_are_found_by_name_or_by_template(void) {
    mw_constraint *none;
    REFUSES("tool_format_name", mw_constraint_tool_calls(NULL, BUILT_IN("qwen"), &none, &error));
    size_t count = 0;
    for (mw_bytes name; (name = mw_tool_format_name_at(count)).data; count++) {
        char listed[40];
        sprintf(listed, " %.*s", (int)name.length, name.data);
        CHECK(mentions(listed));
    }
    CHECK(count >= 29 && holds_text(mw_tool_format_name_at(0), "hermes"));

    mw_bytes name;
    OK(mw_tool_format_name_for_chat_template(TEXT("{{ '<minimax:tool_call>' }}"), &name, &error));
    FAILS(MW_ERROR_NO_TOOL_FORMAT,
          mw_tool_format_name_for_chat_template(TEXT("{{ content }}"), &name, &error));
    CHECK(holds_text(name, "minimax"));
    REFUSES("out", mw_tool_format_name_for_chat_template(TEXT("[TOOL_CALLS]"), NULL, &error));

    mw_text *begin, *end;
    OK(mw_tool_format_reasoning_markers(TEXT("ministral_3"), &begin, &end, &error));
    CHECK(reads(begin, "[THINK]") && reads(end, "[/THINK]"));
    OK(mw_tool_format_reasoning_markers(TEXT("hermes"), &begin, &end, &error));
    CHECK(!begin && !end);
    REFUSES("name", mw_tool_format_reasoning_markers(TEXT("qwen"), &begin, &end, &error));
    REFUSES("end", mw_tool_format_reasoning_markers(TEXT("hermes"), &begin, NULL, &error));
}

static void reasoning_follows_from_the_prompt(void) {
#define OWN(...) \
    IN_FORMAT("mistral_args", .reasoning = REASONING(.begin = begin, .end = end, __VA_ARGS__))
    const mw_bytes opened = {TEXT("Hi.[THINK]\n")}, closed = {TEXT("Hi.[THINK][/THINK]")};
    const mw_bytes begin = {TEXT("[THINK]")}, end = {TEXT("[/THINK]")};
    const struct {
        const mw_request_options *options;
        bool is_open;
    } cases[] = {
        {BUILT_IN("ministral_3"), false},
        {IN_FORMAT("ministral_3", .prompt = closed), false},
        {IN_FORMAT("ministral_3", .prompt = opened), true},
        {OWN(.start = MW_REASONING_START_DEFAULT), false},
        {OWN(.prompt = opened), true},
        {OWN(.prompt = closed, .start = MW_REASONING_START_IN_PROMPT), false},
        {IN_FORMAT("mistral_args", .prompt = opened, .reasoning = OWN()->reasoning), true},
    };
    const mw_tool_calls *calls =
        CALLS(.tools = &F, .tool_count = 1, .choice = MW_TOOL_CHOICE_REQUIRED);
    for (size_t i = 0; i < COUNT(cases); i++) {
        const mw_request_options *options = cases[i].options;
        CHECK(writes(calls, options, "Hm.[/THINK][TOOL_CALLS]f[ARGS]{}") == cases[i].is_open);
        CHECK(writes(calls, options, "[TOOL_CALLS]f[ARGS]{}") != cases[i].is_open);
    }
}

static void bad_calls_are_named(void) {
#define ONLY(...) CALLS(.tools = &(mw_tool){.name = {"f", 1}, __VA_ARGS__}, .tool_count = 1)
    mw_constraint *anything, *made = NULL;
    OK(mw_constraint_anything(&anything, &error));
    const struct {
        const char *name;
        const mw_tool_calls *calls;
    } cases[] = {
        {"`struct_size`", &(mw_tool_calls){0}},
        {"`tools`", CALLS(.tool_count = 1)},
        {"`choice`", CALLS(.choice = 4)},
        {"`parallel`", CALLS(.parallel = 3)},
        {"`chosen_name`", CALLS(.chosen_name = {"f", 1})},
        {"`kind`", ONLY(.kind = 2)},
        {"`parameters`", ONLY(.parameters = {NULL, 1})},
        {"`parameters`", ONLY(.parameters = {TEXT("{}")}, .kind = MW_TOOL_KIND_CUSTOM)},
        {"`input`", ONLY(.input = anything)},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        FAILS(MW_ERROR_ARGUMENT,
              mw_constraint_tool_calls(cases[i].calls, BUILT_IN("hermes"), &made, &error));
        CHECK(mentions(cases[i].name));
    }
    mw_constraint_free(anything);

    const mw_tool_calls *calls = ONLY(.parameters = {TEXT("{\"type\": 7}")});
    REFUSES("options", mw_constraint_tool_calls(calls, NULL, &made, &error));
    mw_tool_format *circle = FORMAT();
    circle->also = circle;
    REFUSES("also", mw_constraint_tool_calls(calls, REQUEST(.tool_format = circle), &made, &error));
    FAILS(MW_ERROR_INVALID, mw_constraint_tool_calls(CALLS(.choice = MW_TOOL_CHOICE_REQUIRED),
                                                     BUILT_IN("hermes"), &made, &error));
    CHECK(!made);

    OK(mw_constraint_tool_calls(calls, BUILT_IN("hermes"), &made, &error));
    FAILS(MW_ERROR_INVALID, mw_checker_check(checker, made, &error));
    CHECK(equal(mw_error_pointer(error), "/tools/0/parameters/type"));
    mw_constraint_free(made);
}

int main(void) {
    set_up();
    each_choice_counts();
    a_custom_tool_takes_a_text();
    each_style_has_its_number();
    each_later_field_of_a_format_counts();
    formats_are_found_by_name_or_by_template();
    reasoning_follows_from_the_prompt();
    bad_calls_are_named();
    tear_down();
}
