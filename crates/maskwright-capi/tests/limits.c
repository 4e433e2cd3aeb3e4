// Limits, cancelling and metrics.

#define _POSIX_C_SOURCE 200809L

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

#define SCHEMA JSON({"type": "string", "pattern": "^a+$"})
#define BODY JSON({"guided_regex": "a+"})
// Its automaton would have 2^100 states.
#define ENDLESS JSON({"pattern": "a.{100}b"})

static mw_metrics metrics_of(const mw_compiler *of) {
    mw_metrics metrics;
    OK(mw_compiler_metrics(of, &metrics, &error));
    return metrics;
}

static void automaton_memory_is_a_limit(void) {
    mw_compiler *strict;
    mw_grammar *grammar = NULL;
    OK(mw_compiler_new(vocabulary, SETTINGS(.automaton_memory = 100), &strict, &error));
    FAILS(MW_ERROR_LIMIT_EXCEEDED,
          mw_compiler_compile_json_schema(strict, TEXT(SCHEMA), NULL, &grammar, &error));
    CHECK(mw_error_limit(error) == MW_LIMIT_AUTOMATON_MEMORY && mentions("automaton memory"));
    CHECK(grammar == NULL);
    mw_compiler_free(strict);
}

static void a_checker_reads_a_request_within_its_limits(void) {
    mw_checker *strict;
    mw_constraint *constraint;
    OK(mw_checker_new(SETTINGS(.source_size = 5), &strict, &error));
    FAILS(MW_ERROR_LIMIT_EXCEEDED,
          mw_checker_read_request(strict, TEXT(BODY), NULL, &constraint, &error));
    CHECK(mw_error_limit(error) == MW_LIMIT_SOURCE_SIZE);
    REFUSES("checker", mw_checker_read_request(NULL, TEXT(BODY), NULL, &constraint, &error));
    REFUSES("body", mw_checker_read_request(checker, NULL, 1, NULL, &constraint, &error));
    REFUSES("out", mw_checker_read_request(checker, TEXT(BODY), NULL, NULL, &error));
    OK(mw_checker_read_request(checker, TEXT(BODY), NULL, &constraint, &error));
    OK(mw_checker_check(checker, constraint, &error));
    mw_constraint_free(constraint);
    mw_checker_free(strict);
}

static void metrics_count_hits_misses_and_bytes(void) {
    uint32_t mask[WORDS];
    CHECK(metrics_of(compiler).grammars.bytes == 0);
    for (int round = 0; round < 3; round++) {
        mw_matcher *matcher = start(SCHEMA);
        OK(mw_matcher_fill_next_token_bitmask(matcher, mask, WORDS, &error));
        mw_matcher_free(matcher);
    }
    mw_metrics metrics = metrics_of(compiler);
    CHECK(metrics.grammars.hits == 2 && metrics.grammars.misses == 1 && metrics.grammars.bytes);
    CHECK(metrics.masks.hits == 2 && metrics.masks.misses == 1 && metrics.masks.bytes);
    CHECK(metrics.patterns.misses && metrics.patterns.bytes);
    CHECK(metrics.lexemes.misses && metrics.lexemes.bytes);
    REFUSES("compiler", mw_compiler_metrics(NULL, &metrics, &error));
    REFUSES("out", mw_compiler_metrics(compiler, NULL, &error));

    mw_grammar *grammar;
    OK(mw_compiler_compile_json_schema(compiler, TEXT(SCHEMA), NULL, &grammar, &error));
    REFUSES("compiler", mw_compiler_clear_caches(NULL, &error));
    OK(mw_compiler_clear_caches(compiler, &error));
    metrics = metrics_of(compiler);
    CHECK(metrics.grammars.bytes == 0 && metrics.masks.bytes == 0);
    CHECK(mw_grammar_memory_bytes(grammar) > sizeof SCHEMA && mw_grammar_memory_bytes(NULL) == 0);
    mw_grammar_free(grammar);
}

