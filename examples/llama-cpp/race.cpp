// Generates one answer with each of several samplers, and times every step. evaluate.py runs it.
//
// Each line of input is a case: {"question", "schema"}, with the schema as text. Each line of
// output gives every arm's text and times for that case.
//
// Each arm has its own context, and they take turns token by token. So whatever else the machine is
// doing slows all alike, and step n has the same context length in each.

#include "maskwright-llama.hpp"
#include "model.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <functional>
#include <iostream>
#include <random>

namespace mw = maskwright;
using Json = nlohmann::ordered_json;

// llama.cpp's own converter. It is in libllama-common, whose headers are not installed.
std::string json_schema_to_grammar(const Json &schema, bool force_gbnf);

namespace {

constexpr uint32_t CONTEXT_TOKENS = 1024;
constexpr size_t MAX_TOKENS = 256;

template <class Work> double seconds_of(Work work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// When the constraint is asked.
enum class Order {
    // Before the other samplers, about every token.
    MASK_FIRST,
    // As in llama.cpp's programs: about the sampled token, and about all only if that is refused.
    CHECK_FIRST,
};

// One way to sample, with its answer so far.
struct Arm {
    std::string name;
    Order order;
    // Gives null for no constraint.
    std::function<llama_sampler *()> make_constraint;

    llama_context *context = nullptr;
    llama_sampler_ptr constraint{}, chain{};
    std::vector<llama_token_data> candidates{};
    std::vector<llama_token> tokens{};
    std::string error{};
    double setup_seconds = 0;
    std::vector<double> model_seconds{}, sampler_seconds{};
};

llama_token pick(Arm &arm, bool masks) {
    const float *logits = llama_get_logits_ith(arm.context, -1);
    for (size_t id = 0; id < arm.candidates.size(); id++) {
        arm.candidates[id] = {static_cast<llama_token>(id), logits[id], 0};
    }
    llama_token_data_array all{arm.candidates.data(), arm.candidates.size(), -1, false};
    if (masks) {
        llama_sampler_apply(arm.constraint.get(), &all);
    }
    llama_sampler_apply(arm.chain.get(), &all);
    return all.data[all.selected].id;
}

bool allows(llama_sampler *constraint, llama_token token) {
    llama_token_data candidate{token, 1, 0};
    llama_token_data_array one{&candidate, 1, -1, false};
    llama_sampler_apply(constraint, &one);
    return std::isfinite(candidate.logit);
}

llama_token sample(Arm &arm) {
    if (!arm.constraint) {
        return pick(arm, false);
    }
    llama_token token = pick(arm, arm.order == Order::MASK_FIRST);
    if (arm.order == Order::CHECK_FIRST && !allows(arm.constraint.get(), token)) {
        token = pick(arm, true);
    }
    llama_sampler_accept(arm.constraint.get(), token);
    return token;
}

void step(Arm &arm, llama_token last_of_prompt) {
    const llama_token input = arm.tokens.empty() ? last_of_prompt : arm.tokens.back();
    arm.model_seconds.push_back(seconds_of([&] {
        decode(arm.context, {input});
        llama_synchronize(arm.context);
    }));
    arm.sampler_seconds.push_back(seconds_of([&] { arm.tokens.push_back(sample(arm)); }));
}

bool was_overridden(const Arm &arm) {
    llama_sampler *constraint = arm.constraint.get();
    return constraint && llama_sampler_name(constraint) == std::string_view("maskwright") &&
           mw::llama::overridden_step(constraint);
}

template <class Work> void note_failure(Arm &arm, Work work) {
    try {
        work();
    } catch (const std::exception &error) {
        arm.error = error.what();
    }
}

class Race {
  public:
    Race(const Model &model, int32_t threads)
        : model_(model), threads_(threads), vocabulary_(mw::llama::read_vocabulary(model.vocab())) {
        auto options = mw::defaults<mw_compiler_options>();
        options.threads = 1; // No work is hidden on another core.
        for (int arm = 0; arm < 2; arm++) {
            compilers_.emplace_back(vocabulary_, &options);
        }
    }

    Json run(const std::string &question, const std::string &schema, uint32_t seed) {
        std::vector<Arm> arms = arms_for(schema);
        std::vector<llama_token> prompt = model_.chat(ask_for_json(schema, question));
        const llama_token last_of_prompt = prompt.back();
        prompt.pop_back();
        give_contexts(arms, prompt);

        std::vector<Arm *> turns;
        for (Arm &arm : arms) {
            arm.chain = new_chain(nullptr, seed);
            arm.candidates.resize(vocabulary_.logits_width());
            note_failure(arm, [&] {
                arm.setup_seconds =
                    seconds_of([&] { arm.constraint.reset(arm.make_constraint()); });
            });
            turns.push_back(&arm);
        }

        // The unconstrained arm sets the pace: it goes on, past any stop, while all the others do.
        std::mt19937 random(seed);
        const auto goes_on = [&](const Arm &arm) {
            return arm.error.empty() && arm.tokens.size() < MAX_TOKENS &&
                   !(arm.constraint && has_stopped(arm));
        };
        while (std::all_of(arms.begin(), arms.end(), goes_on)) {
            std::shuffle(turns.begin(), turns.end(), random);
            for (Arm *arm : turns) {
                note_failure(*arm, [&] { step(*arm, last_of_prompt); });
            }
        }
        const size_t shared_steps = arms.front().tokens.size();

        Json results;
        for (Arm &arm : arms) {
            while (arm.constraint && goes_on(arm)) {
                note_failure(arm, [&] { step(arm, last_of_prompt); });
            }
            results[arm.name] = report(arm, shared_steps);
        }
        return results;
    }

  private:
    std::vector<Arm> arms_for(const std::string &schema) const {
        // Each has its own compiler, so that neither warms the other's caches.
        const auto ours = [&](const mw::Compiler &compiler) {
            return [&] {
                mw::Matcher matcher(compiler.compile_json_schema(schema));
                matcher.set_token_budget(MAX_TOKENS);
                return mw::llama::make_sampler(std::move(matcher));
            };
        };
        const auto theirs = [&] {
            const std::string grammar = json_schema_to_grammar(Json::parse(schema), true);
            llama_sampler *made =
                llama_sampler_init_grammar(model_.vocab(), grammar.c_str(), "root");
            return made ? made : throw std::runtime_error("llama.cpp cannot parse its grammar");
        };
        std::vector<Arm> arms;
        arms.push_back({"unconstrained", Order::CHECK_FIRST, [] { return nullptr; }});
        arms.push_back({"Maskwright, check first", Order::CHECK_FIRST, ours(compilers_[0])});
        arms.push_back({"Maskwright, mask first", Order::MASK_FIRST, ours(compilers_[1])});
        arms.push_back({"llama.cpp's grammar, check first", Order::CHECK_FIRST, theirs});
        return arms;
    }

    // Reads the prompt once, and gives each arm a copy of the result.
    void give_contexts(std::vector<Arm> &arms, const std::vector<llama_token> &prompt) {
        while (contexts_.size() < arms.size()) {
            contexts_.push_back(model_.new_context(CONTEXT_TOKENS, threads_));
        }
        // No arm keeps a context whose memory happens to lie well.
        std::rotate(contexts_.begin(), contexts_.begin() + 1, contexts_.end());

        llama_context *reader = contexts_.front().get();
        llama_memory_clear(llama_get_memory(reader), false);
        decode(reader, prompt);
        std::vector<uint8_t> state(llama_state_seq_get_size(reader, 0));
        llama_state_seq_get_data(reader, state.data(), state.size(), 0);
        for (size_t index = 0; index < arms.size(); index++) {
            arms[index].context = contexts_[index].get();
            if (llama_state_seq_set_data(arms[index].context, state.data(), state.size(), 0) == 0) {
                throw std::runtime_error("cannot copy the prompt's state");
            }
        }
    }

    bool has_stopped(const Arm &arm) const {
        return !arm.tokens.empty() && llama_vocab_is_eog(model_.vocab(), arm.tokens.back());
    }

    Json report(Arm &arm, size_t shared_steps) const {
        // As numbers, so that the reader is the one to judge whether they are UTF-8.
        std::vector<uint8_t> bytes;
        for (size_t index = 0; index + has_stopped(arm) < arm.tokens.size(); index++) {
            const std::string_view piece = vocabulary_.token_bytes(arm.tokens[index]);
            bytes.insert(bytes.end(), piece.begin(), piece.end());
        }
        arm.model_seconds.resize(shared_steps);
        arm.sampler_seconds.resize(shared_steps);
        return {{"output", bytes},
                {"stopped", has_stopped(arm)},
                {"overridden", was_overridden(arm)},
                {"error", arm.error},
                {"setup_seconds", arm.setup_seconds},
                {"model_seconds", arm.model_seconds},
                {"sampler_seconds", arm.sampler_seconds}};
    }

    const Model &model_;
    int32_t threads_;
    mw::Vocabulary vocabulary_;
    std::vector<mw::Compiler> compilers_;
    std::vector<llama_context_ptr> contexts_;
};

} // namespace

int main(int argc, char **argv) try {
    if (argc != 3) {
        std::cerr << "usage: race MODEL.gguf THREADS <CASES.jsonl\n";
        return 2;
    }
    const Model model(argv[1]);
    Race race(model, std::stoi(argv[2]));
    uint32_t seed = 0;
    for (std::string line; std::getline(std::cin, line);) {
        const Json given = Json::parse(line);
        std::cout << race.run(given.at("question"), given.at("schema"), seed++) << std::endl;
    }
} catch (const std::exception &error) {
    std::cerr << "race: " << error.what() << '\n';
    return 1;
}
