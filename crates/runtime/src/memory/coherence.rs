//! Which memories hold the current contents of each range of a buffer.
//!
//! A command acquires its ranges when its dependencies are met, not when it is enqueued: only then is the order in which
//! commands touch the buffer known. A range counts as current in a memory from the moment that a move to there is
//! planned, and whoever comes next waits for the same move. Moves between two devices pass through the host.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rangemap::RangeMap;

use super::{Access, AllocationKind, Block, Buffer, allocate_host};
use crate::lock::{BUFFER_VALIDITY, Ranked};
use crate::{Command, DeviceRef, Error, Event, Extent, Memory, Place, Result, same_device};

/// Makes the event of a copy that a device is to run after some others. The caller starts it once no lock is held.
pub(crate) type Mover<'a> = dyn FnMut(DeviceRef, Command, &[Event]) -> Event + 'a;

const HOST: usize = 0;

/// A set of memories, by their index in [`Replicas::memories`].
type Holders = u128;

pub(super) struct Replicas {
    bytes: usize,
    /// The host's, then one for each device with memory of its own.
    memories: Vec<Replica>,
    validity: Ranked<Validity, BUFFER_VALIDITY>,
}

struct Replica {
    device: Option<DeviceRef>,
    block: OnceLock<Block>,
}

#[derive(Default)]
struct Validity {
    /// Has no entry where nothing was ever written.
    holders: RangeMap<usize, Holders>,
    moves: Vec<Move>,
}

struct Move {
    to: usize,
    range: Range<usize>,
    event: Event,
}

impl Validity {
    fn moves_into(&self, memory: usize, range: &Range<usize>) -> impl Iterator<Item = Event> {
        let overlaps =
            move |other: &&Move| other.to == memory && other.range.start < range.end && range.start < other.range.end;
        self.moves.iter().filter(overlaps).map(|other| other.event.clone())
    }
}

impl Replicas {
    pub fn new(bytes: usize, host: OnceLock<Block>, devices: &[DeviceRef]) -> Self {
        let mut validity = Validity::default();
        if host.get().is_some() && bytes > 0 {
            validity.holders.insert(0..bytes, 1 << HOST);
        }
        let own = devices.iter().filter(|device| device.info().has_own_memory).take(Holders::BITS as usize - 1);
        let memories = std::iter::once(Replica { device: None, block: host })
            .chain(own.map(|&device| Replica { device: Some(device), block: OnceLock::new() }))
            .collect();
        Self { bytes, memories, validity: Ranked::new(validity) }
    }

    fn memory_of(&self, device: Option<DeviceRef>) -> Result<usize> {
        let Some(device) = device.filter(|device| device.info().has_own_memory) else { return Ok(HOST) };
        let is_its = |replica: &Replica| replica.device.is_some_and(|other| same_device(other, device));
        self.memories.iter().position(is_its).ok_or_else(|| Error::WrongDevice { device: device.info().name.clone() })
    }

    fn address_in(&self, memory: usize) -> Result<usize> {
        let replica = &self.memories[memory];
        if let Some(block) = replica.block.get() {
            return Ok(block.address);
        }
        let storage = match replica.device {
            Some(device) => device.allocate(self.bytes.max(1), AllocationKind::Device)?,
            None => allocate_host(self.bytes)?,
        };
        Ok(replica.block.get_or_init(|| Block::new(storage, self.bytes, true)).address)
    }

    pub fn address_on(&self, device: Option<DeviceRef>) -> Result<usize> {
        self.address_in(self.memory_of(device)?)
    }

    pub fn acquire(
        &self,
        owner: &Arc<Buffer>,
        range: Range<usize>,
        access: Access,
        device: Option<DeviceRef>,
        mover: &mut Mover,
        waits: &mut Vec<Event>,
    ) -> Result<()> {
        if range.is_empty() {
            return Ok(());
        }
        let here = self.memory_of(device)?;
        let mut validity = self.validity.lock();
        let is_sole_holder =
            |(part, &holders): (&Range<usize>, &Holders)| part.end >= range.end && holders == 1 << here;
        let is_own = |validity: &Validity| validity.holders.get_key_value(&range.start).is_some_and(is_sole_holder);
        if validity.moves.is_empty() && is_own(&validity) {
            return Ok(());
        }
        validity.moves.retain(|planned| !planned.event.is_finished());
        if access != Access::Overwrite {
            let stale: Vec<_> = (validity.holders.overlapping(&range))
                .filter(|&(_, holders)| holders & 1 << here == 0)
                .map(|(part, &holders)| (part.start.max(range.start)..part.end.min(range.end), holders))
                .collect();
            for (part, mut holders) in stale {
                // The host's bit is the lowest, so it is the source whenever it can be.
                let source = holders.trailing_zeros() as usize;
                for (from, to) in [(source, HOST), (HOST, here)] {
                    let Some(device) = self.memories[from.max(to)].device else { continue };
                    let place = |memory| -> Result<_> {
                        let address = self.address_in(memory)? + part.start;
                        Ok(Place::linear(Memory::Raw { address, owner: Some(owner.clone()) }))
                    };
                    let copy = Command::Copy { from: place(from)?, to: place(to)?, extent: Extent::linear(part.len()) };
                    let after: Vec<_> =
                        validity.moves_into(from, &part).chain(validity.moves_into(to, &part)).collect();
                    validity.moves.push(Move { to, range: part.clone(), event: mover(device, copy, &after) });
                    holders |= 1 << to;
                }
                validity.holders.insert(part, holders);
            }
        }
        waits.extend(validity.moves_into(here, &range));
        if access != Access::Read && !is_own(&validity) {
            validity.holders.insert(range, 1 << here);
        }
        Ok(())
    }
}
