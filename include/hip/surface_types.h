/* Surface objects: arrays that kernels read and write by the byte. */
#pragma once

typedef struct __hip_surface *hipSurfaceObject_t;

typedef enum hipSurfaceBoundaryMode {
    hipBoundaryModeZero, hipBoundaryModeTrap, hipBoundaryModeClamp
} hipSurfaceBoundaryMode;
