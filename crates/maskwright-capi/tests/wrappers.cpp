// Calls each method of the C++ header. Valgrind sees any handle that is leaked or freed twice.

#include <maskwright.hpp>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#define CHECK(...) check(static_cast<bool>(__VA_ARGS__), #__VA_ARGS__, __LINE__)
#define STATUS_OF(...) status_of([&] { __VA_ARGS__; })

namespace mw = maskwright;

namespace {

enum : uint32_t { END, OPEN, CLOSE, TRUE, COMMA, SPECIAL, WIDTH };
constexpr std::string_view TOKENS[WIDTH] = {"", "[", "]", "true", ",", "<s>"};
constexpr std::string_view ONE_TRUE = R"({"const": [true]})";

void check(bool holds, const char *condition, int line) {
    if (!holds) {
        std::fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, line, condition);
        std::exit(EXIT_FAILURE);
    }
}

template <class Work> mw_status status_of(Work work) {
    try {
        work();
        return MW_OK;
    } catch (const mw::Error &error) {
        return error.status();
    }
}

mw_vocabulary_options marks() {
    static const uint32_t stop = END, special = SPECIAL;
    auto options = mw::defaults<mw_vocabulary_options>();
    options.stop_tokens = &stop;
    options.special_tokens = &special;
    options.stop_token_count = options.special_token_count = 1;
    return options;
}

bool matches(const mw::Grammar &grammar, std::string_view text) {
    mw::Matcher matcher(grammar);
    return STATUS_OF(matcher.accept_bytes(text)) == MW_OK && matcher.can_stop();
}

void vocabularies_are_read(const mw::Compiler &compiler) {
    const mw::Vocabulary vocabulary = compiler.vocabulary();
    CHECK(vocabulary.logits_width() == WIDTH && vocabulary.mask_words() == 1);
    CHECK(vocabulary.token_bytes(TRUE) == "true" && vocabulary.token_bytes(WIDTH).empty());
    CHECK(vocabulary.is_special(SPECIAL) && !vocabulary.is_special(TRUE));
    CHECK(mw::Vocabulary::from_tiktoken("fQ== 1\n", marks()).token_bytes(1) == "}");
    CHECK(mw::Vocabulary::from_tiktoken("IGE= 1\n", marks()).first_token_bytes(1) == " a");
    CHECK(STATUS_OF(mw::Vocabulary::from_tokenizer_json("{", marks())) ==
          MW_ERROR_MALFORMED_TOKENIZER);
}

void each_constraint_compiles(const mw::Compiler &compiler) {
    const std::string_view tag =
        R"({"type": "structural_tag", "format": {"type": "const_string", "value": "[true]"}})";
    const mw::Grammar grammars[] = {
        compiler.compile(mw::Constraint::regex(R"(\[true\])")),
        compiler.compile(mw::Constraint::grammar(R"(start: "[true]")", MW_GRAMMAR_SYNTAX_LARK)),
        compiler.compile(mw::Constraint::json_schema(ONE_TRUE)),
        compiler.compile(mw::Constraint::structural_tag(tag)),
        compiler.compile(mw::make<mw::Constraint>(mw_constraint_literal, "[true]", size_t{6})),
        compiler.compile_response_format(tag),
        compiler.compile_request(R"({"guided_choice": ["[true]"]})").clone(),
    };
    for (const mw::Grammar &grammar : grammars) {
        CHECK(matches(grammar, "[true]") && !matches(grammar, "[]") && !grammar.is_unconstrained());
    }
    CHECK(grammars[2].has_json() && !grammars[0].has_json());
}

void errors_carry_their_place(const mw::Compiler &compiler) {
    std::exception_ptr kept;
    try {
        compiler.compile_json_schema(R"({"type": 1})");
    } catch (const mw::Error &error) {
        CHECK(std::string_view(mw_error_pointer(error.get())) == "/type");
        kept = std::make_exception_ptr(error);
    }
    CHECK(kept);
    try {
        std::rethrow_exception(kept);
    } catch (const std::exception &copy) {
        CHECK(std::string_view(copy.what()).find("/type") != std::string_view::npos);
    }
    const mw::Checker checker;
    CHECK(STATUS_OF(checker.check(mw::Constraint::regex("("))) == MW_ERROR_INVALID);
    CHECK(STATUS_OF(checker.check_request("{")) == MW_ERROR_SYNTAX);
}

