//! The machines that code is generated for.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Target {
    Cpu(CpuTarget),
    Ptx(PtxTarget),
}

impl std::fmt::Display for Target {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Cpu(cpu) => out.write_str(cpu.level.name()),
            Self::Ptx(PtxTarget { sm, isa }) => write!(out, "sm_{sm}, PTX {}.{}", isa / 10, isa % 10),
        }
    }
}

/// An NVIDIA architecture and a version of PTX, each as ten times the major number plus the minor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PtxTarget {
    pub sm: u32,
    pub isa: u32,
}

impl PtxTarget {
    /// Each architecture, the version of PTX that is written for it, and the first driver that reads that version.
    const KNOWN: [(u32, u32, u32); 13] = [
        (70, 70, 11_000),
        (72, 70, 11_000),
        (75, 70, 11_000),
        (80, 70, 11_000),
        (86, 71, 11_010),
        (87, 74, 11_040),
        (89, 78, 11_080),
        (90, 78, 11_080),
        (100, 86, 12_070),
        (103, 88, 12_090),
        (110, 90, 13_000),
        (120, 87, 12_080),
        (121, 88, 12_090),
    ];

    /// The newest that a GPU of architecture `sm` runs under a driver for CUDA `1000 * major + 10 * minor`.
    pub fn best(sm: u32, driver: u32) -> Option<Self> {
        let known = Self::KNOWN.into_iter().rfind(|&(known, _, first_driver)| known <= sm && first_driver <= driver);
        // PTX 8.1 lets a kernel's parameters pass 4 KiB.
        known.map(|(sm, isa, _)| Self { sm, isa: if driver >= 12_010 { isa.max(81) } else { isa } })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CpuTarget {
    pub level: CpuLevel,
    /// Whether the gather instructions beat separate loads, which they do not on AMD's processors.
    pub fast_gather: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum CpuLevel {
    /// Plain x86-64, with SSE2.
    Baseline,
    /// x86-64-v3.
    Avx2,
    /// x86-64-v4.
    Avx512,
    /// That, with what Ice Lake and Zen 4 have in common: byte permutes, dot products and bit counts.
    Avx512Vbmi,
}

impl CpuLevel {
    pub const ALL: [Self; 4] = [Self::Baseline, Self::Avx2, Self::Avx512, Self::Avx512Vbmi];

    /// The name that `LANEWISE_CPU_TARGET` takes.
    pub fn name(self) -> &'static str {
        match self {
            Self::Baseline => "x86-64",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
            Self::Avx512Vbmi => "avx512-vbmi",
        }
    }

    pub fn vector_bytes(self) -> u32 {
        match self {
            Self::Baseline => 16,
            Self::Avx2 => 32,
            Self::Avx512 | Self::Avx512Vbmi => 64,
        }
    }
}

impl CpuTarget {
    /// The best that this processor runs.
    pub fn host() -> Self {
        macro_rules! has {
            ($($feature:tt)*) => { $(is_x86_feature_detected!($feature))&&* };
        }
        let level = if !has!("avx2" "fma" "f16c" "bmi1" "bmi2" "lzcnt" "movbe") {
            CpuLevel::Baseline
        } else if !has!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl") {
            CpuLevel::Avx2
        } else if !has!("avx512vbmi" "avx512vbmi2" "avx512vnni" "avx512bitalg" "avx512vpopcntdq" "gfni") {
            CpuLevel::Avx512
        } else {
            CpuLevel::Avx512Vbmi
        };
        Self { level, fast_gather: std::arch::x86_64::__cpuid(0).ebx == u32::from_le_bytes(*b"Genu") }
    }
}

#[cfg(test)]
mod tests {
    use super::PtxTarget;

    #[test]
    fn a_gpu_gets_the_newest_code_that_its_driver_reads() {
        let best = |sm, driver| PtxTarget::best(sm, driver).map(|target| (target.sm, target.isa));
        assert_eq!(best(90, 13_000), Some((90, 81)));
        assert_eq!(best(89, 11_040), Some((87, 74)));
        assert_eq!(best(150, 15_000), Some((121, 88)));
        assert_eq!((best(61, 13_000), best(70, 10_020)), (None, None));
    }
}
