// A llama.cpp sampler that makes the output obey a Maskwright constraint. Copy this file into your
// project, and link llama.cpp and Maskwright. It is licensed under MIT or Apache-2.0.
//
//     Compiler compiler(llama::read_vocabulary(vocab));      // for each model
//     Matcher matcher(compiler.compile_json_schema(schema)); // for each sequence
//     llama_sampler_chain_add(chain, llama::make_sampler(std::move(matcher)));
//
// Put it first in a chain: after top-k or the like, no allowed token may be left. Let it accept
// only the output's tokens, and not the prompt's.
//
// A sampler's functions have no result, so a failure is thrown through them, as llama.cpp's own
// grammar sampler does: a `maskwright::Error`, which leaves the sampler as it was.

#ifndef MASKWRIGHT_LLAMA_HPP
#define MASKWRIGHT_LLAMA_HPP

#include <llama.h>
#include <maskwright.hpp>

#include <cstdlib>
#include <limits>
#include <stdexcept>

namespace maskwright::llama {

// Reads a model's tokens. Every end-of-generation token is a stop token.
inline Vocabulary read_vocabulary(const llama_vocab *vocab) {
    if (llama_vocab_type(vocab) == LLAMA_VOCAB_TYPE_NONE) {
        throw std::invalid_argument("the model has no tokenizer");
    }
    std::vector<std::string> tokens;
    std::vector<uint32_t> special, stops;
    for (llama_token id = 0; id < llama_vocab_n_tokens(vocab); id++) {
        // With no room, the result is minus the length.
        std::string &bytes = tokens.emplace_back();
        const int32_t length = std::abs(llama_token_to_piece(vocab, id, bytes.data(), 0, 0, true));
        bytes.resize(length);
        llama_token_to_piece(vocab, id, bytes.data(), length, 0, true);

        const llama_token_attr attributes = llama_vocab_get_attr(vocab, id);
        if (attributes & (LLAMA_TOKEN_ATTR_CONTROL | LLAMA_TOKEN_ATTR_UNKNOWN)) {
            special.push_back(id);
        }
        if (llama_vocab_is_eog(vocab, id)) {
            stops.push_back(id);
        }
    }
    auto options = defaults<mw_vocabulary_options>();
    options.special_tokens = special.data();
    options.special_token_count = special.size();
    options.stop_tokens = stops.data();
    options.stop_token_count = stops.size();
    return Vocabulary::from_tokens(tokens, options);
}

// Makes a sampler that goes on from where `matcher` stands. Free it with `llama_sampler_free`, or
// give it to a chain.
inline llama_sampler *make_sampler(Matcher matcher);

namespace detail {

struct State {
    Matcher matcher;
    std::vector<uint32_t> mask;
};

inline State &state(const llama_sampler *sampler) { return *static_cast<State *>(sampler->ctx); }

inline void apply(llama_sampler *sampler, llama_token_data_array *candidates) {
    constexpr float NEVER = -std::numeric_limits<float>::infinity();
    auto &[matcher, mask] = state(sampler);

    // llama.cpp's programs sample first and ask about that one token, which needs no mask.
    if (candidates->size == 1) {
        if (!matcher.allows_token(candidates->data->id)) {
            candidates->data->logit = NEVER;
        }
        return;
    }

    // Candidates may be some of the tokens, in any order.
    matcher.fill_next_token_bitmask(mask.data(), mask.size());
    for (size_t index = 0; index < candidates->size; index++) {
        llama_token_data &candidate = candidates->data[index];
        const auto id = static_cast<uint32_t>(candidate.id);
        if (id / 32 >= mask.size() || !(mask[id / 32] >> id % 32 & 1)) {
            candidate.logit = NEVER;
        }
    }
    candidates->sorted = false;
}

// By name, since llama.cpp adds members from time to time.
inline llama_sampler_i functions = [] {
    llama_sampler_i table{};
    table.name = [](const llama_sampler *) { return "maskwright"; };
    table.apply = apply;
    table.accept = [](llama_sampler *self, llama_token id) {
        state(self).matcher.accept_token(id);
    };
    table.reset = [](llama_sampler *self) { state(self).matcher.reset(); };
    table.clone = [](const llama_sampler *self) {
        return make_sampler(state(self).matcher.fork());
    };
    table.free = [](llama_sampler *self) { delete &state(self); };
    return table;
}();

} // namespace detail

inline llama_sampler *make_sampler(Matcher matcher) {
    std::vector<uint32_t> mask(matcher.grammar().vocabulary().mask_words());
    return llama_sampler_init(&detail::functions,
                              new detail::State{std::move(matcher), std::move(mask)});
}

// The matcher inside a sampler from `make_sampler`, or a clone of one: to roll it back, say.
inline Matcher &matcher_of(llama_sampler *sampler) {
    if (sampler == nullptr || sampler->iface != &detail::functions) {
        throw std::invalid_argument("the sampler is not Maskwright's");
    }
    return detail::state(sampler).matcher;
}

} // namespace maskwright::llama

#endif // MASKWRIGHT_LLAMA_HPP
