// Maskwright for C++17: types that own the handles of maskwright.h, and failures as exceptions.
//
// A method is named after its C function, and maskwright.h documents both. For a function with no
// method, pass `get()` to `call` or `make`. docs/c-api.md has the conventions.

#ifndef MASKWRIGHT_HPP
#define MASKWRIGHT_HPP

#include "maskwright.h"

#include <algorithm>
#include <exception>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace maskwright {

using Tokens = std::vector<uint32_t>;

// A call failed. `get()` is for the `mw_error_*` functions, which give the place.
class Error : public std::exception {
  public:
    explicit Error(mw_error *owned) : error_(owned, mw_error_free) {}
    const char *what() const noexcept override { return mw_error_message(get()); }
    mw_status status() const noexcept { return mw_error_status(get()); }
    const mw_error *get() const noexcept { return error_.get(); }

  private:
    std::shared_ptr<mw_error> error_;
};

// Calls a C function with all of its arguments but `error`, and throws if it fails.
template <class Function, class... Arguments> void call(Function function, Arguments... arguments) {
    mw_error *error = nullptr;
    if (function(arguments..., &error) != MW_OK) {
        throw Error(error);
    }
}

// As `call`, for a function whose last output is a handle for a `Result` to own.
template <class Result, class Function, class... Arguments>
Result make(Function function, Arguments... arguments) {
    typename Result::Raw *out = nullptr;
    call(function, arguments..., &out);
    return Result(out);
}

// An option struct with its size set, and every other field at its default.
template <class Options> Options defaults() {
    Options options{};
    options.struct_size = sizeof options;
    return options;
}

// Owns a handle. After a move, or where a C function gives NULL for none, it is false.
template <class T, void (*Free)(T *)> class Handle {
  public:
    using Raw = T;
    explicit Handle(T *owned) noexcept : handle_(owned) {}
    explicit operator bool() const noexcept { return handle_ != nullptr; }
    T *get() noexcept { return handle_.get(); }
    const T *get() const noexcept { return handle_.get(); }
    T *release() noexcept { return handle_.release(); }

  private:
    struct Deleter {
        void operator()(T *handle) const noexcept { Free(handle); }
    };
    std::unique_ptr<T, Deleter> handle_;
};

inline std::string_view view(mw_bytes bytes) { return {bytes.data, bytes.length}; }
inline mw_bytes as_bytes(std::string_view text) { return {text.data(), text.size()}; }

class Text : public Handle<mw_text, mw_text_free> {
  public:
    using Handle::Handle;

    std::string str() const { return {mw_text_data(get()), mw_text_data(get()) + size()}; }
    size_t size() const { return mw_text_length(get()); }
};

// The `mw_explanation_*` functions give its parts.
class Explanation : public Handle<mw_explanation, mw_explanation_free> {
  public:
    using Handle::Handle;

    mw_cause cause() const { return mw_explanation_cause(get()); }
    std::string summary() const { return *this ? mw_explanation_summary(get()) : ""; }
};

class Warnings : public Handle<mw_warnings, mw_warnings_free> {
  public:
    using Handle::Handle;

    size_t count() const { return mw_warnings_count(get()); }
    const mw_warning *at(size_t index) const { return mw_warnings_at(get(), index); }
};

class JsonEvents : public Handle<mw_json_events, mw_json_events_free> {
  public:
    using Handle::Handle;

    size_t count() const { return mw_json_events_count(get()); }
    const mw_json_event *at(size_t index) const { return mw_json_events_at(get(), index); }
    std::string pointer(size_t index) const {
        return make<Text>(mw_json_events_pointer, get(), index).str();
    }
};

struct JsonSnapshot {
    Text text;
    Text unfinished;
};

// A whole message, or a delta. What its methods give lives as long as it does.
class Message : public Handle<mw_message, mw_message_free> {
  public:
    using Handle::Handle;

    bool is_empty() const { return mw_message_is_empty(get()); }
    std::string_view reasoning() const { return view(mw_message_reasoning(get())); }
    std::string_view content() const { return view(mw_message_content(get())); }
    size_t tool_call_count() const { return mw_message_tool_call_count(get()); }
    const mw_tool_call *tool_call_at(size_t index) const {
        return mw_message_tool_call_at(get(), index);
    }
    mw_finish_reason finish_reason() const { return mw_message_finish_reason(get()); }
    // For the `mw_message_*` functions.
    const mw_message *retracted() const { return mw_message_retracted(get()); }
};