void compiles_are_counted_and_cancelled(const mw::Compiler &compiler) {
    const uint64_t misses = compiler.metrics().grammars.misses;
    compiler.compile_json_schema(R"({"const": "new"})");
    CHECK(compiler.metrics().grammars.misses == misses + 1);

    const mw::Cancellation cancellation;
    const mw::Constraint unseen = mw::Constraint::regex("unseen");
    cancellation.cancel();
    CHECK(cancellation.is_cancelled());
    CHECK(STATUS_OF(compiler.with_cancellation(cancellation).compile(unseen)) ==
          MW_ERROR_CANCELLED);
    CHECK(STATUS_OF(mw::Checker().with_cancellation(cancellation).check(unseen)) ==
          MW_ERROR_CANCELLED);
}

void matchers_move_fork_and_resume(const mw::Grammar &grammar) {
    mw::Matcher first(grammar);
    first.accept_token(OPEN);
    mw::Matcher matcher = std::move(first);
    CHECK(matcher && !first && STATUS_OF(first.reset()) == MW_ERROR_ARGUMENT);

    first = matcher.fork();
    matcher.set_stop_tokens({SPECIAL});
    matcher.accept_tokens({TRUE, CLOSE, SPECIAL});
    CHECK(matcher.is_stopped() && first.steps() == 1 && first.allows_token(TRUE));
    matcher.rollback(2);
    CHECK(matcher.steps() == 2);
    matcher.reset();
    CHECK(matcher.allows_token(OPEN));
    mw_matcher_free(matcher.release());

    CHECK(mw::Matcher::after_prefix(grammar).allows_token(OPEN));
    CHECK(mw::Matcher::resume(first.grammar(), {OPEN, TRUE, CLOSE, END}).is_stopped());
    CHECK(!mw::Matcher::resume(grammar, {OPEN, TRUE, CLOSE}, {SPECIAL}).allows_token(END));
}

void masks_are_filled(const mw::Compiler &compiler, const mw::Grammar &grammar) {
    mw::Matcher matcher(grammar);
    mw::Tokens masks(3);
    matcher.fill_next_token_bitmask(masks.data(), 1);
    float logits[2] = {1, 2};
    mw::apply_token_bitmask(logits, 2, masks.data(), 1);
    CHECK(std::isinf(logits[END]) && logits[OPEN] == 2);

    const auto statuses =
        compiler.fill_next_token_bitmasks({nullptr, matcher.get()}, masks.data(), 1);
    CHECK(statuses == std::vector{MW_ERROR_ARGUMENT, MW_OK} && masks[1] == 1 << OPEN);
    CHECK(STATUS_OF((void)compiler.fill_next_token_bitmasks({matcher.get()}, nullptr, 1)) ==
          MW_ERROR_ARGUMENT);

    const uint32_t draft[] = {OPEN, TRUE}, siblings[] = {0, 0};
    CHECK(matcher.validate_tokens({OPEN, TRUE, COMMA}) == 2);
    CHECK(matcher.fill_draft_bitmasks(draft, 2, masks.data(), 1) == 2);
    CHECK(masks == mw::Tokens{1 << OPEN, 1 << TRUE, 1 << CLOSE});
    CHECK(matcher.fill_draft_tree_bitmasks(draft, siblings, 2, masks.data(), 1) == 1);
    CHECK(masks == mw::Tokens{1 << OPEN, 1 << TRUE, 1 << END});
}

void a_budget_ends_the_text(const mw::Compiler &compiler) {
    mw::Matcher matcher(compiler.compile_json_schema(R"({"items": {"const": true}})"));
    matcher.accept_tokens({OPEN, TRUE});
    CHECK(matcher.completion() == "]" && matcher.completion_tokens() == mw::Tokens{CLOSE, END});
    CHECK(STATUS_OF(matcher.set_token_budget(1)) == MW_ERROR_BUDGET_TOO_SMALL);
    CHECK(!matcher.was_cut_short() && matcher.allows_token(COMMA));
    matcher.set_token_budget(2);
    CHECK(matcher.remaining_tokens() == 2 && !matcher.allows_token(COMMA));
    CHECK(matcher.without_budget().allows_token(COMMA));
    matcher.accept_token(CLOSE);
    CHECK(matcher.was_cut_short());
    const mw::JsonEvents cut = matcher.json_values_since(2);
    CHECK(cut.count() == 1 && cut.at(0)->kind == MW_JSON_ARRAY);
}

