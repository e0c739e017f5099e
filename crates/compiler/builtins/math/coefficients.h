// Written by fit.py. Coefficients are lowest first; each error is relative, and before rounding.

#if BITS == 32
// exp(x) = 1 + x P(x); error 2^-23.4
static constant real EXP[] = {
    0x1.fffff6p-1, 0x1.fffdc6p-2, 0x1.555a6ap-3, 0x1.573a52p-5, 0x1.0fa83ep-7};
// 2^x = 1 + x P(x); error 2^-23.4
static constant real EXP2[] = {
    0x1.62e42ap-1, 0x1.ebf9bcp-3, 0x1.c6b752p-5, 0x1.3cea86p-7, 0x1.5bba22p-10};
// 10^x = 1 + x P(x); error 2^-28.9
static constant real EXP10[] = {
    0x1.26bb1cp+1, 0x1.53524ap+1, 0x1.046f68p+1, 0x1.2bd9d6p+0, 0x1.158452p-1, 0x1.a68c1ep-3};
// exp(x) - 1 = x + x^2 P(x); error 2^-26.2
static constant real EXPM1[] = {
    0x1.fffffep-2, 0x1.5554b0p-3, 0x1.555674p-5, 0x1.122766p-7, 0x1.6bebecp-10};
// sinh(x) = x + x^3 P(x^2); error 2^-25.3
static constant real SINH[] = {
    0x1.555598p-3, 0x1.10f77cp-7, 0x1.ab3c52p-13};
// log(1 + x) = x + x^2 P(x); error 2^-25.0
static constant real LOG[] = {
    -0x1.fffffap-2, 0x1.5556f4p-2, -0x1.00049ap-2, 0x1.98d2c2p-3, -0x1.535d2ap-3, 0x1.31850cp-3, -0x1.2504b2p-3,
    0x1.65c81ep-4};
// log2(1 + x) = x P(x); error 2^-25.2
static constant real LOG2[] = {
    0x1.715476p+0, -0x1.715470p-1, 0x1.ec73d6p-2, -0x1.715c4ep-2, 0x1.26d386p-2, -0x1.e95bfep-3, 0x1.b9c91ep-3,
    -0x1.a87c6ep-3, 0x1.01b60cp-3};
// log10(1 + x) = x P(x); error 2^-25.2
static constant real LOG10[] = {
    0x1.bcb7b0p-2, -0x1.bcb7aap-3, 0x1.287c66p-3, -0x1.bcc122p-4, 0x1.630196p-4, -0x1.269faap-4, 0x1.09fb40p-4,
    -0x1.ff21d4p-5, 0x1.3650acp-5};
// 2 atanh(s) = 2s + s^3 P(s^2); error 2^-30.2
static constant real ATANH[] = {
    0x1.55557ap-1, 0x1.995ebap-2, 0x1.31e2dcp-2};
// 3 atanh(s) = 3s + s^3 + s^5 P(s^2); error 2^-36.8
static constant real ATANH_FINE[] = {
    0x1.333380p-1, 0x1.b67be6p-2, 0x1.67b57ep-2};
// sin(x) = x + x^3 P(x^2), a little past pi/2; error 2^-26.3
static constant real SIN[] = {
    -0x1.555544p-3, 0x1.110daep-7, -0x1.9f3a92p-13, 0x1.5ad5ccp-19};
// sin(x) = x + x^3 P(x^2), a little past pi/4; error 2^-26.5
static constant real SIN_OCTANT[] = {
    -0x1.555534p-3, 0x1.110102p-7, -0x1.97603ep-13};
// cos(x) = 1 + x^2 P(x^2); error 2^-32.0
static constant real COS_OCTANT[] = {
    -0x1.000000p-1, 0x1.555520p-5, -0x1.6bfe62p-10, 0x1.971e32p-16};
// sin(pi x) = x P(x^2); error 2^-27.5
static constant real SINPI[] = {
    0x1.921fb6p+1, -0x1.4abbc2p+2, 0x1.4668b0p+1, -0x1.324ccap-1, 0x1.3daff8p-4};
// atan(x) = x + x^3 P(x^2); error 2^-25.8
static constant real ATAN[] = {
    -0x1.5554dcp-2, 0x1.9978f4p-3, -0x1.230adap-3, 0x1.b4e11ep-4, -0x1.35569cp-4, 0x1.61fd9ep-5, -0x1.0c2bcep-6,
    0x1.7ed1b2p-9};
