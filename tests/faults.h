/* Makes one of the library's own allocations, or one of its file operations, fail. */
#ifndef TESTS_FAULTS_H
#define TESTS_FAULTS_H

typedef enum { FAULT_NONE, FAULT_ALLOCATION, FAULT_WRITE } Fault;

/* The call of that kind that comes after `skipped` others will fail. */
void fault_arm(Fault kind, long skipped);

/* Whether that call came. */
bool fault_disarm(void);

#endif
