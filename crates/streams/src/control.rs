//! Synchronising, destroying and resetting, which each touch several kinds of object.

use runtime::threads::lock;

use crate::array::{ARRAYS, MIPMAPS};
use crate::device::{Device, Settings};
use crate::error::Result;
use crate::event::EVENTS;
use crate::memory::Block;
use crate::stream::{STREAMS, Stream};
use crate::{capture, registration, texture};

impl Device {
    pub fn synchronize(&self) -> Result {
        self.drain()?;
        self.release_spare();
        self.report_any_fault()
    }

    pub fn reset(&self) -> Result {
        self.drain()?;
        // A reset is how a program recovers from a fault, so a fault is not its error.
        _ = self.report_any_fault();
        STREAMS.remove_where(|stream| stream.device == self);
        EVENTS.remove_where(|event| event.device == self);
        ARRAYS.remove_where(|array| array.device == self);
        MIPMAPS.remove_where(|mipmap| mipmap.device == self);
        texture::destroy_all_on(self);
        Block::free_all_on(self);
        registration::unload_all(self);
        *lock(&self.settings) = Settings::default();
        Ok(())
    }
}

impl Stream {
    pub fn synchronize(&self) -> Result {
        let result = self.wait_for(&self.unfinished()?);
        self.device.release_spare();
        result
    }

    /// Its work still runs.
    pub fn destroy(handle: usize) -> Result {
        let stream = STREAMS.remove(handle)?;
        if stream.is_capturing() {
            capture::abandon(&stream);
        }
        Ok(())
    }
}
