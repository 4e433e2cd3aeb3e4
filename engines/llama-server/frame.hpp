// In a chat, llama-server writes a grammar for what it will parse under the model's template:
// reasoning, channels, fences, the markers of calls. That is the frame. It is kept, and
// Maskwright's constraints fill the holes where llama-server's converter would have put its reading
// of a schema.

#pragma once

#include "host.hpp"

#include <maskwright.hpp>

#include <algorithm>
#include <optional>
#include <set>
#include <sstream>

namespace maskwright::server {

// Reads GBNF as llama-server writes it, with one rule on each line. A part that leads to no hole is
// handed to Maskwright as GBNF, so only the way to the holes is taken apart here.
class Frame {
  public:
    // The constraint for each rule that is a hole, by its name. They must outlive the frame.
    using Holes = std::map<std::string, const Constraint *>;

    Frame(const std::string &gbnf, Holes holes) : holes_(std::move(holes)) {
        std::istringstream lines(gbnf);
        for (std::string line; std::getline(lines, line);) {
            bodies_[line.substr(0, line.find(' '))] = line.substr(line.find("::=") + 3);
        }
    }

    Constraint constraint() { return finish(rule("root")); }

  private:
    // A stretch of a rule's body, with its constraint if it leads to a hole, or else the rules that
    // it needs.
    struct Part {
        std::string_view text;
        std::optional<Constraint> filled{};
        std::set<std::string> rules{};
    };

    static constexpr std::string_view NAME_CHARACTERS =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-";

    static std::string_view take(std::string_view &rest, size_t length) {
        const std::string_view taken = rest.substr(0, length);
        rest.remove_prefix(taken.size());
        return taken;
    }

    // The next character past any spaces, or 0 at the end.
    static char peek(std::string_view &rest) {
        take(rest, rest.find_first_not_of(' '));
        return rest.empty() ? 0 : rest[0];
    }

    static std::string_view take_through(std::string_view &rest, char closer) {
        size_t end = 1;
        while (rest.at(end) != closer) {
            end += rest[end] == '\\' ? 2 : 1;
        }
        return take(rest, end + 1);
    }

    Constraint finish(Part part) const {
        if (part.filled) {
            return std::move(*part.filled);
        }
        std::string gbnf = "root ::= " + std::string(part.text);
        for (const std::string &name : part.rules) {
            gbnf += '\n' + name + " ::=" + bodies_.at(name);
        }
        return Constraint::grammar(gbnf, MW_GRAMMAR_SYNTAX_GBNF);
    }

    // `combine` is `mw_constraint_sequence` or `mw_constraint_one_of`.
    template <class Combine> Part join(Combine combine, std::vector<Part> parts) const {
        Part whole{{parts.front().text.begin(), parts.back().text.end()}};
        if (std::ranges::any_of(parts, [](const Part &part) { return part.filled.has_value(); })) {
            std::vector<Constraint> owned;
            std::vector<const mw_constraint *> handles;
            for (Part &part : parts) {
                handles.push_back(owned.emplace_back(finish(std::move(part))).get());
            }
            whole.filled = make<Constraint>(combine, handles.data(), handles.size());
        } else {
            for (Part &part : parts) {
                whole.rules.merge(part.rules);
            }
        }
        return whole;
    }

    Part rule(const std::string &name) {
        std::string_view body = bodies_.at(name);
        if (const auto hole = holes_.find(name); hole != holes_.end()) {
            const mw_constraint *handle = hole->second->get();
            return {body, make<Constraint>(mw_constraint_sequence, &handle, 1)};
        }
        if (!open_rules_.insert(name).second) {
            recursive_rules_.insert(name);
            return {body};
        }
        Part part = alternatives(body);
        open_rules_.erase(name);
        if (!body.empty() || (part.filled && recursive_rules_.contains(name))) {
            throw std::invalid_argument("cannot read llama-server's rule " + name);
        }
        return part;
    }

    Part alternatives(std::string_view &rest) {
        std::vector<Part> parts;
        parts.push_back(sequence(rest));
        while (peek(rest) == '|') {
            take(rest, 1);
            parts.push_back(sequence(rest));
        }
        return join(mw_constraint_one_of, std::move(parts));
    }

    Part sequence(std::string_view &rest) {
        std::vector<Part> parts;
        while (peek(rest) != 0 && rest[0] != '|' && rest[0] != ')') {
            parts.push_back(repeated(rest));
        }
        return parts.empty() ? Part{take(rest, 0)} : join(mw_constraint_sequence, std::move(parts));
    }

    Part repeated(std::string_view &rest) {
        const char *start = rest.data();
        Part part = atom(rest);
        while (std::string_view("?*+{").find(peek(rest)) != std::string_view::npos) {
            const auto [min, max] = counts(rest);
            if (part.filled) {
                part.filled = make<Constraint>(mw_constraint_repeat, part.filled->get(), min, max);
            }
        }
        part.text = {start, rest.data()};
        return part;
    }

    static std::pair<uint64_t, uint64_t> counts(std::string_view &rest) {
        if (rest[0] != '{') {
            const char sign = take(rest, 1)[0];
            return {sign == '+' ? 1 : 0, sign == '?' ? 1 : UINT64_MAX};
        }
        const std::string text(take_through(rest, '}'));
        const std::string last = text.substr(text.find_last_of("{,") + 1);
        return {std::stoull(text.substr(1)), last == "}" ? UINT64_MAX : std::stoull(last)};
    }

    Part atom(std::string_view &rest) {
        switch (rest[0]) {
        case '"':
            return {take_through(rest, '"')};
        case '[':
            return {take_through(rest, ']')};
        case '.':
            return {take(rest, 1)};
        case '(': {
            take(rest, 1);
            Part group = alternatives(rest);
            take(rest, 1);
            return group;
        }
        default:
            const std::string name(take(rest, rest.find_first_not_of(NAME_CHARACTERS)));
            Part part = rule(name);
            part.rules.insert(name);
            return part;
        }
    }

    Holes holes_;
    std::map<std::string, std::string> bodies_;
    std::set<std::string> open_rules_, recursive_rules_;
};

} // namespace maskwright::server
