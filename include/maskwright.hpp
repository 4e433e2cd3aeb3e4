// Maskwright for C++17: types that own the handles of maskwright.h, and failures as exceptions.
//
// A method is named after its C function, and maskwright.h documents both. For a function with no
// method, pass `get()` to `call` or `make`. docs/c-api.md has the conventions.

#ifndef MASKWRIGHT_HPP
#define MASKWRIGHT_HPP

#include "maskwright.h"

#include <exception>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace maskwright {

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

// Owns a handle. After a move it holds NULL, which every C function refuses.
template <class T, void (*Free)(T *)> class Handle {
  public:
    using Raw = T;
    explicit Handle(T *owned) noexcept : handle_(owned) {}
    T *get() noexcept { return handle_.get(); }
    const T *get() const noexcept { return handle_.get(); }
    T *release() noexcept { return handle_.release(); }

  private:
    struct Deleter {
        void operator()(T *handle) const noexcept { Free(handle); }
    };
    std::unique_ptr<T, Deleter> handle_;
};

class Vocabulary : public Handle<mw_vocabulary, mw_vocabulary_free> {
  public:
    using Handle::Handle;

    // `tokens` is a range of `std::string` or `std::string_view`, by id.
    template <class Tokens>
    static Vocabulary from_tokens(const Tokens &tokens, const mw_vocabulary_options &options) {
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
    static Vocabulary from_tiktoken(std::string_view text, const mw_vocabulary_options &options) {
        return make<Vocabulary>(mw_vocabulary_from_tiktoken, text.data(), text.size(), &options);
    }

    size_t logits_width() const { return mw_vocabulary_logits_width(get()); }
    size_t mask_words() const { return mw_vocabulary_mask_words(get()); }
    bool is_special(uint32_t token) const { return mw_vocabulary_is_special(get(), token); }
    std::string_view token_bytes(uint32_t token) const {
        const mw_bytes bytes = mw_vocabulary_token_bytes(get(), token);
        return {bytes.data, bytes.length};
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
};

class Grammar : public Handle<mw_grammar, mw_grammar_free> {
  public:
    using Handle::Handle;

    Grammar clone() const { return make<Grammar>(mw_grammar_clone, get()); }
    Vocabulary vocabulary() const { return make<Vocabulary>(mw_grammar_vocabulary, get()); }
    bool is_unconstrained() const { return mw_grammar_is_unconstrained(get()); }
};

class Matcher : public Handle<mw_matcher, mw_matcher_free> {
  public:
    using Handle::Handle;
    explicit Matcher(const Grammar &grammar)
        : Matcher(make<Matcher>(mw_matcher_new, grammar.get())) {}

    Matcher fork() const { return make<Matcher>(mw_matcher_fork, get()); }
    Grammar grammar() const { return make<Grammar>(mw_matcher_grammar, get()); }

    void fill_next_token_bitmask(uint32_t *mask, size_t words) {
        call(mw_matcher_fill_next_token_bitmask, get(), mask, words);
    }
    bool allows_token(uint32_t token) const { return mw_matcher_allows_token(get(), token); }
    void accept_token(uint32_t token) { call(mw_matcher_accept_token, get(), token); }
    void accept_bytes(std::string_view bytes) {
        call(mw_matcher_accept_bytes, get(), bytes.data(), bytes.size());
    }
    void rollback(size_t steps) { call(mw_matcher_rollback, get(), steps); }
    void reset() { call(mw_matcher_reset, get()); }

    size_t steps() const { return mw_matcher_steps(get()); }
    bool can_stop() const { return mw_matcher_can_stop(get()); }
    bool is_stopped() const { return mw_matcher_is_stopped(get()); }
    void set_stop_tokens(const std::vector<uint32_t> &tokens) {
        call(mw_matcher_set_stop_tokens, get(), tokens.data(), tokens.size());
    }
};

class Compiler : public Handle<mw_compiler, mw_compiler_free> {
  public:
    using Handle::Handle;
    explicit Compiler(const Vocabulary &vocabulary, const mw_compiler_options *options = nullptr)
        : Compiler(make<Compiler>(mw_compiler_new, vocabulary.get(), options)) {}

    Vocabulary vocabulary() const { return make<Vocabulary>(mw_compiler_vocabulary, get()); }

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

    void check(const Constraint &constraint) const {
        call(mw_checker_check, get(), constraint.get());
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
