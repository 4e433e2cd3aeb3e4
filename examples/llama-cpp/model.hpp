// The llama.cpp plumbing that the programs here share. Nothing in it knows of Maskwright.

#pragma once

#include <llama-cpp.h>

#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

inline std::string ask_for_json(const std::string &schema, const std::string &question) {
    return "Answer with JSON only, which must be valid under this JSON Schema:\n" + schema +
           "\n\n" + question;
}

class Model {
  public:
    explicit Model(const std::string &path) {
        llama_log_set(print_errors, nullptr);
        ggml_backend_load_all();
        model_.reset(llama_model_load_from_file(path.c_str(), llama_model_default_params()));
        if (!model_) {
            throw std::runtime_error("cannot load the model " + path);
        }
    }

    const llama_vocab *vocab() const { return llama_model_get_vocab(model_.get()); }

    // A chat of one message, up to where the answer starts.
    std::vector<llama_token> chat(const std::string &message) const {
        const char *format = llama_model_chat_template(model_.get(), nullptr);
        const llama_chat_message turn{"user", message.c_str()};
        const int32_t length = llama_chat_apply_template(format, &turn, 1, true, nullptr, 0);
        if (length < 0) {
            throw std::runtime_error("llama.cpp does not know the model's chat template");
        }
        std::string text(length, '\0');
        llama_chat_apply_template(format, &turn, 1, true, text.data(), length);

        std::vector<llama_token> tokens(
            -llama_tokenize(vocab(), text.data(), length, nullptr, 0, true, true));
        llama_tokenize(vocab(), text.data(), length, tokens.data(), tokens.size(), true, true);
        return tokens;
    }

    llama_context_ptr new_context(uint32_t tokens, int32_t threads) const {
        llama_context_params options = llama_context_default_params();
        options.n_ctx = options.n_batch = tokens;
        options.n_threads = options.n_threads_batch = threads;
        llama_context_ptr context(llama_init_from_model(model_.get(), options));
        if (!context) {
            throw std::runtime_error("cannot make a context of " + std::to_string(tokens) +
                                     " tokens");
        }
        return context;
    }

  private:
    static void print_errors(ggml_log_level level, const char *text, void *) {
        if (level == GGML_LOG_LEVEL_ERROR) {
            std::fputs(text, stderr);
        }
    }

    llama_model_ptr model_;
};

inline void decode(llama_context *context, std::vector<llama_token> tokens) {
    if (llama_decode(context, llama_batch_get_one(tokens.data(), tokens.size())) != 0) {
        throw std::runtime_error("llama_decode failed");
    }
}

// A chain of `first`, if it is not null, and then llama.cpp's default samplers.
inline llama_sampler_ptr new_chain(llama_sampler *first, uint32_t seed) {
    llama_sampler_ptr chain(llama_sampler_chain_init(llama_sampler_chain_default_params()));
    for (llama_sampler *sampler :
         {first, llama_sampler_init_top_k(40), llama_sampler_init_top_p(0.95f, 1),
          llama_sampler_init_min_p(0.05f, 1), llama_sampler_init_temp(0.8f),
          llama_sampler_init_dist(seed)}) {
        if (sampler != nullptr) {
            llama_sampler_chain_add(chain.get(), sampler);
        }
    }
    return chain;
}
