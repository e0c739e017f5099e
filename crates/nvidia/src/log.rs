//! What a launch printed, and whether it failed. It writes both to pinned memory, which is read when it has finished.

use artifact::launch::Service;
use artifact::ptx;
use runtime::memory::Storage;
use runtime::{Error, Result, printf};

use crate::context::Current;
use crate::driver::until_nul;
use crate::memory::Block;
use crate::tuning::PRINTING_BYTES;

pub struct Log {
    block: Block,
    room: usize,
}

impl Log {
    pub fn new(current: &Current, prints: bool) -> Result<Self> {
        let bytes = if prints { PRINTING_BYTES } else { size_of::<ptx::Log>() };
        let (block, room) = (Block::pinned(current, bytes)?, bytes - size_of::<ptx::Log>());
        // SAFETY: the block is ours, aligned, and at least as large as the header.
        let header = unsafe { &mut *(block.address() as *mut ptx::Log) };
        (header.used, header.room, header.failure) = (0, room as u64, 0);
        Ok(Self { block, room })
    }

    pub fn address(&self) -> u64 {
        self.block.address() as u64
    }

    /// Call it once the launch has finished.
    pub fn deliver(&self, kernel: &str) -> Result<()> {
        let start = self.block.address() as *const ptx::Log;
        // SAFETY: the block holds the header and then `room` bytes, and the GPU has finished with it.
        let (header, records) = unsafe { (&*start, std::slice::from_raw_parts(start.add(1).cast(), self.room)) };
        if header.used > 0 {
            printf::write(&printed(&records[..self.room.min(header.used as usize)]));
            printf::flush();
        }
        let [condition, file, function] = header.texts.each_ref().map(|text| move || text_of(text));
        match header.failure {
            0 => Ok(()),
            failure if failure == Service::AssertFailed as u32 => Err(Error::Assertion {
                kernel: kernel.into(),
                condition: condition(),
                file: file(),
                line: header.line,
                function: function(),
            }),
            _ => Err(Error::Trap { kernel: kernel.into() }),
        }
    }
}

fn text_of(bytes: &[u8]) -> Box<str> {
    String::from_utf8_lossy(until_nul(bytes)).into()
}

/// A kernel may have written anything here, so no length is trusted.
fn printed(mut records: &[u8]) -> Vec<u8> {
    let length = |bytes: &[u8]| bytes.first_chunk().map(|&length| usize::from_ne_bytes(length));
    let line = |record: &[u8]| {
        let (arguments, strings) = record.get(16..)?.split_at_checked(length(&record[8..])?)?;
        let read_text = |at: u64, limit: usize| {
            let text = until_nul(record.get(at as usize..).unwrap_or_default());
            text[..limit.min(text.len())].to_vec()
        };
        printf::format(until_nul(strings), arguments, &read_text)
    };
    let next = || records.split_off(..length(records).filter(|&bytes| bytes > 0)?);
    std::iter::from_fn(next).filter_map(line).flatten().collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn records_print_in_order_up_to_one_that_did_not_fit() {
        let words = |words: &[u64]| bytemuck::cast_slice::<_, u8>(words).to_vec();
        let first = [words(&[64, 32, 4, 7, 8, 56]), b"%d %s|\0\0text\0\0\0\0".to_vec()].concat();
        let second = [words(&[24, 0]), b"plain\0\0\0".to_vec()].concat();
        assert_eq!(super::printed(&[&first[..], &second, &words(&[0]), &second].concat()), b"7 text|plain");
        assert_eq!(super::printed(&[words(&[16, u64::MAX]), words(&[u64::MAX])].concat()), b"");
    }
}
