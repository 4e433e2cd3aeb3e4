// The output as a message, and as deltas.

#include "support.h"

static const mw_tool TOOLS[] = {
    {.name = {LITERAL("wait")},
     .parameters = {LITERAL("{\"properties\": {\"days\": {\"type\": \"integer\"}}}")}},
    {.name = {LITERAL("say")}, .kind = MW_TOOL_KIND_CUSTOM},
};

static mw_matcher *start_in(const char *format) {
    return start_calls(CALLS(.tools = TOOLS, .tool_count = COUNT(TOOLS)), BUILT_IN(format));
}

static mw_message *message_of(mw_matcher *matcher) {
    mw_message *message;
    OK(mw_matcher_message(matcher, &message, &error));
    return message;
}

static mw_message *delta_of(mw_matcher *matcher) {
    mw_message *delta;
    OK(mw_matcher_take_message_delta(matcher, &delta, &error));
    return delta;
}

static void append(char *text, mw_bytes piece) {
    if (piece.length > 0) {
        strncat(text, piece.data, piece.length);
    }
}

static void deltas_add_up_to_the_message(void) {
    const char *text = "<think>Hm.</think>Olé.<tool_call>wait<arg_key>days</arg_key>"
                       "<arg_value>3</arg_value></tool_call><tool_call>say<arg_key>input</arg_key>"
                       "<arg_value>\"é\"</arg_value></tool_call>";
    char reasoning[32] = "", content[32] = "";
    struct {
        char name[32], arguments[32], input[32];
        int completions;
    } calls[2] = {0};
    size_t empty = 0;
    mw_matcher *matcher = start_in("glm_4_7");
    for (size_t at = 0; at <= strlen(text); at++) {
        OK(mw_matcher_accept_token(matcher, text[at] ? (unsigned char)text[at] : END, &error));
        mw_message *delta = delta_of(matcher);
        empty += mw_message_is_empty(delta);
        append(reasoning, mw_message_reasoning(delta));
        append(content, mw_message_content(delta));
        for (size_t i = 0; i < mw_message_tool_call_count(delta); i++) {
            const mw_tool_call *call = mw_message_tool_call_at(delta, i);
            CHECK(call->index < 2 && !call->id.data && !mw_message_is_empty(delta));
            append(calls[call->index].name, call->name);
            append(calls[call->index].arguments, call->arguments);
            append(calls[call->index].input, call->input);
            calls[call->index].completions += call->is_complete;
        }
        CHECK(!mw_message_retracted(delta));
        CHECK(mw_message_finish_reason(delta) ==
              (text[at] ? MW_FINISH_REASON_NONE : MW_FINISH_REASON_TOOL_CALLS));
        mw_message_free(delta);
    }
    CHECK(empty > strlen(text) / 2);
    CHECK(equal(reasoning, "Hm.") && equal(content, "Olé."));
    CHECK(equal(calls[0].name, "wait") && equal(calls[0].arguments, "{\"days\":3}"));
    CHECK(equal(calls[1].name, "say") && equal(calls[1].input, "\"é\""));

    // It outlives its matcher.
    mw_message *message = message_of(matcher);
    mw_matcher_free(matcher);
    CHECK(holds_text(mw_message_reasoning(message), reasoning));
    CHECK(holds_text(mw_message_content(message), content));
    CHECK(mw_message_finish_reason(message) == MW_FINISH_REASON_TOOL_CALLS);
    CHECK(mw_message_tool_call_count(message) == 2 && !mw_message_tool_call_at(message, 2));
    for (size_t i = 0; i < 2; i++) {
        const mw_tool_call *call = mw_message_tool_call_at(message, i);
        CHECK(call->index == i && call->is_complete && calls[i].completions == 1);
        CHECK(holds_text(call->name, calls[i].name));
        CHECK(holds_text(call->arguments, calls[i].arguments));
        CHECK(i == 1 ? holds_text(call->input, calls[i].input) : !call->input.data);
    }
    mw_message_free(message);
}

static void a_cut_call_says_so_and_a_rollback_retracts_it(void) {
    mw_matcher *matcher = start_in("mistral_args");
    OK(mw_matcher_accept_bytes(matcher, TEXT("Hi."), &error));
    OK(mw_matcher_accept_bytes(matcher, TEXT("[TOOL_CALLS]wait[CALL_ID]abcde1234[ARGS]{"), &error));
    mw_message *read[] = {message_of(matcher), delta_of(matcher)};
    CHECK(mw_message_finish_reason(read[0]) == MW_FINISH_REASON_LENGTH);
    for (size_t i = 0; i < COUNT(read); i++) {
        const mw_tool_call *call = mw_message_tool_call_at(read[i], 0);
        CHECK(holds_text(call->id, "abcde1234") && holds_text(call->arguments, "{"));
        CHECK(!call->is_complete);
        mw_message_free(read[i]);
    }

    OK(mw_matcher_rollback(matcher, 1, &error));
    mw_message *delta = delta_of(matcher);
    CHECK(!mw_message_is_empty(delta) && mw_message_tool_call_count(delta) == 0);
    CHECK(holds_text(mw_message_tool_call_at(mw_message_retracted(delta), 0)->name, "wait"));
    mw_message_free(delta);

    OK(mw_matcher_accept_token(matcher, END, &error));
    delta = delta_of(matcher);
    CHECK(mw_message_finish_reason(delta) == MW_FINISH_REASON_STOP);
    mw_message_free(delta);
    mw_matcher_free(matcher);
}

static void null_is_harmless(void) {
    mw_message *message = NULL;
    REFUSES("matcher", mw_matcher_message(NULL, &message, &error));
    CHECK(!mw_message_content(message).data && !mw_message_tool_call_at(message, 0));
    CHECK(!mw_message_retracted(message) && !mw_message_finish_reason(message));
    mw_message_free(message);

    // A refused call takes no delta.
    mw_matcher *matcher = start("true");
    OK(mw_matcher_accept_token(matcher, TRUE, &error));
    REFUSES("out", mw_matcher_take_message_delta(matcher, NULL, &error));
    message = delta_of(matcher);
    CHECK(holds_text(mw_message_content(message), "true"));
    mw_message_free(message);
    mw_matcher_free(matcher);
}

int main(void) {
    set_up();
    deltas_add_up_to_the_message();
    a_cut_call_says_so_and_a_rollback_retracts_it();
    null_is_harmless();
    tear_down();
}