// asin(x) = x + x^3 P(x^2); error 2^-27.6
static constant real ASIN[] = {
    0x1.5555c8p-3, 0x1.3301e4p-4, 0x1.747e52p-5, 0x1.8c2808p-6, 0x1.596d44p-5};
// erfc(x) = (1 + x P(x) / 16)^-16; error 2^-25.4
static constant real ERF[] = {
    0x1.20dd76p+0, 0x1.5a51eep-1, 0x1.306730p-3, 0x1.256642p-9, 0x1.099760p-8, 0x1.569e18p-10, -0x1.4e3ecep-12,
    0x1.cf9c34p-15};
// erfc(x) = exp(-x^2) P((x - 3) / (x + 3)) / (x + 1/2); error 2^-24.7
static constant real ERFC[] = {
    0x1.40c524p-1, -0x1.15c07ap-4, -0x1.85a9b4p-6, 0x1.098184p-4, -0x1.e85144p-5, 0x1.18067ap-5, -0x1.8988aap-7,
    0x1.209eccp-10, 0x1.2229b8p-10, -0x1.649c22p-14};
// log(2), in parts of 15, 24 bits
static constant real LN_2[] = {
    0x1.62e400p-1, 0x1.7f7d1cp-20};
// log10(2), in parts of 15, 24 bits
static constant real LOG10_2[] = {
    0x1.344000p-2, 0x1.3509f8p-18};
// 2 / (3 log(2)), in parts of 24, 24 bits
static constant real ATANH_TO_LOG2[] = {
    0x1.ec709ep-1, -0x1.e2fe02p-28};
// pi, in parts of 24, 24, 24 bits
static constant real PI_PARTS[] = {
    0x1.921fb6p+1, -0x1.777a5cp-24, -0x1.ee59dap-49};

#else
// exp(x) = 1 + x P(x); error 2^-58.0
static constant real EXP[] = {
    0x1.000000p+0, 0x1.000000000000bp-1, 0x1.55555555554b3p-3, 0x1.555555555018dp-5, 0x1.111111112f853p-7,
    0x1.6c16c1855c4c7p-10, 0x1.a01a0111c5a82p-13, 0x1.a01997580bf06p-16, 0x1.71df48d41bce3p-19,
    0x1.28af9b03dee72p-22, 0x1.ad596c99dc355p-26};
// 2^x = 1 + x P(x); error 2^-58.0
static constant real EXP2[] = {
    0x1.62e42fefa39efp-1, 0x1.ebfbdff82c5a4p-3, 0x1.c6b08d7049fe8p-5, 0x1.3b2ab6fba011bp-7, 0x1.5d87fe78cd6e4p-10,
    0x1.4309130ed8879p-13, 0x1.ffcbfba97b0d0p-17, 0x1.62bfc79dee34ep-20, 0x1.b5267cebb93efp-24,
    0x1.e61b4e8e99404p-28, 0x1.e79ba5957a7eap-32};
// 10^x = 1 + x P(x); error 2^-58.0
static constant real EXP10[] = {
    0x1.26bb1bbb55516p+1, 0x1.53524c73cea77p+1, 0x1.0470591de2c29p+1, 0x1.2bd7609fd4f2bp+0, 0x1.1429ffd1f3a3fp-1,
    0x1.a7ed70a1e95e1p-3, 0x1.16e4df63ce062p-4, 0x1.41165e5c81e99p-6, 0x1.4898b4acb6dcbp-8, 0x1.2f746a27ca5dfp-10,
    0x1.f995875f1c962p-13};
// exp(x) - 1 = x + x^2 P(x); error 2^-61.7
static constant real EXPM1[] = {
    0x1.000000p-1, 0x1.5555555555559p-3, 0x1.555555555553fp-5, 0x1.111111110f6e0p-7, 0x1.6c16c16c1f03fp-10,
    0x1.a01a01afd1669p-13, 0x1.a01a017bd4887p-16, 0x1.71ddf8859fcf8p-19, 0x1.27e53615b6d05p-22,
    0x1.af5e67f01439cp-26, 0x1.1ee89f2ed4b97p-29};
