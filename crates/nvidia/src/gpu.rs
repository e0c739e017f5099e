//! The GPUs that the driver shows, which has already applied `CUDA_VISIBLE_DEVICES`.

use std::sync::OnceLock;

use artifact::target::PtxTarget;
use runtime::GpuFacts;

use crate::driver::{Attribute, Driver, LoadError, Status, until_nul};

/// Why a GPU, or every GPU, is not in the list.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Absence {
    #[error("NVIDIA's driver is not installed ({0})")]
    NoDriver(String),
    #[error("NVIDIA's driver is too old: install version 450 or later (it lacks {0})")]
    OldDriver(String),
    #[error("NVIDIA's driver shows no GPU: {0}")]
    NoGpu(String),
    #[error("{name} has compute capability {major}.{minor}, and Lanewise needs 7.0 or later")]
    OldGpu { name: String, major: u32, minor: u32 },
}

pub struct Gpu {
    pub(crate) driver: &'static Driver,
    pub(crate) id: i32,
    pub(crate) name: String,
    pub(crate) target: PtxTarget,
    pub(crate) memory_bytes: u64,
    pub(crate) local_bytes: u32,
    pub(crate) units: u32,
    pub(crate) facts: GpuFacts,
}

/// Each GPU or the reason to leave it out, or else the one reason why there are none. The first call starts the driver.
pub fn gpus() -> &'static [Result<Gpu, Absence>] {
    static GPUS: OnceLock<Vec<Result<Gpu, Absence>>> = OnceLock::new();
    GPUS.get_or_init(|| probe().unwrap_or_else(|absence| vec![Err(absence)]))
}

fn probe() -> Result<Vec<Result<Gpu, Absence>>, Absence> {
    let driver = Driver::load().map_err(|error| match error {
        LoadError::NoLibrary(reason) => Absence::NoDriver(reason),
        LoadError::NoFunction(name) => Absence::OldDriver(name.to_string_lossy().into()),
    })?;
    let driver: &Driver = Box::leak(Box::new(driver));
    let (mut version, mut count) = (0, 0);
    succeeded(driver, (driver.init)(0))?;
    succeeded(driver, (driver.version)(&mut version))?;
    succeeded(driver, (driver.device_count)(&mut count))?;
    if PtxTarget::best(u32::MAX, version).is_none() {
        return Err(Absence::OldDriver("CUDA 11".into()));
    }
    Ok((0..count).map(|ordinal| Gpu::describe(driver, version, ordinal)).collect())
}

fn succeeded(driver: &Driver, status: Status) -> Result<(), Absence> {
    if status == Status::SUCCESS { Ok(()) } else { Err(Absence::NoGpu(driver.describe(status))) }
}

fn attribute(driver: &Driver, id: i32, attribute: Attribute) -> u32 {
    let mut value = 0;
    // One that the driver does not know stays 0.
    _ = (driver.device_attribute)(&mut value, attribute, id);
    value
}

impl Gpu {
    fn describe(driver: &'static Driver, version: u32, ordinal: i32) -> Result<Self, Absence> {
        let (mut id, mut name, mut uuid, mut memory_bytes) = (0, [0; 256], [0; 16], 0);
        succeeded(driver, (driver.device)(&mut id, ordinal))?;
        // SAFETY: the length is the array's.
        succeeded(driver, unsafe { (driver.device_name)(name.as_mut_ptr(), name.len() as i32, id) })?;
        succeeded(driver, (driver.device_uuid)(&mut uuid, id))?;
        succeeded(driver, (driver.device_memory)(&mut memory_bytes, id))?;
        let name = String::from_utf8_lossy(until_nul(&name)).into_owned();
        let get = |which| attribute(driver, id, which);
        let capability @ [major, minor] = [Attribute::Major, Attribute::Minor].map(get);
        let Some(target) = PtxTarget::best(10 * major + minor, version) else {
            return Err(Absence::OldGpu { name, major, minor });
        };
        let facts = GpuFacts {
            capability,
            items_per_unit: get(Attribute::ItemsPerUnit),
            groups_per_unit: get(Attribute::GroupsPerUnit),
            local_bytes_per_unit: get(Attribute::SharedBytesPerUnit).into(),
            memory_kilohertz: get(Attribute::MemoryKilohertz),
            memory_bus_bits: get(Attribute::MemoryBusBits),
            has_ecc: get(Attribute::HasEcc) != 0,
            pci: [Attribute::PciDomain, Attribute::PciBus, Attribute::PciDevice].map(get),
            uuid,
        };
        let (local_bytes, units) = (get(Attribute::SharedBytesPerGroup), get(Attribute::Units));
        Ok(Self { driver, id, name, target, memory_bytes, local_bytes, units, facts })
    }

    /// What code is made for.
    pub fn target(&self) -> PtxTarget {
        self.target
    }

    pub(crate) fn attribute(&self, which: Attribute) -> u32 {
        attribute(self.driver, self.id, which)
    }
}