inline std::string_view tool_format_name_for_chat_template(std::string_view chat_template) {
    mw_bytes name{};
    call(mw_tool_format_name_for_chat_template, chat_template.data(), chat_template.size(), &name);
    return view(name);
}

// Both are false if the format's models do not reason.
struct ReasoningMarkers {
    Text begin;
    Text end;
};

inline ReasoningMarkers tool_format_reasoning_markers(std::string_view name) {
    mw_text *begin = nullptr, *end = nullptr;
    call(mw_tool_format_reasoning_markers, name.data(), name.size(), &begin, &end);
    return {Text(begin), Text(end)};
}

class Cancellation : public Handle<mw_cancellation, mw_cancellation_free> {
  public:
    using Handle::Handle;
    Cancellation() : Cancellation(make<Cancellation>(mw_cancellation_new)) {}

    void cancel() const { mw_cancellation_cancel(get()); }
    bool is_cancelled() const { return mw_cancellation_is_cancelled(get()); }
};

class Vocabulary : public Handle<mw_vocabulary, mw_vocabulary_free> {
  public:
    using Handle::Handle;

    // `tokens` is a range of `std::string` or `std::string_view`, by id.
    template <class Texts>
    static Vocabulary from_tokens(const Texts &tokens, const mw_vocabulary_options &options) {
        std::vector<mw_bytes> bytes;
        for (const auto &token : tokens) {
            bytes.push_back({token.data(), token.size()});
        }
        return make<Vocabulary>(mw_vocabulary_from_tokens, bytes.data(), bytes.size(), &options);
    }
    static Vocabulary from_tokenizer_json(std::string_view json,
                                          const mw_vocabulary_options &options) {
        return make<Vocabulary>(mw_vocabulary_from_tokenizer_json, json.data(), json.size(),
                                &options);
    }
    static Vocabulary from_tekken_json(std::string_view json,
                                       const mw_vocabulary_options &options) {
        return make<Vocabulary>(mw_vocabulary_from_tekken_json, json.data(), json.size(), &options);
    }
    static Vocabulary from_tiktoken(std::string_view text, const mw_vocabulary_options &options) {
        return make<Vocabulary>(mw_vocabulary_from_tiktoken, text.data(), text.size(), &options);
    }

    size_t logits_width() const { return mw_vocabulary_logits_width(get()); }
    size_t mask_words() const { return mw_vocabulary_mask_words(get()); }
    bool is_special(uint32_t token) const { return mw_vocabulary_is_special(get(), token); }
    std::string_view token_bytes(uint32_t token) const {
        return view(mw_vocabulary_token_bytes(get(), token));
    }
    std::string_view first_token_bytes(uint32_t token) const {
        return view(mw_vocabulary_first_token_bytes(get(), token));
    }
};

class Constraint : public Handle<mw_constraint, mw_constraint_free> {
  public:
    using Handle::Handle;

    static Constraint regex(std::string_view pattern) {
        return make<Constraint>(mw_constraint_regex, pattern.data(), pattern.size());
    }
    static Constraint grammar(std::string_view text, mw_grammar_syntax syntax) {
        return make<Constraint>(mw_constraint_grammar, text.data(), text.size(), syntax);
    }
    static Constraint json_schema(std::string_view schema,
                                  const mw_json_options *options = nullptr) {
        return make<Constraint>(mw_constraint_json_schema, schema.data(), schema.size(), options);
    }
    static Constraint structural_tag(std::string_view tag,
                                     const mw_json_options *options = nullptr) {
        return make<Constraint>(mw_constraint_structural_tag, tag.data(), tag.size(), options);
    }
    static Constraint tool_calls(const mw_tool_calls &calls, const mw_request_options &options) {
        return make<Constraint>(mw_constraint_tool_calls, &calls, &options);
    }
};

class Grammar : public Handle<mw_grammar, mw_grammar_free> {
  public:
    using Handle::Handle;

    Grammar clone() const { return make<Grammar>(mw_grammar_clone, get()); }
    Vocabulary vocabulary() const { return make<Vocabulary>(mw_grammar_vocabulary, get()); }
    bool is_unconstrained() const { return mw_grammar_is_unconstrained(get()); }
    bool has_json() const { return mw_grammar_has_json(get()); }
    size_t memory_bytes() const { return mw_grammar_memory_bytes(get()); }
    Warnings warnings() const { return make<Warnings>(mw_grammar_warnings, get()); }
};

class Matcher : public Handle<mw_matcher, mw_matcher_free> {
  public:
    using Handle::Handle;
    explicit Matcher(const Grammar &grammar)
        : Matcher(make<Matcher>(mw_matcher_new, grammar.get())) {}

