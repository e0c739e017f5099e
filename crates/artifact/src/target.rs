//! The machines that code is generated for.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Target {
    Cpu(CpuTarget),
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
}

impl CpuLevel {
    pub const ALL: [Self; 3] = [Self::Baseline, Self::Avx2, Self::Avx512];

    /// The name that `LANEWISE_CPU_TARGET` takes.
    pub fn name(self) -> &'static str {
        match self {
            Self::Baseline => "x86-64",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
        }
    }

    pub fn vector_bytes(self) -> u32 {
        match self {
            Self::Baseline => 16,
            Self::Avx2 => 32,
            Self::Avx512 => 64,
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
        } else if has!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl") {
            CpuLevel::Avx512
        } else {
            CpuLevel::Avx2
        };
        Self { level, fast_gather: std::arch::x86_64::__cpuid(0).ebx == u32::from_le_bytes(*b"Genu") }
    }
}
