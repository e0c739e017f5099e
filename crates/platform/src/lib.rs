//! The process's one list of devices, and its settings. Every front shares them, and so shares one pool of threads.

mod options;
mod ranks;
mod settings;
mod tools;
mod visibility;

use std::sync::OnceLock;

use cpu::{CpuDevice, CpuOptions, Pool};
use nvidia::{Absence, NvidiaDevice};
pub use ranks::LocalRank;
use runtime::DeviceRef;
pub use settings::{DeviceChoice, MAX_DEVICES, SettingError, Settings};
pub use tools::{CHECK_SETTING, TRACE_SETTING};
pub use visibility::visible_devices;

pub struct Platform {
    devices: Vec<DeviceRef>,
    problems: Vec<SettingError>,
    wants_gpus: bool,
    has_chosen_devices: bool,
}

impl Platform {
    /// The platform that the environment describes. Making it starts no process, and no thread but those of
    /// NVIDIA's driver.
    ///
    /// A bad setting is reported on standard error, since no API has a way to explain it, and its default is used.
    pub fn get() -> &'static Self {
        static PLATFORM: OnceLock<Platform> = OnceLock::new();
        PLATFORM.get_or_init(|| {
            tools::attach();
            let (settings, problems) = Settings::read(|name| Some(std::env::var_os(name)?.to_string_lossy().into()));
            for problem in &problems {
                use std::io::Write;
                _ = writeln!(std::io::stderr(), "lanewise: {problem}");
            }
            let wants_gpus = settings.devices.contains(&DeviceChoice::Cuda);
            Self {
                devices: make_devices(&settings),
                problems,
                wants_gpus,
                has_chosen_devices: settings.has_chosen_devices,
            }
        })
    }

    pub fn devices(&self) -> &[DeviceRef] {
        &self.devices
    }

    /// Why GPUs that were asked for are not among the devices.
    pub fn absent_gpus(&self) -> impl Iterator<Item = &'static Absence> {
        self.wants_gpus.then(nvidia::gpus).into_iter().flatten().filter_map(|gpu| gpu.as_ref().err())
    }

    /// The settings that were ignored.
    pub fn problems(&self) -> &[SettingError] {
        &self.problems
    }
}

/// The process's devices.
pub fn devices() -> &'static [DeviceRef] {
    Platform::get().devices()
}

/// Devices apart from the process's own, with a pool of their own. They are never freed.
pub fn make_devices(settings: &Settings) -> Vec<DeviceRef> {
    let pool = Pool::new(settings.threads.or_else(|| Some(settings.local_rank?.share_of(cpu::node_cpus()))));
    let mut devices: Vec<DeviceRef> = Vec::new();
    for &choice in &settings.devices {
        if choice == DeviceChoice::Cuda {
            for gpu in nvidia::gpus().iter().flatten() {
                devices.push(Box::leak(Box::new(NvidiaDevice::new(gpu, devices.len(), settings.tunes))));
            }
        } else {
            let discrete = choice == DeviceChoice::CpuDiscrete;
            let options =
                CpuOptions { index: devices.len(), discrete, target: settings.cpu_target, tunes: settings.tunes };
            devices.push(Box::leak(Box::new(CpuDevice::new(pool, options))));
        }
    }
    devices.truncate(MAX_DEVICES);
    devices
}
