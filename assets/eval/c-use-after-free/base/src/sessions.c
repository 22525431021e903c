#include <stdlib.h>
#include <time.h>

struct session {
    struct session *next;
    char *user;
    time_t expires;
};

static struct session *head;

void sessions_clear(void)
{
    while (head) {
        struct session *next = head->next;
        free(head->user);
        free(head);
        head = next;
    }
}