void forced_text_is_tokenized(const mw::Compiler &compiler) {
    const mw::Matcher matcher(compiler.compile(mw::Constraint::regex(",,,")));
    const auto commas = [](std::string_view text) { return std::vector<int>(text.size(), COMMA); };
    CHECK(matcher.forced_bytes() == ",,,");
    CHECK(matcher.forced_tokens(commas) == mw::Tokens{COMMA, COMMA, COMMA, END});
    CHECK(matcher.forced_tokens(commas, 2) == mw::Tokens(2, COMMA));
    bool passed_on = false;
    try {
        matcher.forced_tokens([](std::string_view) -> mw::Tokens { throw std::range_error(""); });
    } catch (const std::range_error &) {
        passed_on = true;
    }
    CHECK(passed_on);
}

void output_is_streamed_and_explained(const mw::Grammar &grammar) {
    mw::Matcher matcher(grammar);
    CHECK(!matcher.json_snapshot().text && matcher.json_snapshot().text.str().empty());
    matcher.accept_tokens({OPEN, TRUE});
    const mw::JsonEvents events = matcher.take_json_events();
    CHECK(events.at(1)->kind == MW_JSON_TRUE && events.pointer(1) == "/0");
    CHECK(!events.at(events.count()));
    const mw::JsonSnapshot snapshot = matcher.json_snapshot();
    CHECK(snapshot.text.str() == "[true]" && snapshot.unfinished);

    CHECK(!matcher.explain_token(CLOSE) && matcher.explain_token(CLOSE).summary().empty());
    CHECK(matcher.explain_bytes(",").cause() == MW_CAUSE_CONSTRAINT);
    CHECK(matcher.explain_stop().cause() == MW_CAUSE_ENDS_TOO_SOON);
    CHECK(!matcher.explain_stop().summary().empty());
}

void calls_are_typed_and_read_back(const mw::Compiler &compiler) {
    const std::string_view name =
        mw::tool_format_name_for_chat_template("<tool_call>f<arg_key><arg_value>");
    CHECK(name == "glm_4_7");
    CHECK(STATUS_OF(mw::tool_format_name_for_chat_template("")) == MW_ERROR_NO_TOOL_FORMAT);
    CHECK(mw::tool_format_reasoning_markers(name).end.str() == "</think>");
    CHECK(!mw::tool_format_reasoning_markers("hermes").begin);

    mw_tool tool{};
    tool.name = mw::as_bytes("now");
    auto calls = mw::defaults<mw_tool_calls>();
    calls.tools = &tool;
    calls.tool_count = 1;
    auto options = mw::defaults<mw_request_options>();
    options.tool_format_name = mw::as_bytes(name);
    mw::Matcher matcher(compiler.compile(mw::Constraint::tool_calls(calls, options)));
    CHECK(matcher.take_message_delta().is_empty());
    matcher.accept_bytes("<think>Hm.</think>Wait.<tool_call>now</tool_call>");
    matcher.accept_token(END);

    const mw::Message message = matcher.message();
    CHECK(message.reasoning() == "Hm." && message.content() == "Wait.");
    CHECK(message.tool_call_count() == 1 && mw::view(message.tool_call_at(0)->arguments) == "{}");
    CHECK(matcher.take_message_delta().finish_reason() == MW_FINISH_REASON_TOOL_CALLS);
    matcher.reset();
    CHECK(mw::view(mw_message_content(matcher.take_message_delta().retracted())) == "Wait.");
}

} // namespace

int main() {
    const mw::Compiler compiler(mw::Vocabulary::from_tokens(TOKENS, marks()));
    const mw::Grammar grammar = compiler.compile_json_schema(ONE_TRUE);
    vocabularies_are_read(compiler);
    each_constraint_compiles(compiler);
    errors_carry_their_place(compiler);
    compiles_are_counted_and_cancelled(compiler);
    matchers_move_fork_and_resume(grammar);
    masks_are_filled(compiler, grammar);
    a_budget_ends_the_text(compiler);
    forced_text_is_tokenized(compiler);
    output_is_streamed_and_explained(grammar);
    calls_are_typed_and_read_back(compiler);
}
