// One request's constraint, shared by the thread that serves the request and the one that samples.

#pragma once

#include <maskwright.hpp>

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <random>
#include <stdexcept>

namespace maskwright::server {

class Job {
  public:
    static constexpr std::string_view TICKET_PREFIX = "maskwright:";

    // What the answer must satisfy, if the request says.
    std::optional<Constraint> answer;

    // llama-server carries a grammar to its sampler as text. This text stands for a compiled one,
    // for as long as the job lives. It is random so that no client can name another's.
    static std::string issue_ticket(const std::shared_ptr<Job> &job, Grammar grammar) {
        std::string ticket(TICKET_PREFIX);
        std::random_device random;
        for (int word = 0; word < 4; word++) {
            ticket += std::to_string(random());
        }
        const std::lock_guard lock(mutex_);
        job->grammars_.emplace(ticket, std::move(grammar));
        holders_.emplace(ticket, job);
        return ticket;
    }

    static std::pair<std::shared_ptr<Job>, Matcher> redeem(const std::string &ticket) {
        std::shared_ptr<Job> job; // Outlives the lock, which its destructor takes.
        const std::lock_guard lock(mutex_);
        const auto holder = holders_.find(ticket);
        if (holder == holders_.end() || !(job = holder->second.lock())) {
            throw std::runtime_error("Maskwright: the grammar's request has ended");
        }
        job->is_sampled_ = true;
        return {job, Matcher(job->grammars_.at(ticket))};
    }

    void fail(const std::string &cause) {
        const std::lock_guard lock(mutex_);
        failure_ = failure_.value_or(cause);
    }

    // Throws unless the output so far may go to the client.
    void check() const {
        const std::lock_guard lock(mutex_);
        if (failure_) {
            throw std::runtime_error("Maskwright: " + *failure_);
        }
        if (answer && !is_sampled_) {
            throw std::runtime_error("Maskwright: llama-server did not apply the constraint");
        }
    }

    ~Job() {
        const std::lock_guard lock(mutex_);
        for (const auto &entry : grammars_) {
            holders_.erase(entry.first);
        }
    }

  private:
    static inline std::mutex mutex_;
    static inline std::map<std::string, std::weak_ptr<Job>> holders_;

    std::map<std::string, Grammar> grammars_;
    std::optional<std::string> failure_;
    bool is_sampled_ = false;
};

} // namespace maskwright::server
