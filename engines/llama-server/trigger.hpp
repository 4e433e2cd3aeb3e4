// Where `tool_choice` is `auto`, the output is free until a trigger, and the frame starts there.

#pragma once

#include <maskwright.hpp>

#include <optional>
#include <regex>

namespace maskwright::server {

class Trigger {
  public:
    // A frame starts at a pattern's first group that is not empty, or else at its whole match. A
    // word counts however it is split into tokens, since llama-server finds calls in the text.
    Trigger(std::vector<std::regex> patterns, std::vector<std::string> words)
        : patterns_(std::move(patterns)), words_(std::move(words)) {}

    // If `token` would set off the trigger, the matcher `fresh` after all of the frame so far.
    // Throws if the frame does not allow that.
    std::optional<Matcher> start(const Matcher &fresh, uint32_t token) const {
        const Vocabulary vocabulary = fresh.grammar().vocabulary();
        const std::string text = text_ + std::string(vocabulary.token_bytes(token));
        const size_t found = find(text);
        if (found == std::string::npos) {
            return std::nullopt;
        }
        Tokens tokens = tokens_;
        tokens.push_back(token);
        Matcher matcher = fresh.fork();
        size_t offset = 0;
        for (uint32_t id : tokens) {
            const std::string_view bytes = vocabulary.token_bytes(id);
            if (offset >= found) {
                matcher.accept_token(id);
            } else if (offset + bytes.size() > found) {
                matcher.accept_bytes(bytes.substr(found - offset));
            }
            offset += bytes.size();
        }
        return matcher;
    }

    // Notes a token that did not set it off.
    void pass(const Vocabulary &vocabulary, uint32_t token) {
        tokens_.push_back(token);
        text_ += vocabulary.token_bytes(token);
    }

  private:
    size_t find(const std::string &text) const {
        size_t first = std::string::npos;
        for (const std::string &word : words_) {
            first = std::min(first, text.find(word));
        }
        for (const std::regex &pattern : patterns_) {
            if (std::smatch match; std::regex_search(text, match, pattern)) {
                const auto group = std::find_if(match.begin() + 1, match.end(),
                                                [](const auto &one) { return one.length() > 0; });
                const auto start = (group == match.end() ? match[0] : *group).first;
                first = std::min<size_t>(first, start - text.begin());
            }
        }
        return first;
    }

    std::vector<std::regex> patterns_;
    std::vector<std::string> words_;
    Tokens tokens_;
    std::string text_;
};

} // namespace maskwright::server
