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
// If the matcher has a token budget, ask `overridden_step` at the end. An answer that the budget
// ended is valid, but may be wrong.
//
// A sampler's functions have no result, so a failure is thrown through them, as llama.cpp's own
// grammar sampler does: a `maskwright::Error`, which leaves the sampler as it was.

#ifndef MASKWRIGHT_LLAMA_HPP
#define MASKWRIGHT_LLAMA_HPP

#include <llama.h>
#include <maskwright.hpp>

#include <cstdlib>
#include <limits>
#include <optional>
#include <stdexcept>

namespace maskwright::llama {

// Reads a model's tokens. Every end-of-generation token is a stop token.
inline Vocabulary read_vocabulary(const llama_vocab *vocab) {
    if (llama_vocab_type(vocab) == LLAMA_VOCAB_TYPE_NONE) {
        throw std::invalid_argument("the model has no tokenizer");
    }
    std::vector<std::string> tokens;
    std::vector<uint32_t> special, added, stops;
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
        if (attributes & LLAMA_TOKEN_ATTR_USER_DEFINED) {
            added.push_back(id);
        }
        if (llama_vocab_is_eog(vocab, id)) {
            stops.push_back(id);
        }
    }
    auto options = defaults<mw_vocabulary_options>();
    options.special_tokens = special.data();
    options.special_token_count = special.size();
    options.added_tokens = added.data();
    options.added_token_count = added.size();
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
    std::vector<uint32_t> mask, unbudgeted_mask;
    // The step at which the budget has just kept out the model's choice, and the first such step
    // that was then taken.
    std::optional<size_t> barred_step{}, overridden_step{};
};

inline State &state(const llama_sampler *sampler) { return *static_cast<State *>(sampler->ctx); }

inline bool has(const std::vector<uint32_t> &mask, llama_token token) {
    const auto id = static_cast<uint32_t>(token);
    return id / 32 < mask.size() && mask[id / 32] >> id % 32 & 1;
}

// Whether the best candidate that the constraint allows is not in the mask, which is filled.
inline bool bars_the_best(State &own, const llama_token_data_array &candidates) {
    if (own.matcher.remaining_tokens() == SIZE_MAX) {
        return false;
    }
    std::vector<uint32_t> &unbudgeted = own.unbudgeted_mask;
    own.matcher.without_budget().fill_next_token_bitmask(unbudgeted.data(), unbudgeted.size());
    if (unbudgeted == own.mask) {
        return false;
    }
    const llama_token_data *best = nullptr;
    for (size_t index = 0; index < candidates.size; index++) {
        const llama_token_data &candidate = candidates.data[index];
        if (has(unbudgeted, candidate.id) && (!best || candidate.logit > best->logit)) {
            best = &candidate;
        }
    }
    return best && !has(own.mask, best->id);
}

inline void apply(llama_sampler *sampler, llama_token_data_array *candidates) {
    constexpr float NEVER = -std::numeric_limits<float>::infinity();
    State &own = state(sampler);
    Matcher &matcher = own.matcher;

    // llama.cpp's programs sample first and ask about that one token, which needs no mask.
    if (candidates->size == 1) {
        if (!matcher.allows_token(candidates->data->id)) {
            if (matcher.without_budget().allows_token(candidates->data->id)) {
                own.barred_step = matcher.steps();
            }
            candidates->data->logit = NEVER;
        }
        return;
    }

    // Candidates may be some of the tokens, in any order.
    matcher.fill_next_token_bitmask(own.mask.data(), own.mask.size());
    if (bars_the_best(own, *candidates)) {
        own.barred_step = matcher.steps();
    }
    for (size_t index = 0; index < candidates->size; index++) {
        if (!has(own.mask, candidates->data[index].id)) {
            candidates->data[index].logit = NEVER;
        }
    }
    candidates->sorted = false;
}

// The first overridden step, unless a rollback has undone it.
inline std::optional<size_t> standing_override(const State &own) {
    return own.overridden_step < own.matcher.steps() ? own.overridden_step : std::nullopt;
}

inline void accept(llama_sampler *sampler, llama_token id) {
    State &own = state(sampler);
    std::optional<size_t> first = standing_override(own);
    if (!first && own.barred_step == own.matcher.steps()) {
        first = own.barred_step;
    }
    own.matcher.accept_token(id);
    own.overridden_step = first;
    own.barred_step.reset();
}

inline void reset(llama_sampler *sampler) {
    State &own = state(sampler);
    own.matcher.reset();
    own.barred_step = own.overridden_step = std::nullopt;
}

inline llama_sampler *clone(const llama_sampler *sampler) {
    const State &own = state(sampler);
    llama_sampler *copy = make_sampler(own.matcher.fork());
    state(copy).barred_step = own.barred_step;
    state(copy).overridden_step = own.overridden_step;
    return copy;
}

// By name, since llama.cpp adds members from time to time.
inline llama_sampler_i functions = [] {
    llama_sampler_i table{};
    table.name = [](const llama_sampler *) { return "maskwright"; };
    table.apply = apply;
    table.accept = accept;
    table.reset = reset;
    table.clone = clone;
    table.free = [](llama_sampler *self) { delete &state(self); };
    return table;
}();

inline State &checked_state(const llama_sampler *sampler) {
    if (sampler == nullptr || sampler->iface != &functions) {
        throw std::invalid_argument("the sampler is not Maskwright's");
    }
    return state(sampler);
}

} // namespace detail

inline llama_sampler *make_sampler(Matcher matcher) {
    const std::vector<uint32_t> mask(matcher.grammar().vocabulary().mask_words());
    auto *state = new detail::State{std::move(matcher), mask, mask};
    return llama_sampler_init(&detail::functions, state);
}

// The matcher inside a sampler from `make_sampler`, or a clone of one: to roll it back, say.
inline Matcher &matcher_of(llama_sampler *sampler) {
    return detail::checked_state(sampler).matcher;
}

// The first step at which a token budget took away the model's choice, if it did: the best candidate
// that the constraint allows, or a lone candidate. `json_values_since` that step, on the sampler's
// matcher, are the values that were cut or made up.
inline std::optional<size_t> overridden_step(llama_sampler *sampler) {
    return detail::standing_override(detail::checked_state(sampler));
}

} // namespace maskwright::llama

#endif // MASKWRIGHT_LLAMA_HPP
