// What this library uses of llama-server beyond llama.h. llama.cpp installs no headers for these,
// and changes them without changing their names, so `hooks.cpp` checks the build first.

#pragma once

#include <llama.h>
#include <nlohmann/json.hpp>

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>

using Json = nlohmann::ordered_json;

// Of the HTTP library's types, only the members up to the last one that is used.
namespace httplib {

struct Request {
    std::string method, path, route;
    std::multimap<std::string, std::string> query;
    std::unordered_multimap<std::string, std::string> headers, trailers;
    std::string body;
};

struct Response {
    std::string version;
    int status;
    void set_content(const std::string &content, const std::string &type);
};

using Handler = std::function<void(const Request &, Response &)>;

struct Server {
    Server &Post(const std::string &route, Handler handler);
};

} // namespace httplib

// Collects the rules of a GBNF grammar. The first two give the name of the rule that they add.
struct common_grammar_builder {
    std::function<std::string(const std::string &name, const std::string &body)> add_rule;
    std::function<std::string(const std::string &name, const Json &schema)> add_schema;
    std::function<void(Json &whole_schema)> resolve_refs;
};
using AddRules = std::function<void(const common_grammar_builder &)>;

struct common_grammar_options;
struct common_chat_parser_params;

// Results that are only handed on. Each is returned through memory, whatever its size, so these
// stand for them as long as they are never copied.
struct Opaque {
    Opaque(const Opaque &) = delete;
    ~Opaque();
};

const char *llama_commit();
void common_init();
Opaque common_chat_templates_init(const llama_model *model, const std::string &chat_template,
                                  const std::string &bos, const std::string &eos);
Opaque common_chat_parse(const std::string &output, bool is_partial,
                         const common_chat_parser_params &options);
std::string build_grammar(const AddRules &add_rules, const common_grammar_options &options);