    static Matcher after_prefix(const Grammar &grammar) {
        return make<Matcher>(mw_matcher_after_prefix, grammar.get());
    }
    static Matcher resume(const Grammar &grammar, const Tokens &tokens, const Tokens &stops = {}) {
        return make<Matcher>(mw_matcher_resume, grammar.get(), tokens.data(), tokens.size(),
                             stops.data(), stops.size());
    }
    Matcher fork() const { return make<Matcher>(mw_matcher_fork, get()); }
    Grammar grammar() const { return make<Grammar>(mw_matcher_grammar, get()); }

    void fill_next_token_bitmask(uint32_t *mask, size_t words) {
        call(mw_matcher_fill_next_token_bitmask, get(), mask, words);
    }
    bool allows_token(uint32_t token) const { return mw_matcher_allows_token(get(), token); }
    void accept_token(uint32_t token) { call(mw_matcher_accept_token, get(), token); }
    void accept_tokens(const Tokens &tokens) {
        call(mw_matcher_accept_tokens, get(), tokens.data(), tokens.size());
    }
    void accept_bytes(std::string_view bytes) {
        call(mw_matcher_accept_bytes, get(), bytes.data(), bytes.size());
    }
    void rollback(size_t steps) { call(mw_matcher_rollback, get(), steps); }
    void reset() { call(mw_matcher_reset, get()); }

    size_t steps() const { return mw_matcher_steps(get()); }
    bool can_stop() const { return mw_matcher_can_stop(get()); }
    bool is_stopped() const { return mw_matcher_is_stopped(get()); }
    void set_stop_tokens(const Tokens &tokens) {
        call(mw_matcher_set_stop_tokens, get(), tokens.data(), tokens.size());
    }

    void set_token_budget(size_t tokens) { call(mw_matcher_set_token_budget, get(), tokens); }
    size_t remaining_tokens() const { return mw_matcher_remaining_tokens(get()); }
    Matcher without_budget() const { return make<Matcher>(mw_matcher_without_budget, get()); }
    bool was_cut_short() const { return mw_matcher_was_cut_short(get()); }
    std::string completion() const { return make<Text>(mw_matcher_completion, get()).str(); }
    Tokens completion_tokens() const {
        size_t count = 0;
        call(mw_matcher_completion_tokens, get(), nullptr, count, &count);
        Tokens tokens(count);
        call(mw_matcher_completion_tokens, get(), tokens.data(), tokens.size(), &count);
        return tokens;
    }

    size_t validate_tokens(const Tokens &draft) const {
        size_t valid = 0;
        call(mw_matcher_validate_tokens, get(), draft.data(), draft.size(), &valid);
        return valid;
    }
    // These two fill `count + 1` rows, and give the number of valid tokens.
    size_t fill_draft_bitmasks(const uint32_t *draft, size_t count, uint32_t *masks,
                               size_t words_per_row) {
        size_t valid = 0;
        call(mw_matcher_fill_draft_bitmasks, get(), draft, count, masks, words_per_row, &valid);
        return valid;
    }
    size_t fill_draft_tree_bitmasks(const uint32_t *draft, const uint32_t *parents, size_t count,
                                    uint32_t *masks, size_t words_per_row) {
        size_t valid = 0;
        call(mw_matcher_fill_draft_tree_bitmasks, get(), draft, parents, count, masks,
             words_per_row, &valid);
        return valid;
    }

    std::string forced_bytes() const { return make<Text>(mw_matcher_forced_bytes, get()).str(); }
    // `tokenize` turns a `std::string_view` into a vector of ids. What it throws is thrown here.
    template <class Tokenize> Tokens forced_tokens(Tokenize tokenize, size_t most = 256) const {
        struct Context {
            Tokenize &tokenize;
            std::exception_ptr thrown;
        } context{tokenize, nullptr};
        const mw_tokenize relay = [](void *given, const char *text, size_t length, uint32_t *out,
                                     size_t capacity) noexcept -> size_t {
            Context &own = *static_cast<Context *>(given);
            try {
                const auto ids = own.tokenize(std::string_view(text, length));
                std::copy_n(ids.begin(), std::min(ids.size(), capacity), out);
                return ids.size();
            } catch (...) {
                own.thrown = std::current_exception();
                return 0;
            }
        };
        Tokens tokens(most);
        call(mw_matcher_forced_tokens, get(), relay, &context, tokens.data(), tokens.size(), &most);
        if (context.thrown) {
            std::rethrow_exception(context.thrown);
        }
        tokens.resize(most);
        return tokens;
    }

