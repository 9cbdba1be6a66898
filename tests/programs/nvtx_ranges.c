// Marks NVTX's ranges in each of its ways. It fails if a push or a pop gives the wrong depth.
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <unistd.h>

static void *end_range(void *range)
{
    nvtxNameOsThreadA(gettid(), "finisher");
    nvtxMarkA("halfway");
    nvtxRangeEnd(*(nvtxRangeId_t *)range);
    return NULL;
}

// With an argument, it only starts ranges and ends none.
int main(int count, char **arguments)
{
    if (count > 1) {
        for (int i = 0; i < 20000; i++)
            nvtxRangeStartA(arguments[1]);
        return 0;
    }
    int wrong = nvtxRangePushA("outer") != 0;
    for (int i = 0; i < 1000; i++) {
        wrong |= nvtxRangePushW(L"wide é€") != 1;
        wrong |= nvtxRangePop() != 1;
    }

    nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
    nvtxEventAttributes_t event = {.version = NVTX_VERSION,
                                   .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                   .colorType = NVTX_COLOR_ARGB,
                                   .color = 0xff00ff00,
                                   .payloadType = NVTX_PAYLOAD_TYPE_INT32,
                                   .payload.iValue = -7,
                                   .messageType = NVTX_MESSAGE_TYPE_REGISTERED,
                                   .message.registered = nvtxDomainRegisterStringA(domain, "late")};
    wrong |= nvtxDomainRangePushEx(domain, &event) != 0;
    nvtxRangePop();
    usleep(2000);
    nvtxDomainRangePop(nvtxDomainCreateA("library"));
    wrong |= nvtxRangePop() >= 0;

    nvtxRangeId_t range = nvtxRangeStartA("across threads");
    nvtxRangeStartA("never ended");
    pthread_t thread;
    pthread_create(&thread, NULL, end_range, &range);
    pthread_join(thread, NULL);
    return wrong;
}
