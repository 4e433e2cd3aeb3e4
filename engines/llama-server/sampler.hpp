// The sampler of `maskwright-llama.hpp`, fitted to llama-server. That catches nothing while it
// samples, so a failure is noted in the job, and a stop token frees the slot.

#pragma once

#include "job.hpp"
#include "trigger.hpp"

#include <llama-cpp.h>
#include <maskwright-llama.hpp>

#include <cmath>
#include <span>

namespace maskwright::server {

class Sampler {
  public:
    static llama_sampler *make(std::shared_ptr<Job> job, Matcher matcher,
                               std::optional<Trigger> trigger) {
        static llama_sampler_i functions = [] {
            llama_sampler_i table{};
            table.name = [](const llama_sampler *) { return "maskwright"; };
            table.apply = [](llama_sampler *self, llama_token_data_array *candidates) {
                of(self).apply(*candidates);
            };
            table.accept = [](llama_sampler *self, llama_token id) { of(self).accept(id); };
            table.clone = [](const llama_sampler *self) {
                return make(of(self).job_, of(self).matcher().fork(), of(self).trigger_);
            };
            table.free = [](llama_sampler *self) { delete &of(self); };
            return table;
        }();
        return llama_sampler_init(
            &functions, new Sampler(std::move(job), std::move(matcher), std::move(trigger)));
    }

  private:
    Sampler(std::shared_ptr<Job> job, Matcher matcher, std::optional<Trigger> trigger)
        : job_(std::move(job)), vocabulary_(matcher.grammar().vocabulary()),
          inner_(llama::make_sampler(std::move(matcher))), trigger_(std::move(trigger)) {}

    static Sampler &of(const llama_sampler *sampler) {
        return *static_cast<Sampler *>(sampler->ctx);
    }

    Matcher &matcher() const { return llama::matcher_of(inner_.get()); }

    std::span<const uint32_t> stop_tokens() const {
        size_t count = 0;
        const uint32_t *tokens = mw_vocabulary_stop_tokens(vocabulary_.get(), &count);
        return {tokens, count};
    }

    // llama-server asks about the token that it sampled, and about all only if that is refused.
    void apply(llama_token_data_array &candidates) try {
        job_->check();
        if (!trigger_) {
            llama_sampler_apply(inner_.get(), &candidates);
        } else if (candidates.size == 1) {
            if (!may_follow_free_text(candidates.data->id)) {
                candidates.data->logit = -INFINITY;
            }
        } else {
            keep_only(candidates, best_after_free_text({candidates.data, candidates.size}));
        }
    } catch (const std::exception &error) {
        job_->fail(error.what());
        if (candidates.size == 1) {
            candidates.data->logit = -INFINITY;
        } else {
            keep_only(candidates, stop_tokens().front());
        }
    }

    void accept(llama_token id) try {
        if (!trigger_) {
            llama_sampler_accept(inner_.get(), id);
        } else if (std::optional<Matcher> started = trigger_->start(matcher(), id)) {
            matcher() = std::move(*started);
            trigger_.reset();
        } else {
            return trigger_->pass(vocabulary_, id);
        }
        // A grammar may spell a stop token and go on, but the server will not.
        if (std::ranges::binary_search(stop_tokens(), uint32_t(id)) && !matcher().is_stopped()) {
            throw std::runtime_error("the grammar goes on after a token that ends the output");
        }
    } catch (const std::exception &error) {
        job_->fail(error.what());
    }

    // A token can set off the trigger and break the frame at once.
    bool may_follow_free_text(llama_token id) const try {
        trigger_->start(matcher(), id);
        return true;
    } catch (const Error &) {
        return false;
    }

    // Trying each token would cost a search of the text for each.
    llama_token best_after_free_text(std::span<llama_token_data> candidates) const {
        std::ranges::sort(candidates, std::greater(), &llama_token_data::logit);
        for (const llama_token_data &candidate : candidates) {
            if (may_follow_free_text(candidate.id)) {
                return candidate.id;
            }
        }
        throw std::runtime_error("no token can start the call");
    }

    // A lone candidate is sampled even if a bias, such as that of `ignore_eos`, rules it out.
    static void keep_only(llama_token_data_array &candidates, llama_token id) {
        candidates.data[0] = {id, 0, 1};
        candidates.size = 1;
    }

    std::shared_ptr<Job> job_;
    Vocabulary vocabulary_;
    llama_sampler_ptr inner_;
    std::optional<Trigger> trigger_;
};

} // namespace maskwright::server
