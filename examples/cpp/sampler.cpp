// A batch of sampler loops, with rollbacks. Random logits stand in for the model.

#include <maskwright.h>

#include <algorithm>
#include <array>
#include <iostream>
#include <memory>
#include <random>
#include <regex>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace {

constexpr size_t ROWS = 4;
constexpr uint32_t END = 0;
constexpr std::array<std::string_view, 12> TOKENS = {"",   "Sure!", "[",     "]",   "[\"", "\"]",
                                                     "\"", ",",     "\",\"", "red", "gre", "en"};

constexpr std::string_view RESPONSE_FORMAT = R"({"type": "json_schema", "json_schema": {
    "name": "colours",
    "schema": {"type": "array", "items": {"enum": ["red", "green"]}, "minItems": 2, "maxItems": 3}
}})";

struct Free {
    void operator()(mw_error *error) const { mw_error_free(error); }
    void operator()(mw_vocabulary *vocabulary) const { mw_vocabulary_free(vocabulary); }
    void operator()(mw_compiler *compiler) const { mw_compiler_free(compiler); }
    void operator()(mw_grammar *grammar) const { mw_grammar_free(grammar); }
    void operator()(mw_matcher *matcher) const { mw_matcher_free(matcher); }
};

template <class T> using Owned = std::unique_ptr<T, Free>;

// The error comes last in every signature, so one wrapper turns any failure into an exception.
template <class Function, class... Arguments> void call(Function function, Arguments... arguments) {
    mw_error *error = nullptr;
    if (function(arguments..., &error) != MW_OK) {
        throw std::runtime_error(mw_error_message(Owned<mw_error>(error).get()));
    }
}

template <class T, class Function, class... Arguments>
Owned<T> make(Function function, Arguments... arguments) {
    T *out = nullptr;
    call(function, arguments..., &out);
    return Owned<T>(out);
}

Owned<mw_vocabulary> make_vocabulary() {
    std::vector<mw_bytes> tokens;
    for (std::string_view token : TOKENS) {
        tokens.push_back({token.data(), token.size()});
    }
    mw_vocabulary_options options{};
    options.struct_size = sizeof options;
    options.stop_tokens = &END;
    options.stop_token_count = 1;
    return make<mw_vocabulary>(mw_vocabulary_from_tokens, tokens.data(), tokens.size(), &options);
}

uint32_t sample(std::mt19937 &random, const uint32_t *mask, size_t words) {
    std::array<float, TOKENS.size()> logits;
    for (float &logit : logits) {
        logit = std::normal_distribution<float>()(random);
    }
    call(mw_apply_token_bitmask, logits.data(), logits.size(), mask, words);
    return static_cast<uint32_t>(std::max_element(logits.begin(), logits.end()) - logits.begin());
}

} // namespace

int main() {
    auto vocabulary = make_vocabulary();
    auto compiler = make<mw_compiler>(mw_compiler_new, vocabulary.get(), nullptr);
    auto grammar = make<mw_grammar>(mw_compiler_compile_response_format, compiler.get(),
                                    RESPONSE_FORMAT.data(), RESPONSE_FORMAT.size(), nullptr);

    std::array<Owned<mw_matcher>, ROWS> owners;
    std::array<mw_matcher *, ROWS> matchers;
    for (size_t row = 0; row < ROWS; row++) {
        owners[row] = make<mw_matcher>(mw_matcher_new, grammar.get());
        matchers[row] = owners[row].get();
    }

    const size_t words = mw_vocabulary_mask_words(vocabulary.get());
    std::vector<uint32_t> masks(ROWS * words);
    std::array<mw_status, ROWS> statuses;
    std::array<std::string, ROWS> texts;
    std::mt19937 random(1);
    // A row that has stopped stays in the batch: its mask allows only the stop token.
    for (int step = 0; !std::all_of(matchers.begin(), matchers.end(), mw_matcher_is_stopped);
         step++) {
        call(mw_compiler_fill_next_token_bitmasks, compiler.get(), matchers.data(), ROWS,
             masks.data(), words, statuses.data());
        for (size_t row = 0; row < ROWS; row++) {
            const uint32_t token = sample(random, &masks[row * words], words);
            call(mw_matcher_accept_token, matchers[row], token);
            // Every third token plays a speculative draft that the model turns down.
            if (step % 3 == 2) {
                call(mw_matcher_rollback, matchers[row], size_t{1});
            } else {
                texts[row] += TOKENS[token];
            }
        }
    }

    const std::regex valid(R"re(\["(red|green)"(,"(red|green)"){1,2}\])re");
    for (const std::string &text : texts) {
        std::cout << text << '\n';
        if (!std::regex_match(text, valid)) {
            return 1;
        }
    }
}
