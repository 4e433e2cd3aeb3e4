// The functions of llama-server that this library replaces when it is preloaded, in the order in
// which a request meets them. Each hands on to the original what is not Maskwright's.

#include "holes.hpp"
#include "host.hpp"
#include "request.hpp"
#include "sampler.hpp"

#include <dlfcn.h>

#include <cstdlib>

namespace mw = maskwright;
using namespace mw::server;

namespace {

// What `llama-server --version` prints for the build that `host.hpp` describes: conda-forge's of
// b9222. It is a commit of conda-forge's recipe, and not of llama.cpp.
constexpr std::string_view COMMIT = "3c585b3";

// Made when the model is first loaded, before any request is let in. A router has no model.
std::optional<mw::Compiler> compiler;

// One thread serves a request from its body to the end of its stream.
thread_local std::shared_ptr<Job> job;

template <class Function> Function *original(const char *symbol) {
    return reinterpret_cast<Function *>(dlsym(RTLD_NEXT, symbol));
}

void refuse(httplib::Response &response, const std::string &cause) {
    const Json error = {
        {"code", 400}, {"message", "Maskwright: " + cause}, {"type", "invalid_request_error"}};
    response.status = 400;
    response.set_content(Json{{"error", error}}.dump(), "application/json; charset=utf-8");
}

bool is_ticket(std::string_view grammar) { return grammar.starts_with(Job::TICKET_PREFIX); }

} // namespace

void common_init() {
    if (llama_commit() != COMMIT) {
        std::fprintf(stderr, "Maskwright does not fit this build of llama.cpp (%s).\n",
                     llama_commit());
        std::exit(1);
    }
    // The launcher looks for this line.
    std::fputs("Maskwright enforces this server's constraints.\n", stderr);
    original<decltype(common_init)>("_Z11common_initv")();
}

// Unlike the loading of a model, this never sees a draft model.
Opaque common_chat_templates_init(const llama_model *model, const std::string &chat_template,
                                  const std::string &bos, const std::string &eos) {
    if (model != nullptr && !compiler) {
        compiler.emplace(mw::llama::read_vocabulary(llama_model_get_vocab(model)));
    }
    return original<decltype(common_chat_templates_init)>(
        "_Z26common_chat_templates_initPK11llama_modelRKNSt7__cxx1112basic_stringIcSt11char_traits"
        "IcESaIcEEES9_S9_")(model, chat_template, bos, eos);
}

httplib::Server &httplib::Server::Post(const std::string &route, Handler handler) {
    const auto handle = [api = api_of(route), handler](const Request &request, Response &response) {
        job.reset();
        if (api && compiler) {
            try {
                // The HTTP library made the request as a variable, and has no more use for the
                // body.
                job = take_constraint(*compiler, *api, const_cast<std::string &>(request.body));
            } catch (const std::exception &error) {
                return refuse(response, error.what());
            }
        }
        handler(request, response);
    };
    return original<Server &(Server *, const std::string &, Handler)>(
        "_ZN7httplib6Server4PostERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESt8function"
        "IFvRKNS_7RequestERNS_8ResponseEEE")(this, route, handle);
}

std::string build_grammar(const AddRules &add_rules, const common_grammar_options &options) {
    const auto print = [&](const AddRules &rules) {
        return original<decltype(build_grammar)>(
            "_Z13build_grammarB5cxx11RKSt8functionIFvRK22common_grammar_builderEERK22common_grammar"
            "_options")(rules, options);
    };
    try {
        if (auto grammar = job ? fill_frame(*compiler, *job, add_rules, print) : std::nullopt) {
            return Job::issue_ticket(job, std::move(*grammar));
        }
    } catch (const std::exception &error) {
        // The server answers this type with a 400.
        throw std::invalid_argument(std::string("Maskwright: ") + error.what());
    }
    return print(add_rules);
}

llama_sampler *llama_sampler_init_grammar(const llama_vocab *vocab, const char *grammar,
                                          const char *root) {
    if (!is_ticket(grammar)) {
        return original<decltype(llama_sampler_init_grammar)>(__func__)(vocab, grammar, root);
    }
    auto [holder, matcher] = Job::redeem(grammar);
    return Sampler::make(std::move(holder), std::move(matcher), std::nullopt);
}

llama_sampler *llama_sampler_init_grammar_lazy_patterns(const llama_vocab *vocab,
                                                        const char *grammar, const char *root,
                                                        const char **patterns, size_t pattern_count,
                                                        const llama_token *tokens,
                                                        size_t token_count) {
    if (!is_ticket(grammar)) {
        return original<decltype(llama_sampler_init_grammar_lazy_patterns)>(__func__)(
            vocab, grammar, root, patterns, pattern_count, tokens, token_count);
    }
    const mw::Vocabulary vocabulary = compiler->vocabulary();
    std::vector<std::string> words;
    for (llama_token token : std::span(tokens, token_count)) {
        words.emplace_back(vocabulary.token_bytes(token));
    }
    auto [holder, matcher] = Job::redeem(grammar);
    return Sampler::make(std::move(holder), std::move(matcher),
                         Trigger({patterns, patterns + pattern_count}, std::move(words)));
}

// Every piece of output passes here on its way to the client, on every route. What is thrown
// becomes a 500, or the error that ends a stream.
Opaque common_chat_parse(const std::string &output, bool is_partial,
                         const common_chat_parser_params &options) {
    // It is also called with no output, before the sampler is made.
    if (job && !(is_partial && output.empty())) {
        job->check();
    }
    static auto *const parse = original<decltype(common_chat_parse)>(
        "_Z17common_chat_parseRKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEEbRK25common_"
        "chat_parser_params");
    return parse(output, is_partial, options);
}
