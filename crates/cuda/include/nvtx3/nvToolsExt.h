/* NVTX: named ranges and marks, which `lanewise trace` shows. Colours, payloads, categories and domains are accepted
   and not shown, and a wide string's range has no name. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define NVTX_VERSION 3
#define NVTX_EVENT_ATTRIB_STRUCT_SIZE ((uint16_t)sizeof(nvtxEventAttributes_t))

typedef uint64_t nvtxRangeId_t;
typedef struct nvtxDomainRegistration_st *nvtxDomainHandle_t;
typedef struct nvtxStringRegistration_st *nvtxStringHandle_t;
typedef enum nvtxColorType_t { NVTX_COLOR_UNKNOWN, NVTX_COLOR_ARGB } nvtxColorType_t;
typedef enum nvtxMessageType_t {
    NVTX_MESSAGE_UNKNOWN, NVTX_MESSAGE_TYPE_ASCII, NVTX_MESSAGE_TYPE_UNICODE, NVTX_MESSAGE_TYPE_REGISTERED
} nvtxMessageType_t;
typedef enum nvtxPayloadType_t {
    NVTX_PAYLOAD_UNKNOWN, NVTX_PAYLOAD_TYPE_UNSIGNED_INT64, NVTX_PAYLOAD_TYPE_INT64, NVTX_PAYLOAD_TYPE_DOUBLE,
    NVTX_PAYLOAD_TYPE_UNSIGNED_INT32, NVTX_PAYLOAD_TYPE_INT32, NVTX_PAYLOAD_TYPE_FLOAT
} nvtxPayloadType_t;
typedef union nvtxMessageValue_t {
    const char *ascii;
    const wchar_t *unicode;
    nvtxStringHandle_t registered;
} nvtxMessageValue_t;
typedef struct nvtxEventAttributes_v2 {
    uint16_t version, size;
    uint32_t category;
    int32_t colorType;
    uint32_t color;
    int32_t payloadType, reserved0;
    union payload_t {
        uint64_t ullValue;
        int64_t llValue;
        double dValue;
        uint32_t uiValue;
        int32_t iValue;
        float fValue;
    } payload;
    int32_t messageType;
    nvtxMessageValue_t message;
} nvtxEventAttributes_t;

#ifdef __cplusplus
extern "C" {
#endif
/* Weak, since a program that only marks ranges links with no library. */
__attribute__((weak)) void roctxMarkA(const char *name);
__attribute__((weak)) int roctxRangePushA(const char *name);
__attribute__((weak)) int roctxRangePop(void);
__attribute__((weak)) uint64_t roctxRangeStartA(const char *name);
__attribute__((weak)) void roctxRangeStop(uint64_t range);
__attribute__((weak)) const char *__lw_kept_name(const char *name);
#ifdef __cplusplus
}
#endif

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define __LW_NVTX static __inline__
__LW_NVTX void nvtxMarkA(const char *name) { if (roctxMarkA) roctxMarkA(name); }
__LW_NVTX int nvtxRangePushA(const char *name) { return roctxRangePushA ? roctxRangePushA(name) : 0; }
__LW_NVTX int nvtxRangePop(void) { return roctxRangePop ? roctxRangePop() : 0; }
__LW_NVTX nvtxRangeId_t nvtxRangeStartA(const char *name) { return roctxRangeStartA ? roctxRangeStartA(name) : 0; }
__LW_NVTX void nvtxRangeEnd(nvtxRangeId_t range) { if (roctxRangeStop) roctxRangeStop(range); }
__LW_NVTX const char *__lw_nvtx_name(const nvtxEventAttributes_t *it) {
    int is_narrow = it && (it->messageType == NVTX_MESSAGE_TYPE_ASCII || it->messageType == NVTX_MESSAGE_TYPE_REGISTERED);
    return is_narrow ? it->message.ascii : NULL;
}

#define __LW_NVTX_FORMS(Result, name, give) \
    __LW_NVTX Result nvtx##name##W(const wchar_t *wide) { give nvtx##name##A(NULL); } \
    __LW_NVTX Result nvtx##name##Ex(const nvtxEventAttributes_t *it) { give nvtx##name##A(__lw_nvtx_name(it)); } \
    __LW_NVTX Result nvtxDomain##name##Ex(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *it) { \
        give nvtx##name##Ex(it); \
    }
__LW_NVTX_FORMS(void, Mark, )
__LW_NVTX_FORMS(int, RangePush, return)
__LW_NVTX_FORMS(nvtxRangeId_t, RangeStart, return)
#undef __LW_NVTX_FORMS

__LW_NVTX int nvtxDomainRangePop(nvtxDomainHandle_t domain) { return nvtxRangePop(); }
__LW_NVTX void nvtxDomainRangeEnd(nvtxDomainHandle_t domain, nvtxRangeId_t range) { nvtxRangeEnd(range); }
__LW_NVTX nvtxStringHandle_t nvtxDomainRegisterStringA(nvtxDomainHandle_t domain, const char *name) {
    return __lw_kept_name ? (nvtxStringHandle_t)(uintptr_t)__lw_kept_name(name) : NULL;
}
__LW_NVTX nvtxStringHandle_t nvtxDomainRegisterStringW(nvtxDomainHandle_t domain, const wchar_t *name) { return NULL; }
__LW_NVTX nvtxDomainHandle_t nvtxDomainCreateA(const char *name) { return NULL; }
__LW_NVTX nvtxDomainHandle_t nvtxDomainCreateW(const wchar_t *name) { return NULL; }
__LW_NVTX void nvtxDomainDestroy(nvtxDomainHandle_t domain) {}
__LW_NVTX void nvtxDomainNameCategoryA(nvtxDomainHandle_t domain, uint32_t category, const char *name) {}
__LW_NVTX void nvtxDomainNameCategoryW(nvtxDomainHandle_t domain, uint32_t category, const wchar_t *name) {}
__LW_NVTX void nvtxNameCategoryA(uint32_t category, const char *name) {}
__LW_NVTX void nvtxNameOsThreadA(uint32_t thread, const char *name) {}
__LW_NVTX void nvtxInitialize(const void *reserved) {}
#undef __LW_NVTX
#pragma GCC diagnostic pop

#define nvtxMark nvtxMarkA
#define nvtxRangePush nvtxRangePushA
#define nvtxRangeStart nvtxRangeStartA
#define nvtxNameCategory nvtxNameCategoryA
#define nvtxNameOsThread nvtxNameOsThreadA
