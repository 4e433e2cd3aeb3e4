// JSON events and snapshots.

#include "support.h"

static mw_json_events *step(mw_matcher *matcher, const char *text) {
    mw_json_events *events;
    OK(mw_matcher_accept_bytes(matcher, TEXT(text), &error));
    OK(mw_matcher_take_json_events(matcher, &events, &error));
    return events;
}

static void events_outlive_their_matcher(void) {
    mw_matcher *matcher = start("{}");
    mw_json_events *events =
        step(matcher, "{\"a/b\": [1, true, false, null], \"\": \"x\\u0000\\u00");
    mw_matcher_free(matcher);

    const mw_json_kind kinds[] = {MW_JSON_OBJECT, MW_JSON_ARRAY, MW_JSON_NUMBER, MW_JSON_NUMBER,
                                  MW_JSON_NUMBER, MW_JSON_TRUE,  MW_JSON_TRUE,   MW_JSON_FALSE,
                                  MW_JSON_FALSE,  MW_JSON_NULL,  MW_JSON_NULL,   MW_JSON_ARRAY,
                                  MW_JSON_STRING, MW_JSON_STRING};
    CHECK(mw_json_events_count(events) == COUNT(kinds));
    for (size_t index = 0; index < COUNT(kinds); index++) {
        CHECK(mw_json_events_at(events, index)->kind == kinds[index]);
    }
    const mw_json_event *event = mw_json_events_at(events, 1);
    CHECK(event->change == MW_JSON_BEGIN && holds_text(event->key, "a/b") && event->offset == 8);
    event = mw_json_events_at(events, 8);
    CHECK(event->change == MW_JSON_FINISH && event->depth == 2 && event->index == 2);
    CHECK(!event->key.data && !event->tool.data && event->text.length == 0);
    event = mw_json_events_at(events, 13);
    CHECK(event->change == MW_JSON_GROW && holds_text(event->key, ""));
    CHECK(event->text.length == 2 && !memcmp(event->text.data, "x", 2));

    mw_text *pointer;
    OK(mw_json_events_pointer(events, 8, &pointer, &error));
    mw_json_events_free(events);
    CHECK(reads(pointer, "/a~1b/2"));
}

static void a_rollback_takes_events_back(void) {
    mw_matcher *matcher = start("{}");
    mw_json_events_free(step(matcher, "\"hi\""));
    OK(mw_matcher_rollback(matcher, 1, &error));
    mw_json_events *events = step(matcher, "[");
    const mw_json_change changes[] = {MW_JSON_REOPEN, MW_JSON_SHRINK, MW_JSON_REMOVE,
                                      MW_JSON_BEGIN};
    CHECK(mw_json_events_count(events) == COUNT(changes));
    for (size_t index = 0; index < COUNT(changes); index++) {
        CHECK(mw_json_events_at(events, index)->change == changes[index]);
    }
    CHECK(holds_text(mw_json_events_at(events, 1)->text, "hi"));
    mw_json_events_free(events);
    mw_matcher_free(matcher);
}

static void snapshots_say_what_is_unfinished(void) {
    mw_matcher *matcher = start("{}");
    mw_text *text, *unfinished;
    OK(mw_matcher_json_snapshot(matcher, 0, &text, &unfinished, &error));
    CHECK(!text && !unfinished);
    OK(mw_matcher_accept_bytes(matcher, TEXT("{\"n\": 1"), &error));
    OK(mw_matcher_json_snapshot(matcher, 0, &text, &unfinished, &error));
    CHECK(reads(text, "{\"n\":1}") && reads(unfinished, "/n"));
    OK(mw_matcher_json_snapshot(matcher, 0, &text, NULL, &error));
    CHECK(reads(text, "{\"n\":1}"));
    OK(mw_matcher_accept_bytes(matcher, TEXT("5}"), &error));
    OK(mw_matcher_json_snapshot(matcher, 0, &text, &unfinished, &error));
    CHECK(reads(text, "{\"n\":15}") && !unfinished);
    OK(mw_matcher_json_snapshot(matcher, SIZE_MAX, &text, NULL, &error));
    CHECK(!text);
    mw_matcher_free(matcher);
}

static void calls_name_their_tool(void) {
    const char *body = JSON({"tools": [{"type": "function", "function": {"name": "now"}}]});
    const mw_request_options *options = REQUEST(.tool_format_name = {TEXT("mistral_args")});
    mw_grammar *grammar = compile_request(body, options);
    CHECK(mw_grammar_has_json(grammar));
    mw_matcher *matcher = matcher_of(grammar);
    mw_json_events *events = step(matcher, "[TOOL_CALLS]now[ARGS]{}[TOOL_CALLS]now[ARGS]{");
    const mw_json_event *event = mw_json_events_at(events, 2);
    CHECK(event->document == 1 && holds_text(event->tool, "now"));
    mw_json_events_free(events);
    mw_matcher_free(matcher);

    grammar = compile_request("{}", options);
    CHECK(!mw_grammar_has_json(grammar));
    mw_grammar_free(grammar);
}

static void misuse_changes_nothing(void) {
    mw_matcher *matcher = start("{}");
    mw_json_events *events = NULL;
    mw_text *text = NULL;
    OK(mw_matcher_accept_token(matcher, '[', &error));
    REFUSES("matcher", mw_matcher_take_json_events(NULL, &events, &error));
    REFUSES("out", mw_matcher_take_json_events(matcher, NULL, &error));
    REFUSES("matcher", mw_matcher_json_snapshot(NULL, 0, &text, NULL, &error));
    REFUSES("out", mw_matcher_json_snapshot(matcher, 0, NULL, &text, &error));
    REFUSES("events", mw_json_events_pointer(NULL, 0, &text, &error));
    CHECK(!events && !mw_json_events_count(NULL) && !mw_json_events_at(NULL, 0));
    CHECK(!mw_grammar_has_json(NULL));
    mw_json_events_free(NULL);

    OK(mw_matcher_take_json_events(matcher, &events, &error));
    CHECK(mw_json_events_count(events) == 1 && !mw_json_events_at(events, 1));
    REFUSES("index", mw_json_events_pointer(events, 1, &text, &error));
    REFUSES("out", mw_json_events_pointer(events, 0, NULL, &error));
    CHECK(!text);
    mw_json_events_free(events);
    mw_matcher_free(matcher);
}

int main(void) {
    set_up();
    events_outlive_their_matcher();
    a_rollback_takes_events_back();
    snapshots_say_what_is_unfinished();
    calls_name_their_tool();
    misuse_changes_nothing();
    tear_down();
}