// sinh(x) = x + x^3 P(x^2); error 2^-63.3
static constant real SINH[] = {
    0x1.5555555555556p-3, 0x1.11111111110a6p-7, 0x1.a01a01a0289a0p-13, 0x1.71de3a465b035p-19, 0x1.ae64671b2aca4p-26,
    0x1.611a5617c8468p-33, 0x1.b4c75c217e1a1p-41};
// 2 atanh(s) = 2s + s^3 P(s^2); error 2^-59.5
static constant real ATANH[] = {
    0x1.5555555555592p-1, 0x1.999999997fdbbp-2, 0x1.24924941f109cp-2, 0x1.c71c520968a7dp-3, 0x1.74663ee76636bp-3,
    0x1.39a1babb9462ap-3, 0x1.2f0563ea3e5f9p-3};
// 3 atanh(s) = 3s + s^3 + s^5 P(s^2); error 2^-66.3
static constant real ATANH_FINE[] = {
    0x1.3333333333464p-1, 0x1.b6db6db683c9fp-2, 0x1.555555a205dddp-2, 0x1.1745af6cfc70dp-2, 0x1.d8ae612616be9p-3,
    0x1.973ff43955ff4p-3, 0x1.9563343931e53p-3};
// sin(x) = x + x^3 P(x^2), to pi/2; error 2^-61.7
static constant real SIN[] = {
    -0x1.5555555555555p-3, 0x1.11111111110c1p-7, -0x1.a01a01a0148bdp-13, 0x1.71de3a5287c9ap-19,
    -0x1.ae6454cb584e3p-26, 0x1.6123cb2945bdfp-33, -0x1.ae431daa7d6c9p-41, 0x1.8829a4ef46ce8p-49};
// sin(x) = x + x^3 P(x^2), to pi/4; error 2^-57.9
static constant real SIN_OCTANT[] = {
    -0x1.5555555555548p-3, 0x1.111111110f7d0p-7, -0x1.a01a019bfdedep-13, 0x1.71de3567d41c4p-19,
    -0x1.ae5e5a92facfbp-26, 0x1.5d8fd23fa7304p-33};
// cos(x) = 1 + x^2 P(x^2); error 2^-64.5
static constant real COS_OCTANT[] = {
    -0x1.000000p-1, 0x1.5555555555539p-5, -0x1.6c16c16c13ba7p-10, 0x1.a01a019b2d88ep-16, -0x1.27e4f72b75891p-22,
    0x1.1ee96cc7c1f30p-29, -0x1.8f75448742b6ep-37};
// atan(x) = x + x^3 P(x^2); error 2^-55.0
static constant real ATAN[] = {
    -0x1.555555555544cp-2, 0x1.99999999840d0p-3, -0x1.2492491fa16fcp-3, 0x1.c71c709dfdd92p-4, -0x1.745d022f85e7bp-4,
    0x1.3b12b2db23346p-4, -0x1.11089ca94094bp-4, 0x1.e17813dad263cp-5, -0x1.ad32ae3388679p-5, 0x1.7ee3d4cbad23ap-5,
    -0x1.4f44dac6759f4p-5, 0x1.171566212102ap-5, -0x1.a725805bb5624p-6, 0x1.162b1ddc07eb4p-6, -0x1.2cf5c9c7ec7b6p-7,
    0x1.f96955d2eb100p-9, -0x1.3127c33a76507p-10, 0x1.d3b6ae1d2c5f4p-13, -0x1.53e23589687efp-16};
// asin(x) = x + x^3 P(x^2); error 2^-55.9
static constant real ASIN[] = {
    0x1.5555555555390p-3, 0x1.333333336e7bdp-4, 0x1.6db6db427d003p-5, 0x1.f1c72c383adc3p-6, 0x1.6e89f4504e3dep-6,
    0x1.1c6be0c56d992p-6, 0x1.c6fdd1ec4e8dep-7, 0x1.8ec2979d92cbap-7, 0x1.abd29f1637023p-8, 0x1.3ff2852922375p-6,
    -0x1.09cfe919eb898p-6, 0x1.056c58492a9b3p-5};
