// A faulty caller, whose token is never set. `.ci/c` fails unless Valgrind reports it.

#include "../support.h"

int main(void) {
    set_up();
    mw_matcher *matcher = start("{}");
    uint32_t *token = malloc(sizeof *token);
    mw_status status = mw_matcher_accept_tokens(matcher, token, 1, NULL);
    (void)status;
    free(token);
    mw_matcher_free(matcher);
    tear_down();
}
