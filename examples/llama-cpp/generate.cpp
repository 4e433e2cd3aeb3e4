// Answers a question with JSON that is valid under a schema, from any GGUF chat model.

#include "maskwright-llama.hpp"
#include "model.hpp"

#include <algorithm>
#include <charconv>
#include <fstream>
#include <iostream>
#include <sstream>
#include <thread>

namespace mw = maskwright;

namespace {

std::string read_file(const std::string &path) {
    std::ostringstream text;
    if (!(text << std::ifstream(path, std::ios::binary).rdbuf())) {
        throw std::runtime_error(path + " is empty or cannot be read");
    }
    return text.str();
}

uint16_t read_max_tokens(std::string_view text) {
    uint16_t count = 0;
    const char *end = text.data() + text.size();
    if (std::from_chars(text.data(), end, count).ptr != end || count == 0) {
        throw std::runtime_error("MAX_TOKENS must be from 1 to 65535");
    }
    return count;
}

// False if the budget overrode the model.
bool generate(const Model &model, const std::string &schema, const std::string &question,
              uint16_t max_tokens) {
    const mw::Vocabulary vocabulary = mw::llama::read_vocabulary(model.vocab());
    const mw::Compiler compiler(vocabulary);
    mw::Matcher matcher(compiler.compile_json_schema(schema));
    matcher.set_token_budget(max_tokens);
    llama_sampler *constraint = mw::llama::make_sampler(std::move(matcher));
    const llama_sampler_ptr chain = new_chain(constraint, LLAMA_DEFAULT_SEED);

    std::vector<llama_token> input = model.chat(ask_for_json(schema, question));
    const llama_context_ptr context = model.new_context(
        input.size() + max_tokens, std::clamp(std::thread::hardware_concurrency(), 1u, 4u));
    for (uint16_t step = 0; step < max_tokens; step++) {
        decode(context.get(), input);
        const llama_token token = llama_sampler_sample(chain.get(), context.get(), -1);
        if (llama_vocab_is_eog(model.vocab(), token)) {
            break;
        }
        std::cout << vocabulary.token_bytes(token) << std::flush;
        input = {token};
    }
    std::cout << '\n';
    const std::optional<size_t> step = mw::llama::overridden_step(constraint);
    if (step) {
        std::cerr << "The answer is valid but may be wrong: the model's own did not fit in "
                  << max_tokens << " tokens.\n";
        const mw::JsonEvents values = mw::llama::matcher_of(constraint).json_values_since(*step);
        for (size_t index = 0; index < values.count(); index++) {
            std::cerr << "Cut or made up: \"" << values.pointer(index) << "\"\n";
        }
    }
    return !step;
}

} // namespace

int main(int argc, char **argv) try {
    if (argc != 4 && argc != 5) {
        std::cerr << "usage: generate MODEL.gguf SCHEMA.json QUESTION [MAX_TOKENS]\n";
        return 2;
    }
    const uint16_t max_tokens = read_max_tokens(argc == 5 ? argv[4] : "256");
    return generate(Model(argv[1]), read_file(argv[2]), argv[3], max_tokens) ? 0 : 3;
} catch (const std::exception &error) {
    std::cerr << "generate: " << error.what() << '\n';
    return 1;
}