    JsonEvents take_json_events() { return make<JsonEvents>(mw_matcher_take_json_events, get()); }
    JsonEvents json_values_since(size_t step) const {
        return make<JsonEvents>(mw_matcher_json_values_since, get(), step);
    }
    JsonSnapshot json_snapshot(size_t document = 0) {
        mw_text *text = nullptr, *unfinished = nullptr;
        call(mw_matcher_json_snapshot, get(), document, &text, &unfinished);
        return {Text(text), Text(unfinished)};
    }

    Message message() { return make<Message>(mw_matcher_message, get()); }
    Message take_message_delta() { return make<Message>(mw_matcher_take_message_delta, get()); }

    // Each is false if nothing stands in the way.
    Explanation explain_token(uint32_t token) const {
        return make<Explanation>(mw_matcher_explain_token, get(), token);
    }
    Explanation explain_bytes(std::string_view bytes) const {
        return make<Explanation>(mw_matcher_explain_bytes, get(), bytes.data(), bytes.size());
    }
    Explanation explain_stop() const { return make<Explanation>(mw_matcher_explain_stop, get()); }
};

class Compiler : public Handle<mw_compiler, mw_compiler_free> {
  public:
    using Handle::Handle;
    explicit Compiler(const Vocabulary &vocabulary, const mw_compiler_options *options = nullptr)
        : Compiler(make<Compiler>(mw_compiler_new, vocabulary.get(), options)) {}

    Compiler with_cancellation(const Cancellation &cancellation) const {
        return make<Compiler>(mw_compiler_with_cancellation, get(), cancellation.get());
    }
    Vocabulary vocabulary() const { return make<Vocabulary>(mw_compiler_vocabulary, get()); }
    mw_metrics metrics() const {
        mw_metrics result{};
        call(mw_compiler_metrics, get(), &result);
        return result;
    }
    void clear_caches() const { call(mw_compiler_clear_caches, get()); }

    Grammar compile(const Constraint &constraint) const {
        return make<Grammar>(mw_compiler_compile, get(), constraint.get());
    }
    Grammar compile_json_schema(std::string_view schema,
                                const mw_json_options *options = nullptr) const {
        return make<Grammar>(mw_compiler_compile_json_schema, get(), schema.data(), schema.size(),
                             options);
    }
    Grammar compile_response_format(std::string_view format,
                                    const mw_json_options *options = nullptr) const {
        return make<Grammar>(mw_compiler_compile_response_format, get(), format.data(),
                             format.size(), options);
    }
    Grammar compile_request(std::string_view body,
                            const mw_request_options *options = nullptr) const {
        return make<Grammar>(mw_compiler_compile_request, get(), body.data(), body.size(), options);
    }

    // Gives each row's status. A row that fails throws nothing, since the others are still good.
    [[nodiscard]] std::vector<mw_status>
    fill_next_token_bitmasks(const std::vector<mw_matcher *> &matchers, uint32_t *masks,
                             size_t words_per_row) const {
        std::vector<mw_status> statuses(matchers.size());
        try {
            call(mw_compiler_fill_next_token_bitmasks, get(), matchers.data(), matchers.size(),
                 masks, words_per_row, statuses.data());
        } catch (const Error &error) {
            if (error.status() != MW_ERROR_ROW_FAILED) {
                throw;
            }
        }
        return statuses;
    }
};

class Checker : public Handle<mw_checker, mw_checker_free> {
  public:
    using Handle::Handle;
    explicit Checker(const mw_compiler_options *options = nullptr)
        : Checker(make<Checker>(mw_checker_new, options)) {}

    Checker with_cancellation(const Cancellation &cancellation) const {
        return make<Checker>(mw_checker_with_cancellation, get(), cancellation.get());
    }
    void check(const Constraint &constraint) const {
        call(mw_checker_check, get(), constraint.get());
    }
    Warnings warnings(const Constraint &constraint) const {
        return make<Warnings>(mw_checker_warnings, get(), constraint.get());
    }
    void check_request(std::string_view body, const mw_request_options *options = nullptr) const {
        call(mw_checker_check_request, get(), body.data(), body.size(), options);
    }
};

inline void apply_token_bitmask(float *logits, size_t count, const uint32_t *mask, size_t words) {
    call(mw_apply_token_bitmask, logits, count, mask, words);
}

} // namespace maskwright

#endif // MASKWRIGHT_HPP
