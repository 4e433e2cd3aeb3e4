// Decides what fills each hole of a frame: the request's answer, or a tool's arguments.

#pragma once

#include "frame.hpp"
#include "request.hpp"

#include <deque>

namespace maskwright::server {

namespace detail {

// Arguments are an object, in any order.
inline Constraint arguments(const Compiler &compiler, const std::string &rule, Json schema) try {
    if (schema.is_object()) {
        schema.emplace("type", "object");
    }
    auto options = defaults<mw_json_options>();
    options.property_order = MW_PROPERTY_ORDER_ANY;
    Constraint constraint = Constraint::json_schema(schema.dump(), &options);
    // Compiled alone, so that an error can name the tool.
    compile_and_warn(compiler, constraint);
    return constraint;
} catch (const Error &error) {
    throw std::invalid_argument("in " + rule + ": " + error.what());
}

} // namespace detail

// Compiles the frame that `add_rules` describes, with its holes filled. `print` is llama-server's
// way from such a function to GBNF. Gives nothing for calls whose arguments are not one JSON
// object: the frame then spells out the parameters itself.
inline std::optional<Grammar>
fill_frame(const Compiler &compiler, const Job &job, const AddRules &add_rules,
           const std::function<std::string(const AddRules &)> &print) {
    std::set<std::string> whole_schemas, hole_schemas;
    std::map<std::string, Json> schemas;
    const std::string gbnf = print([&](const common_grammar_builder &own) {
        const auto add_hole = [&](const std::string &name, const Json &schema) {
            // Rules with one name and one body are merged, so each hole has a body of its own.
            const std::string body = '"' + std::to_string(schemas.size()) + '"';
            const std::string rule = own.add_rule(name.empty() ? "root" : name, body);
            schemas.emplace(rule, schema);
            hole_schemas.insert(schema.dump());
            return rule;
        };
        const auto note_whole = [&](Json &schema) { whole_schemas.insert(schema.dump()); };
        add_rules({own.add_rule, add_hole, note_whole});
    });

    if (job.answer && !hole_schemas.contains(ANSWER_STAND_IN.dump())) {
        throw std::invalid_argument("under this chat template, llama-server takes tools or a "
                                    "constraint on the answer, but not both");
    }
    // Beside an answer, the frame may leave the tools out.
    if (job.answer ? !std::ranges::includes(whole_schemas, hole_schemas)
                   : whole_schemas != hole_schemas) {
        return std::nullopt;
    }

    std::deque<Constraint> tools;
    Frame::Holes holes;
    for (const auto &[rule, schema] : schemas) {
        holes[rule] = job.answer && schema == ANSWER_STAND_IN
                          ? &*job.answer
                          : &tools.emplace_back(detail::arguments(compiler, rule, schema));
    }
    return compiler.compile(Frame(gbnf, std::move(holes)).constraint());
}

} // namespace maskwright::server
