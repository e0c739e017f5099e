//! A stored program, which can be made ready for a device before it is loaded there.

use std::sync::{Arc, Mutex};

use artifact::container::Contents;

use crate::build::Executable;
use crate::build::background::{self, Purpose};
use crate::threads::lock;
use crate::variants::Variants;
use crate::{DeviceRef, Event, Program, Result, same_device};

pub struct Binary {
    contents: Contents,
    /// For each device. They outlive a load, since they hold none of the program's variables.
    variants: Mutex<Vec<Arc<Variants>>>,
}

static PREPARATIONS: Mutex<Vec<Event>> = Mutex::new(Vec::new());

/// An event for each program that is being prepared in the background.
pub(crate) fn preparations() -> Vec<Event> {
    let mut events = lock(&PREPARATIONS);
    events.retain(|event| !event.is_finished());
    events.clone()
}

impl Binary {
    pub fn new(contents: Contents) -> Arc<Self> {
        Arc::new(Self { contents, variants: Mutex::default() })
    }

    /// With no ready code for the device, the result is what `otherwise` makes.
    fn variants_or<E>(
        &self,
        device: DeviceRef,
        otherwise: impl FnOnce() -> Result<Arc<Executable>, E>,
    ) -> Result<Arc<Variants>, E> {
        let mut all = lock(&self.variants);
        if let Some(known) = all.iter().find(|variants| same_device(variants.device(), device)) {
            return Ok(known.clone());
        }
        let executable =
            Executable::from_ready_code(&self.contents, device.info().target).map_or_else(otherwise, Ok)?;
        let variants = all.push_mut(Variants::new(device, executable)).clone();
        drop(all);
        variants.anticipate_all();
        Ok(variants)
    }

    fn variants(&self, device: DeviceRef) -> Result<Arc<Variants>> {
        self.variants_or(device, || Executable::prepare(&self.contents.module, device.info().target))
    }

    /// Starts, in the background, what loading the program and its first launches will need. A fault is left for them
    /// to report.
    pub fn anticipate(self: &Arc<Self>, device: DeviceRef) {
        if self.variants_or(device, || Err(())).is_ok() {
            return;
        }
        let (binary, done) = (Arc::downgrade(self), Event::build());
        lock(&PREPARATIONS).push(done.clone());
        background::start(Purpose::Speculation, move || {
            if let Some(Ok(variants)) = binary.upgrade().map(|binary| binary.variants(device)) {
                _ = variants.executable().shared_unit();
            }
            done.signal(Ok(()));
        });
    }

    /// Loads the program, with variables of its own. Every fault of the program shows here.
    pub fn load(&self, device: DeviceRef) -> Result<Arc<Program>> {
        Program::with_variants(self.variants(device)?)
    }
}
