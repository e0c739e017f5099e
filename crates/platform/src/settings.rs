//! The environment variables that shape the platform.

use std::num::NonZero;

use artifact::target::{CpuLevel, CpuTarget};

use crate::LocalRank;

pub const MAX_DEVICES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeviceChoice {
    /// Every NVIDIA GPU, of which there may be none.
    Cuda,
    Cpu,
    /// The CPU with buffer memory of its own, ordering its own work, as a GPU does.
    CpuDiscrete,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    pub devices: Vec<DeviceChoice>,
    /// Whether the user gave that list.
    pub has_chosen_devices: bool,
    /// A cap on the pool, which never has more slots than the process has CPUs.
    pub threads: Option<NonZero<usize>>,
    /// Under MPI, what the pool is capped by if `threads` is not set.
    pub local_rank: Option<LocalRank>,
    pub cpu_target: CpuTarget,
    /// Whether kernels that become hot get better code.
    pub tunes: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{name}={value:?} is ignored: {advice}")]
pub struct SettingError {
    pub name: &'static str,
    pub value: String,
    pub advice: String,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            devices: vec![DeviceChoice::Cuda, DeviceChoice::Cpu],
            has_chosen_devices: false,
            threads: None,
            local_rank: None,
            cpu_target: CpuTarget::host(),
            tunes: true,
        }
    }
}

impl Settings {
    /// Reads each setting through `lookup`. One that is unset, empty or bad keeps its default.
    pub fn read(lookup: impl Fn(&str) -> Option<String>) -> (Self, Vec<SettingError>) {
        type Setter = fn(&mut Settings, &str) -> Result<(), String>;
        let setters: [(_, Setter); 3] = [
            ("LANEWISE_DEVICES", Self::set_devices),
            ("LANEWISE_THREADS", Self::set_threads),
            ("LANEWISE_CPU_TARGET", Self::set_cpu_target),
        ];
        let (mut settings, mut problems) = (Self::default(), Vec::new());
        for (name, set) in setters {
            if let Some(value) = lookup(name).filter(|value| !value.trim().is_empty())
                && let Err(advice) = set(&mut settings, value.trim())
            {
                problems.push(SettingError { name, value, advice });
            }
        }
        settings.tunes = lookup("LANEWISE_TUNE").is_none_or(|value| value != "0");
        settings.local_rank = LocalRank::read(lookup);
        (settings, problems)
    }

    fn set_devices(&mut self, list: &str) -> Result<(), String> {
        let choose = |name: &str| match name.trim() {
            "cuda" => Ok(DeviceChoice::Cuda),
            "cpu" => Ok(DeviceChoice::Cpu),
            "cpu-discrete" => Ok(DeviceChoice::CpuDiscrete),
            other => Err(format!("{other:?} is no device; list `cuda`, `cpu` and `cpu-discrete`, with commas between")),
        };
        let devices = list.split_terminator(',').map(choose).collect::<Result<Vec<_>, _>>()?;
        if devices.len() > MAX_DEVICES {
            return Err(format!("list at most {MAX_DEVICES} devices"));
        }
        self.devices = devices;
        self.has_chosen_devices = true;
        Ok(())
    }

    fn set_threads(&mut self, count: &str) -> Result<(), String> {
        self.threads = Some(count.parse().map_err(|_| "give a whole number from 1 up")?);
        Ok(())
    }

    fn set_cpu_target(&mut self, name: &str) -> Result<(), String> {
        let usable = CpuLevel::ALL.into_iter().filter(|&level| level <= self.cpu_target.level);
        let names = || usable.clone().map(CpuLevel::name).collect::<Vec<_>>().join(", ");
        let level = usable.clone().find(|level| level.name() == name);
        self.cpu_target.level = level.ok_or_else(|| format!("this processor runs {}", names()))?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(name: &str, value: &str) -> (Settings, Vec<SettingError>) {
        Settings::read(|asked| (asked == name).then(|| value.into()))
    }

    #[test]
    fn good_values_are_taken() {
        use DeviceChoice::{Cpu, CpuDiscrete, Cuda};
        assert_eq!(read("LANEWISE_DEVICES", "cpu-discrete, cpu,cuda,cpu,").0.devices, [CpuDiscrete, Cpu, Cuda, Cpu]);
        assert!(read("LANEWISE_DEVICES", "cuda,cpu").0.has_chosen_devices);
        assert_eq!(read("LANEWISE_THREADS", "3").0.threads, NonZero::new(3));
        assert_eq!(read("LANEWISE_CPU_TARGET", "x86-64").0.cpu_target.level, CpuLevel::Baseline);
        assert_eq!(read("LANEWISE_DEVICES", ""), (Settings::default(), Vec::new()));
    }

    #[test]
    fn bad_values_are_named_and_keep_the_default() {
        let too_many = ["cpu"; MAX_DEVICES + 1].join(",");
        for (name, value) in [
            ("LANEWISE_DEVICES", "cpu,fpga"),
            ("LANEWISE_DEVICES", ","),
            ("LANEWISE_DEVICES", &too_many),
            ("LANEWISE_THREADS", "0"),
            ("LANEWISE_THREADS", "many"),
            ("LANEWISE_CPU_TARGET", "neon"),
        ] {
            let (settings, problems) = read(name, value);
            assert_eq!(settings, Settings::default());
            assert!(problems[0].to_string().starts_with(name));
        }
    }
}
