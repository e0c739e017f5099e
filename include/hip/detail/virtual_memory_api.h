/* Addresses that are reserved apart from the memory that is mapped at them. */
#pragma once

typedef struct ihipMemGenericAllocationHandle *hipMemGenericAllocationHandle_t;

typedef enum hipMemAllocationGranularity_flags {
    hipMemAllocationGranularityMinimum, hipMemAllocationGranularityRecommended
} hipMemAllocationGranularity_flags;

typedef struct hipMemAllocationProp {
    hipMemAllocationType type;
    union { hipMemAllocationHandleType requestedHandleType, requestedHandleTypes; };
    hipMemLocation location;
    void *win32HandleMetaData;
    struct { unsigned char compressionType, gpuDirectRDMACapable; unsigned short usage; } allocFlags;
} hipMemAllocationProp;

hipError_t hipMemGetAllocationGranularity(size_t *bytes, const hipMemAllocationProp *properties,
                                          hipMemAllocationGranularity_flags kind);
hipError_t hipMemAddressReserve(void **start, size_t bytes, size_t alignment, void *hint, unsigned long long flags);
hipError_t hipMemAddressFree(void *start, size_t bytes);
hipError_t hipMemCreate(hipMemGenericAllocationHandle_t *memory, size_t bytes, const hipMemAllocationProp *properties,
                        unsigned long long flags);
hipError_t hipMemRelease(hipMemGenericAllocationHandle_t memory);
hipError_t hipMemRetainAllocationHandle(hipMemGenericAllocationHandle_t *memory, void *address);
hipError_t hipMemGetAllocationPropertiesFromHandle(hipMemAllocationProp *properties,
                                                   hipMemGenericAllocationHandle_t memory);
hipError_t hipMemMap(void *start, size_t bytes, size_t offset, hipMemGenericAllocationHandle_t memory,
                     unsigned long long flags);
hipError_t hipMemUnmap(void *start, size_t bytes);
hipError_t hipMemSetAccess(void *start, size_t bytes, const hipMemAccessDesc *access, size_t count);
hipError_t hipMemGetAccess(unsigned long long *flags, const hipMemLocation *location, void *address);
