/* The common queries of NVML. It belongs to NVIDIA's driver, so each call looks for it when the program runs, and gives
   NVML_ERROR_LIBRARY_NOT_FOUND on a machine with none. */
#pragma once

#include <dlfcn.h>

typedef struct nvmlDevice_st *nvmlDevice_t;
typedef enum nvmlReturn_enum {
    NVML_SUCCESS, NVML_ERROR_UNINITIALIZED, NVML_ERROR_INVALID_ARGUMENT, NVML_ERROR_NOT_SUPPORTED,
    NVML_ERROR_NO_PERMISSION, NVML_ERROR_NOT_FOUND = 6, NVML_ERROR_INSUFFICIENT_SIZE, NVML_ERROR_DRIVER_NOT_LOADED = 9,
    NVML_ERROR_LIBRARY_NOT_FOUND = 12, NVML_ERROR_FUNCTION_NOT_FOUND, NVML_ERROR_UNKNOWN = 999
} nvmlReturn_t;
typedef enum nvmlBrandType_enum {
    NVML_BRAND_UNKNOWN, NVML_BRAND_QUADRO, NVML_BRAND_TESLA, NVML_BRAND_NVS, NVML_BRAND_GRID, NVML_BRAND_GEFORCE,
    NVML_BRAND_TITAN, NVML_BRAND_QUADRO_RTX = 12, NVML_BRAND_NVIDIA_RTX, NVML_BRAND_NVIDIA
} nvmlBrandType_t;
typedef enum nvmlClockType_enum { NVML_CLOCK_GRAPHICS, NVML_CLOCK_SM, NVML_CLOCK_MEM } nvmlClockType_t;
typedef enum nvmlTemperatureSensors_enum { NVML_TEMPERATURE_GPU } nvmlTemperatureSensors_t;
typedef enum nvmlTemperatureThresholds_enum {
    NVML_TEMPERATURE_THRESHOLD_SHUTDOWN, NVML_TEMPERATURE_THRESHOLD_SLOWDOWN
} nvmlTemperatureThresholds_t;
typedef enum nvmlSamplingType_enum {
    NVML_TOTAL_POWER_SAMPLES, NVML_GPU_UTILIZATION_SAMPLES, NVML_MEMORY_UTILIZATION_SAMPLES
} nvmlSamplingType_t;
typedef enum nvmlValueType_enum { NVML_VALUE_TYPE_DOUBLE, NVML_VALUE_TYPE_UNSIGNED_INT } nvmlValueType_t;
typedef union nvmlValue_st { double dVal; unsigned uiVal; unsigned long long ullVal; } nvmlValue_t;
typedef struct nvmlSample_st { unsigned long long timeStamp; nvmlValue_t sampleValue; } nvmlSample_t;
typedef struct nvmlMemory_st { unsigned long long total, free, used; } nvmlMemory_t;
typedef struct nvmlUtilization_st { unsigned gpu, memory; } nvmlUtilization_t;

#define nvmlClocksThrottleReasonSwPowerCap 0x4LL
#define nvmlClocksThrottleReasonSwThermalSlowdown 0x20LL
#define nvmlClocksThrottleReasonHwThermalSlowdown 0x40LL
#define nvmlClocksThrottleReasonHwPowerBrakeSlowdown 0x80LL
#define nvmlClocksThrottleReasonAll 0x1ffLL

#define __LW_NVML(Result, name, absent, parameters, arguments) \
    static __inline__ Result nvml##name parameters { \
        void *library = dlopen("libnvidia-ml.so.1", RTLD_LAZY); \
        Result(*call) parameters = library ? __extension__(Result(*) parameters) dlsym(library, "nvml" #name) : 0; \
        return call ? call arguments : absent; \
    }
#define __LW_CALL(name, parameters, arguments) __LW_NVML(nvmlReturn_t, name, NVML_ERROR_LIBRARY_NOT_FOUND, parameters, arguments)
#define __LW_QUERY(name, T) __LW_CALL(DeviceGet##name, (nvmlDevice_t device, T *value), (device, value))
#define __LW_QUERY_OF(name, Which) \
    __LW_CALL(DeviceGet##name, (nvmlDevice_t device, Which which, unsigned *value), (device, which, value))
__LW_NVML(const char *, ErrorString, "this machine has no libnvidia-ml.so.1", (nvmlReturn_t status), (status))
__LW_CALL(Init_v2, (void), ())
__LW_CALL(Shutdown, (void), ())
__LW_CALL(DeviceGetCount_v2, (unsigned *count), (count))
__LW_CALL(DeviceGetHandleByIndex_v2, (unsigned index, nvmlDevice_t *device), (index, device))
__LW_CALL(DeviceGetHandleByPciBusId_v2, (const char *id, nvmlDevice_t *device), (id, device))
__LW_CALL(DeviceGetName, (nvmlDevice_t device, char *name, unsigned room), (device, name, room))
__LW_CALL(DeviceGetSamples,
          (nvmlDevice_t device, nvmlSamplingType_t which, unsigned long long since, nvmlValueType_t *type, unsigned *count,
           nvmlSample_t *samples),
          (device, which, since, type, count, samples))
__LW_QUERY(Brand, nvmlBrandType_t)
__LW_QUERY(MemoryInfo, nvmlMemory_t)
__LW_QUERY(UtilizationRates, nvmlUtilization_t)
__LW_QUERY(FanSpeed, unsigned)
__LW_QUERY(PowerUsage, unsigned)
__LW_QUERY(PowerManagementLimit, unsigned)
__LW_QUERY(CurrentClocksThrottleReasons, unsigned long long)
__LW_QUERY_OF(ClockInfo, nvmlClockType_t)
__LW_QUERY_OF(MaxClockInfo, nvmlClockType_t)
__LW_QUERY_OF(Temperature, nvmlTemperatureSensors_t)
__LW_QUERY_OF(TemperatureThreshold, nvmlTemperatureThresholds_t)
#undef __LW_QUERY_OF
#undef __LW_QUERY
#undef __LW_CALL
#undef __LW_NVML

#define nvmlInit nvmlInit_v2
#define nvmlDeviceGetCount nvmlDeviceGetCount_v2
#define nvmlDeviceGetHandleByIndex nvmlDeviceGetHandleByIndex_v2
#define nvmlDeviceGetHandleByPciBusId nvmlDeviceGetHandleByPciBusId_v2
