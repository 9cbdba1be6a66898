/*
 * Lets a program choose which of its phases sonde records. There is nothing to link.
 *
 *     sonde record --paused -- ./program
 *
 *     load_input();
 *     sonde_resume();
 *     solve();
 *     sonde_pause();
 *
 * A call affects all threads, costs three system calls and does nothing without a recorder.
 */
#ifndef SONDE_CONTROL_H
#define SONDE_CONTROL_H

#include <errno.h>
#include <sys/prctl.h>

#define SONDE_PAUSE_NAME "sonde:pause"
#define SONDE_RESUME_NAME "sonde:resume"

/* It is there in a program with zones, which then pause at once. */
#ifdef __cplusplus
extern "C"
#endif
    void
    sonde_zones_pause_(int is_paused) __attribute__((weak, visibility("default")));

/* The thread takes the name for a moment, which reaches the recorder in order with the samples. */
static __inline__ void sonde_request_(const char *request)
{
    char name[16];
    int saved_errno = errno;
    if (prctl(PR_GET_NAME, name, 0L, 0L, 0L) == 0) {
        prctl(PR_SET_NAME, request, 0L, 0L, 0L);
        prctl(PR_SET_NAME, name, 0L, 0L, 0L);
    }
    errno = saved_errno;
}

static __inline__ void sonde_pause(void)
{
    if (sonde_zones_pause_)
        sonde_zones_pause_(1);
    sonde_request_(SONDE_PAUSE_NAME);
}

static __inline__ void sonde_resume(void)
{
    sonde_request_(SONDE_RESUME_NAME);
    if (sonde_zones_pause_)
        sonde_zones_pause_(0);
}

#endif