static void only_the_handles_that_have_a_cancellation_are_stopped(void) {
    mw_cancellation *cancellation;
    mw_compiler *stoppable;
    mw_checker *own, *stoppable_checker;
    mw_grammar *grammar;
    REFUSES("out", mw_cancellation_new(NULL, &error));
    OK(mw_cancellation_new(&cancellation, &error));
    OK(mw_checker_new(NULL, &own, &error));
    REFUSES("compiler", mw_compiler_with_cancellation(NULL, cancellation, &stoppable, &error));
    REFUSES("cancellation", mw_compiler_with_cancellation(compiler, NULL, &stoppable, &error));
    REFUSES("out", mw_compiler_with_cancellation(compiler, cancellation, NULL, &error));
    REFUSES("checker", mw_checker_with_cancellation(NULL, cancellation, &own, &error));
    REFUSES("cancellation", mw_checker_with_cancellation(own, NULL, &own, &error));
    REFUSES("out", mw_checker_with_cancellation(own, cancellation, NULL, &error));
    OK(mw_compiler_with_cancellation(compiler, cancellation, &stoppable, &error));
    OK(mw_checker_with_cancellation(own, cancellation, &stoppable_checker, &error));
    mw_checker_free(own);

    mw_matcher *matcher = start_with(stoppable, SCHEMA, NULL);
    OK(mw_checker_check_request(stoppable_checker, TEXT(BODY), NULL, &error));
    mw_cancellation_cancel(NULL);
    CHECK(!mw_cancellation_is_cancelled(cancellation) && !mw_cancellation_is_cancelled(NULL));
    mw_cancellation_cancel(cancellation);
    CHECK(mw_cancellation_is_cancelled(cancellation));
    mw_cancellation_free(cancellation);
    mw_cancellation_free(NULL);

    FAILS(MW_ERROR_CANCELLED,
          mw_compiler_compile_json_schema(stoppable, TEXT(SCHEMA), NULL, &grammar, &error));
    FAILS(MW_ERROR_CANCELLED,
          mw_checker_check_request(stoppable_checker, TEXT(BODY), NULL, &error));
    mw_compiler_free(stoppable);
    mw_checker_free(stoppable_checker);
    CHECK(completes(matcher, "\"aa\"") && accepts(SCHEMA, "\"aa\"", NULL));
}

typedef struct {
    mw_cancellation *cancellation;
    mw_compiler *compiler;
    mw_status status;
    pthread_t thread;
} endless_compile;

static void *compile_endlessly(void *argument) {
    endless_compile *job = argument;
    mw_grammar *grammar;
    job->status =
        mw_compiler_compile_json_schema(job->compiler, TEXT(ENDLESS), NULL, &grammar, NULL);
    return NULL;
}

// Returns once the compile is under way, past every lock.
static void begin(endless_compile *job, const mw_compiler *shared) {
    uint64_t before = metrics_of(shared).patterns.misses;
    OK(mw_cancellation_new(&job->cancellation, &error));
    OK(mw_compiler_with_cancellation(shared, job->cancellation, &job->compiler, &error));
    CHECK(pthread_create(&job->thread, NULL, compile_endlessly, job) == 0);
    while (metrics_of(shared).patterns.misses == before) {
        sched_yield();
    }
}

static void cancel(endless_compile *job) {
    mw_cancellation_cancel(job->cancellation);
    CHECK(pthread_join(job->thread, NULL) == 0 && job->status == MW_ERROR_CANCELLED);
    mw_compiler_free(job->compiler);
    mw_cancellation_free(job->cancellation);
}

static void a_forked_child_does_not_wait_for_its_parents_compile(void) {
    mw_compiler *patient;
    endless_compile in_parent, in_child;
    int status;
    OK(mw_compiler_new(vocabulary, SETTINGS(.compile_work = UINT64_MAX), &patient, &error));
    begin(&in_parent, patient);
    pid_t child = fork();
    if (child == 0) {
        begin(&in_child, patient);
        cancel(&in_child);
        // An exit would report the memory of the parent's thread as lost.
        raise(SIGSTOP);
    }
    cancel(&in_parent);
    CHECK(child > 0 && waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
    CHECK(kill(child, SIGKILL) == 0 && waitpid(child, &status, 0) == child);
    CHECK(completes(start_with(patient, SCHEMA, NULL), "\"aa\""));
    mw_compiler_free(patient);
}

int main(void) {
    set_up();
    automaton_memory_is_a_limit();
    a_checker_reads_a_request_within_its_limits();
    metrics_count_hits_misses_and_bytes();
    only_the_handles_that_have_a_cancellation_are_stopped();
    a_forked_child_does_not_wait_for_its_parents_compile();
    tear_down();
}