// erfc(x) = (1 + x P(x) / 16)^-16; error 2^-52.5
static constant real ERF[] = {
    0x1.20dd750429b6cp+0, 0x1.5a52374a6675cp-1, 0x1.3057adb0af02fp-3, 0x1.3881ce995a3dbp-9, 0x1.e738aa35c5994p-9,
    0x1.bcf5e0f369710p-10, -0x1.15a2c7c42abcbp-11, 0x1.03b3b1a0020a1p-14, 0x1.c7702beaa9b67p-15,
    -0x1.e1de73d67619bp-16, 0x1.df722791e9b5fp-19, 0x1.dd0aa3f451277p-19, -0x1.7809a2fbe0ddcp-19,
    0x1.3c5a4fced3872p-20, -0x1.74523a3be6c1dp-22, 0x1.447eeb010106bp-24, -0x1.a4940995fda86p-27,
    0x1.8b685ccea5088p-30, -0x1.fe0c43e53e373p-34, 0x1.93347c584d2bap-38, -0x1.25ce1a16fe1b9p-43};
// erfc(x) = exp(-x^2) P((x - 3) / (x + 3)) / (x + 1/2); error 2^-55.5
static constant real ERFC[] = {
    0x1.40c522d7e4987p-1, -0x1.15c084bb9e8dcp-4, -0x1.85a15c58aa511p-6, 0x1.098366a5b3ca4p-4, -0x1.e88b803a4a6dfp-5,
    0x1.17ca28781ac37p-5, -0x1.8574c40b5e790p-7, 0x1.4b884df4ec082p-10, 0x1.ef1bdcefefc47p-11,
    -0x1.98db46af09b29p-12, -0x1.b9124a61fe7fap-15, 0x1.06596382b55b3p-14, 0x1.4c17d04cd9696p-19,
    -0x1.5125f3c5e9cefp-17, -0x1.8704cb720f459p-22, 0x1.d0a552e26cdc6p-20, 0x1.775f75d57dde8p-23,
    -0x1.43600156f4991p-22, -0x1.196307d6b84c6p-24, 0x1.827007b535e2fp-25, 0x1.1671574e45599p-26,
    -0x1.106e5ab015786p-28, -0x1.0fffdcaa40ae2p-29};
// 1 / gamma(1 + x) = 1 + x P(x); error 2^-58.2
static constant real RGAMMA[] = {
    0x1.2788cfc6fb619p-1, -0x1.4fcf4026afa26p-1, -0x1.5815e8fa272d7p-5, 0x1.5512320b43365p-3, -0x1.59af103c2c5cfp-5,
    -0x1.3b4af282dd3e8p-7, 0x1.d919c522f1d85p-8, -0x1.317113a4ed1cap-10, -0x1.c364f79ad4e9fp-13,
    0x1.0c8ab32f38af9p-13, -0x1.51cfd637ca907p-16, -0x1.5038dbc1152fdp-20, 0x1.306ad2c2e48ffp-20,
    -0x1.aecc30af0e4d3p-23, 0x1.2bcadf784e441p-28};
// gamma(x) = x^(x - 1/2) exp(-x) P(1 / x); error 2^-64.9
static constant real STIRLING[] = {
    0x1.40d931ff62706p+1, 0x1.abcc42a9d8964p-3, 0x1.1d32d71bd74c8p-7, -0x1.b8792fb311ad3p-8, -0x1.2d926c00712b3p-11,
    0x1.019ad93aef4c5p-9, 0x1.6afa40afe9609p-13, -0x1.819ba1b7bb3f6p-10};
// log(2), in parts of 41, 53 bits
static constant real LN_2[] = {
    0x1.62e42fefa4000p-1, -0x1.8432a1b0e2634p-43};
// log10(2), in parts of 41, 53 bits
static constant real LOG10_2[] = {
    0x1.34413509f8000p-2, -0x1.80433b83b532ap-44};
// 2 / (3 log(2)), in parts of 53, 53 bits
static constant real ATANH_TO_LOG2[] = {
    0x1.ec709dc3a03fdp-1, 0x1.d27f05548af0cp-55};
// pi, in parts of 53, 53, 53 bits
static constant real PI_PARTS[] = {
    0x1.921fb54442d18p+1, 0x1.1a62633145c07p-53, -0x1.f1976b7ed8fbcp-109};
#endif

// pi, in parts of 30, 30, 30, 53 bits
static constant double PI_SHORT_PARTS[] = {
    0x1.921fb54800000p+1, -0x1.de973dc800000p-30, -0x1.9d9cceb800000p-61, -0x1.1fc8f8cbb5bf7p-92};
// 2 / pi, with the point after the first word
static constant ulong TWO_OVER_PI[] = {
    0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
    0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41,
    0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab};
