// A batch of sampler loops, with rollbacks. Random logits stand in for the model.

#include <maskwright.hpp>

#include <algorithm>
#include <array>
#include <iostream>
#include <random>
#include <regex>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace mw = maskwright;

namespace {

constexpr size_t ROWS = 4;
constexpr uint32_t END = 0;
constexpr std::array<std::string_view, 12> TOKENS = {"",   "Sure!", "[",     "]",   "[\"", "\"]",
                                                     "\"", ",",     "\",\"", "red", "gre", "en"};

constexpr std::string_view RESPONSE_FORMAT = R"({"type": "json_schema", "json_schema": {
    "name": "colours",
    "schema": {"type": "array", "items": {"enum": ["red", "green"]}, "minItems": 2, "maxItems": 3}
}})";

mw::Vocabulary make_vocabulary() {
    auto options = mw::defaults<mw_vocabulary_options>();
    options.stop_tokens = &END;
    options.stop_token_count = 1;
    return mw::Vocabulary::from_tokens(TOKENS, options);
}

uint32_t sample(std::mt19937 &random, const uint32_t *mask, size_t words) {
    std::array<float, TOKENS.size()> logits;
    for (float &logit : logits) {
        logit = std::normal_distribution<float>()(random);
    }
    mw::apply_token_bitmask(logits.data(), logits.size(), mask, words);
    return static_cast<uint32_t>(std::max_element(logits.begin(), logits.end()) - logits.begin());
}

} // namespace

int main() {
    const mw::Compiler compiler(make_vocabulary());
    const mw::Grammar grammar = compiler.compile_response_format(RESPONSE_FORMAT);

    std::vector<mw::Matcher> matchers;
    std::vector<mw_matcher *> batch;
    for (size_t row = 0; row < ROWS; row++) {
        batch.push_back(matchers.emplace_back(grammar).get());
    }

    const size_t words = compiler.vocabulary().mask_words();
    std::vector<uint32_t> masks(ROWS * words);
    std::array<std::string, ROWS> texts;
    std::mt19937 random(1);
    // A row that has stopped stays in the batch: its mask allows only the stop token.
    for (int step = 0; !std::all_of(batch.begin(), batch.end(), mw_matcher_is_stopped); step++) {
        const auto statuses = compiler.fill_next_token_bitmasks(batch, masks.data(), words);
        for (size_t row = 0; row < ROWS; row++) {
            if (statuses[row] != MW_OK) {
                throw std::runtime_error("A server would end this row's request, and go on.");
            }
            const uint32_t token = sample(random, &masks[row * words], words);
            matchers[row].accept_token(token);
            // Every third token plays a speculative draft that the model turns down.
            if (step % 3 == 2) {
                matchers[row].rollback(1);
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
