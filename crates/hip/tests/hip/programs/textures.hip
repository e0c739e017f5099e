#include "check.h"

hipTextureObject_t texture(hipResourceDesc resource, hipTextureAddressMode mode, hipTextureFilterMode filter,
                           bool normalised = false, hipTextureReadMode read = hipReadModeElementType) {
    hipTextureDesc sampling = {{mode, mode, mode}, filter, read, 0, {-8}, normalised};
    hipTextureObject_t made;
    HIP(hipCreateTextureObject(&made, &resource, &sampling, nullptr));
    return made;
}

void linear_memory() {
    char2 *data = managed<char2>(8);
    for (int i = 0; i < 8; i++) data[i] = char2(-i, 127);
    hipResourceDesc resource = {hipResourceTypeLinear};
    resource.res.linear = {data, hipCreateChannelDesc<char2>(), 16};
    auto plain = texture(resource, hipAddressModeClamp, hipFilterModePoint);
    auto smooth = texture(resource, hipAddressModeClamp, hipFilterModeLinear);
    auto scaled = texture(resource, hipAddressModeClamp, hipFilterModePoint, false, hipReadModeNormalizedFloat);
    on_device(10, [=] __device__(int t) {
        assert(tex1Dfetch<char2>(plain, t) == (t < 8 ? char2(-t, 127) : char2(0)));
        assert(tex1D<char2>(smooth, t % 8 + 0.25f).x == -(t % 8));  // Integers are never blended.
        assert(tex1Dfetch<float2>(scaled, t % 8) == float2(-(t % 8) / 127.0f, 1));
    });
    resource.res.linear.sizeInBytes = 18;
    hipTextureDesc sampling = {};
    FAILS(hipCreateTextureObject(&plain, &resource, &sampling, nullptr), hipErrorInvalidValue);
}

// The element at (x, y) is x + 10 y, in four columns and two rows.
void pitched_memory() {
    float *data = managed<float>(64);
    for (int i = 0; i < 8; i++) data[i / 4 * 32 + i % 4] = i % 4 + i / 4 * 10;
    hipResourceDesc resource = {hipResourceTypePitch2D};
    resource.res.pitch2D = {data, hipCreateChannelDesc<float>(), 4, 2, 128};
    auto edge = texture(resource, hipAddressModeClamp, hipFilterModeLinear);
    auto border = texture(resource, hipAddressModeBorder, hipFilterModeLinear);
    auto wrap = texture(resource, hipAddressModeWrap, hipFilterModeLinear, true);
    auto mirror = texture(resource, hipAddressModeMirror, hipFilterModePoint, true);
    on_device(32, [=] __device__(int t) {
        float x = t / 4.0f - 2;
        assert(tex2D<float>(edge, x, 1) == fminf(fmaxf(x - 0.5f, 0), 3) + 5);
        assert(tex2D<float>(border, 4, 0.5f) == (3 - 8) / 2.0f && tex2D<float>(border, NAN, 1e30f + t) == -8);
        assert(tex2D<float>(wrap, t - 9, 0.75f) == 11.5f);
        assert(tex2D<float>(mirror, (t + 0.5f) / 4, 0) == (t & 4 ? 3 - t % 4 : t % 4));
    });
}

void arrays_written_as_surfaces(unsigned flags) {
    hipResourceDesc resource = {hipResourceTypeArray};
    hipChannelFormatDesc format = hipCreateChannelDesc<float>();
    HIP(hipMalloc3DArray(&resource.res.array.array, &format, make_hipExtent(2, 2, 2), flags));
    hipSurfaceObject_t surface;
    HIP(hipCreateSurfaceObject(&surface, &resource));
    auto smooth = texture(resource, hipAddressModeClamp, hipFilterModeLinear);
    on_device(16, [=] __device__(int t) { surf3Dwrite(float(t), surface, t % 2 * 4, t / 2 % 2, t / 4); });
    on_device(1, [=] __device__(int) {
        assert(flags ? tex2DLayered<float>(smooth, 1, 1, 9) == 5.5f : tex3D<float>(smooth, 1, 1, 1) == 3.5f);
    });
    float run[3];
    HIP(hipMemcpyFromArray(run, resource.res.array.array, 4, 0, sizeof run, hipMemcpyDeviceToHost));
    CHECK(run[0] == 1 && run[2] == 3);
    HIP(hipDestroyTextureObject(smooth));
    HIP(hipFreeArray(resource.res.array.array));
}

// A GPU's texture units sample an array, and our own code samples managed memory. The units' weights have eight bits.
template <class Stored, class Read> void arrays_match_managed_memory(hipTextureReadMode read, int height) {
    const int width = 32;
    Stored *data = managed<Stored>(width * height);
    for (int i = 0; i < width * height; i++) data[i] = Stored{} + decltype(data->x)(i * 37 % 101 - 30), data[i].y += 3;
    hipChannelFormatDesc format = hipCreateChannelDesc<Stored>();
    hipResourceDesc plain = {hipResourceTypePitch2D}, array = {hipResourceTypeArray};
    const size_t pitch = width * sizeof(Stored);
    plain.res.pitch2D = {data, format, width, size_t(height), pitch};
    HIP(hipMallocArray(&array.res.array.array, &format, width, height));
    HIP(hipMemcpy2DToArray(array.res.array.array, 0, 0, data, pitch, pitch, height, hipMemcpyHostToDevice));
    const float allowed = read == hipReadModeNormalizedFloat ? 0.02f : 1;
    for (auto mode : {hipAddressModeClamp, hipAddressModeBorder, hipAddressModeWrap, hipAddressModeMirror})
        for (int way = 0; way < 4; way++) {
            const bool is_linear = way & 1, normalised = way & 2;
            auto filter = is_linear ? hipFilterModeLinear : hipFilterModePoint;
            auto ours = texture(plain, mode, filter, normalised, read), units = texture(array, mode, filter, normalised, read);
            on_device(256, [=] __device__(int t) {
                float x = (t * 3 - 300.5f) / 8 / (normalised ? width : 1), y = (t % 61 - 20.5f) / 4 / (normalised ? height : 1);
                auto agree = [=](Read a, Read b) { return fmaxf(fabsf(1.0f * a.x - b.x), fabsf(1.0f * a.y - b.y)) <= (is_linear ? allowed : 1e-7f); };
                assert(agree(tex2D<Read>(ours, x, y), tex2D<Read>(units, x, y)) && agree(tex1D<Read>(ours, x), tex1D<Read>(units, x)));
            });
            HIP(hipDestroyTextureObject(units));
        }
    HIP(hipFreeArray(array.res.array.array));
}

int main() {
    arrays_match_managed_memory<float4, float4>(hipReadModeElementType, 1);
    arrays_match_managed_memory<float2, float2>(hipReadModeElementType, 8);
    arrays_match_managed_memory<int2, int2>(hipReadModeElementType, 8);
    arrays_match_managed_memory<short2, short2>(hipReadModeElementType, 8);
    arrays_match_managed_memory<char4, float4>(hipReadModeNormalizedFloat, 8);
    arrays_match_managed_memory<ushort2, float2>(hipReadModeNormalizedFloat, 8);
    linear_memory(), pitched_memory();
    arrays_written_as_surfaces(hipArrayDefault), arrays_written_as_surfaces(hipArrayLayered);
}
