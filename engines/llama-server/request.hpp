// Takes the constraint out of a request's body, before llama-server reads that.

#pragma once

#include "host.hpp"
#include "job.hpp"

#include <cstdio>

namespace maskwright::server {

enum class Api { Completion, Chat, Anthropic };

// What a route speaks, if it generates text. Routes may have a prefix.
inline std::optional<Api> api_of(std::string_view route) {
    constexpr std::pair<std::string_view, Api> ENDINGS[] = {
        {"/chat/completions", Api::Chat},  {"/responses", Api::Chat},
        {"/completions", Api::Completion}, {"/completion", Api::Completion},
        {"/infill", Api::Completion},      {"/v1/messages", Api::Anthropic},
    };
    for (const auto &[ending, api] : ENDINGS) {
        if (route.ends_with(ending)) {
            return api;
        }
    }
    return std::nullopt;
}

// The schema that llama-server is shown in place of a JSON answer's, so that it leaves room for
// one.
inline const Json ANSWER_STAND_IN = {{"title", "Maskwright's answer"}};

namespace detail {

// The JSON library copies and prints by recursion, so a deep body would overflow the stack.
inline Json parse_body(const std::string &text) {
    constexpr int MOST_LEVELS = 1000;
    const auto limit_depth = [](int depth, Json::parse_event_t, Json &) {
        if (depth > MOST_LEVELS) {
            throw std::invalid_argument("the body has more than 1000 levels of nesting");
        }
        return true;
    };
    return Json::parse(text, limit_depth, false);
}

inline bool has(const Json &body, const char *field) {
    const auto value = body.find(field);
    return value != body.end() && !value->empty() && *value != "";
}

inline Constraint read_answer(const std::string &text, const Json &body) {
    Json rest = body;
    // Calls are left to `holes.hpp`.
    for (const char *field : {"tools", "tool_choice", "functions", "function_call"}) {
        rest.erase(field);
    }
    // Unlike OpenAI, llama-server takes an empty format, and a schema with no name.
    const Json::json_pointer named_schema("/response_format/json_schema");
    if (rest.value("response_format", Json()) == Json::object()) {
        rest.erase("response_format");
    } else if (rest.contains(named_schema) && rest[named_schema].contains("schema")) {
        rest[named_schema].emplace("name", "answer");
    }
    // The client's own text is best, since the JSON library rounds numbers to 64 bits.
    const std::string source = rest == body ? text : rest.dump();
    return make<Constraint>(mw_constraint_from_request, source.data(), source.size(), nullptr);
}

// A grammar or a structural tag may have JSON inside, but describes the whole output.
inline bool asks_for_json(const Json &body, const Grammar &grammar) {
    const Json format = body.value("response_format", Json());
    const bool is_tag = format.is_object() && format.value("type", Json()) == "structural_tag";
    return grammar.has_json() && !is_tag &&
           (body.contains("json_schema") || format.is_object() || has(body, "text")) &&
           !has(body, "grammar");
}

} // namespace detail

inline Grammar compile_and_warn(const Compiler &compiler, const Constraint &constraint) {
    Grammar grammar = compiler.compile(constraint);
    const Warnings warnings = grammar.warnings();
    for (size_t index = 0; index < warnings.count(); index++) {
        const mw_warning *warning = warnings.at(index);
        std::fprintf(stderr, "Maskwright: warning at %s: %s\n", warning->pointer, warning->message);
    }
    return grammar;
}

// Compiles what the body `text` asks of the answer, and leaves a ticket in its place. Gives no job
// for a request that is llama-server's alone. Throws if the constraint is refused.
inline std::shared_ptr<Job> take_constraint(const Compiler &compiler, Api api, std::string &text) {
    Json body = detail::parse_body(text);
    if (!body.is_object() ||
        (detail::has(body, "grammar") && body.value("grammar_lazy", Json()) == true)) {
        return nullptr;
    }
    const auto job = std::make_shared<Job>();
    Constraint answer = detail::read_answer(text, body);
    Grammar grammar = compile_and_warn(compiler, answer);
    if (grammar.is_unconstrained()) {
        return job;
    }
    if (api == Api::Anthropic) {
        throw std::invalid_argument("llama-server cannot constrain an answer on /v1/messages: "
                                    "use /v1/chat/completions");
    }
    job->answer = std::move(answer);

    const bool is_framed = api == Api::Chat && detail::asks_for_json(body, grammar);
    for (const char *field : {"json_schema", "response_format", "grammar", "grammar_type"}) {
        body.erase(field);
    }
    if (is_framed) {
        body["response_format"] = {{"type", "json_object"}, {"schema", ANSWER_STAND_IN}};
    }
    // A frame replaces this, but some chat templates get none. The server takes none beside tools.
    if (!is_framed || !detail::has(body, "tools")) {
        body["grammar"] = Job::issue_ticket(job, std::move(grammar));
    }
    text = body.dump();
    return job;
}

} // namespace maskwright::server
