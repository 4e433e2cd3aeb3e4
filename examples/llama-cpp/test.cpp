// Tests the sampler in each way that llama.cpp may call one. The argument is SmolLM2 as GGUF.

#include "maskwright-llama.hpp"
#include "model.hpp"

#include <cmath>
#include <iostream>
#include <numeric>

#define CHECK(condition)                                                                           \
    ((condition) ? void()                                                                          \
                 : throw std::logic_error("line " + std::to_string(__LINE__) + ": " #condition))

namespace mw = maskwright;
using Tokens = std::vector<llama_token>;

namespace {

constexpr llama_token END_OF_TEXT = 0, IM_START = 1, IM_END = 2;

Tokens tokenize(const llama_vocab *vocab, std::string_view text) {
    Tokens tokens(text.size());
    tokens.resize(llama_tokenize(vocab, text.data(), text.size(), tokens.data(), tokens.size(),
                                 false, false));
    return tokens;
}

Tokens survivors(llama_sampler *sampler, const Tokens &offered) {
    std::vector<llama_token_data> candidates;
    for (llama_token id : offered) {
        candidates.push_back({id, 1.5f, 0});
    }
    llama_token_data_array array{candidates.data(), candidates.size(), -1, true};
    llama_sampler_apply(sampler, &array);
    CHECK(array.size == offered.size() && (array.size == 1 || !array.sorted));
    Tokens left;
    for (const llama_token_data &candidate : candidates) {
        CHECK(candidate.logit == 1.5f || candidate.logit == -INFINITY);
        if (candidate.logit == 1.5f) {
            left.push_back(candidate.id);
        }
    }
    return left;
}

template <class Exception, class Work> bool throws(Work work) {
    try {
        work();
    } catch (const Exception &) {
        return true;
    }
    return false;
}

llama_sampler_ptr start(const mw::Compiler &compiler, std::string_view schema) {
    return llama_sampler_ptr(
        mw::llama::make_sampler(mw::Matcher(compiler.compile_json_schema(schema))));
}

void tokens_spell_their_text(const llama_vocab *vocab, const mw::Vocabulary &vocabulary) {
    const std::string text = " Genève\n\t  \"🦀\" <|im_start|>";
    std::string spelled;
    for (llama_token id : tokenize(vocab, text)) {
        CHECK(!vocabulary.is_special(id));
        spelled += vocabulary.token_bytes(id);
    }
    CHECK(spelled == text);
    CHECK(vocabulary.is_special(IM_START) && vocabulary.token_bytes(IM_START) == "<|im_start|>");
}

void one_candidate_fares_as_among_all(const llama_vocab *vocab, const mw::Compiler &compiler) {
    Tokens all(llama_vocab_n_tokens(vocab));
    std::iota(all.rbegin(), all.rend(), 0);
    const auto sampler = start(compiler, R"({"type": "string", "maxLength": 4})");
    for (llama_token next : tokenize(vocab, "\"🦀\"")) {
        Tokens one_by_one;
        for (llama_token id : all) {
            if (!survivors(sampler.get(), {id}).empty()) {
                one_by_one.push_back(id);
            }
        }
        CHECK(survivors(sampler.get(), all) == one_by_one);
        CHECK(survivors(sampler.get(), {IM_END, next, IM_START, -1, 1 << 30}) == Tokens{next});
        llama_sampler_accept(sampler.get(), next);
    }
    CHECK(survivors(sampler.get(), {IM_END, IM_START, END_OF_TEXT}) ==
          (Tokens{IM_END, END_OF_TEXT}));
}

void clones_resets_and_refusals_keep_their_place(const llama_vocab *vocab,
                                                 const mw::Compiler &compiler) {
    const llama_token four = tokenize(vocab, "4").at(0), two = tokenize(vocab, "2").at(0);
    auto sampler = start(compiler, R"({"const": 42})");
    llama_sampler_accept(sampler.get(), four);
    CHECK(throws<mw::Error>([&] { llama_sampler_accept(sampler.get(), IM_END); }));

    const llama_sampler_ptr clone(llama_sampler_clone(sampler.get()));
    llama_sampler_reset(sampler.get());
    CHECK(survivors(sampler.get(), {four, two}) == Tokens{four});
    sampler.reset();
    CHECK(survivors(clone.get(), {four, two}) == Tokens{two});
    mw::llama::matcher_of(clone.get()).rollback(1);
    CHECK(survivors(clone.get(), {four, two}) == Tokens{four});

    const llama_sampler_ptr other(llama_sampler_init_greedy());
    CHECK(throws<std::invalid_argument>([&] { mw::llama::matcher_of(other.get()); }));
}

void a_budget_holds_in_clones_and_after_a_reset(const llama_vocab *vocab,
                                                const mw::Compiler &compiler) {
    const llama_token four = tokenize(vocab, "4").at(0);
    const auto sampler = start(compiler, R"({"type": "integer"})");
    mw::llama::matcher_of(sampler.get()).set_token_budget(2);
    for (int round = 0; round < 2; round++) {
        llama_sampler_accept(sampler.get(), four);
        const llama_sampler_ptr clone(llama_sampler_clone(sampler.get()));
        CHECK(survivors(clone.get(), {four, IM_END}) == Tokens{IM_END});
        CHECK(survivors(clone.get(), {four}).empty());
        llama_sampler_reset(sampler.get());
    }
}

void only_a_choice_that_the_budget_bars_is_an_override(const llama_vocab *vocab,
                                                       const mw::Compiler &compiler) {
    const llama_token four = tokenize(vocab, "4").at(0), word = tokenize(vocab, "a").at(0);
    const auto sampler = start(compiler, R"({"type": "integer"})");
    mw::Matcher &matcher = mw::llama::matcher_of(sampler.get());
    matcher.set_token_budget(2);
    llama_sampler_accept(sampler.get(), four);
    // Of equal candidates, the first is the best.
    const auto step_after = [&](const Tokens &offered) {
        matcher.rollback(matcher.steps() - 1);
        survivors(sampler.get(), offered);
        CHECK(!mw::llama::overridden_step(sampler.get()));
        llama_sampler_accept(sampler.get(), IM_END);
        return mw::llama::overridden_step(sampler.get());
    };
    CHECK(step_after({word, four, IM_END}) == 1u);
    CHECK(!step_after({word, IM_END, four}) && matcher.was_cut_short());
    CHECK(!step_after({word}));
    CHECK(step_after({four}) == 1u && matcher.json_values_since(1).count() == 1);

    const llama_sampler_ptr clone(llama_sampler_clone(sampler.get()));
    llama_sampler_reset(sampler.get());
    CHECK(mw::llama::overridden_step(clone.get()) == 1u);
    CHECK(!mw::llama::overridden_step(sampler.get()));
}

} // namespace

int main(int argc, char **argv) try {
    CHECK(argc == 2);
    const Model model(argv[1]);
    const mw::Compiler compiler(mw::llama::read_vocabulary(model.vocab()));
    tokens_spell_their_text(model.vocab(), compiler.vocabulary());
    one_candidate_fares_as_among_all(model.vocab(), compiler);
    clones_resets_and_refusals_keep_their_place(model.vocab(), compiler);
    a_budget_holds_in_clones_and_after_a_reset(model.vocab(), compiler);
    only_a_choice_that_the_budget_bars_is_an_override(model.vocab(), compiler);
    std::cout << "The sampler's tests pass.\n";
} catch (const std::exception &error) {
    std::cerr << "test: " << error.what() << '\n';
    return 1;
}
