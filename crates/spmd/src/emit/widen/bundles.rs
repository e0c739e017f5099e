//! Finds the accesses to neighbouring fields, of a `float4` or a structure, that may be made as one.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Widener;
use super::memory::is_owned;
use super::scopes::Scopes;
use crate::ir::{BlockId, Id, Op, Space};
use crate::tile::Reason;

/// Accesses to consecutive fields, in the order of their addresses.
#[derive(Clone)]
pub struct Bundle {
    pub members: Vec<Id>,
    /// An address that is computed by the time the bundle is written, and how far past it the first field lies.
    pub pointer: Id,
    pub displacement: i64,
    /// Whether each member stands for the next vector in memory, not for its own field.
    pub is_in_order: bool,
    /// If the members have indices of their own, which might wrap.
    pub leader: Option<Id>,
}

/// Where an access lies, among those of a run of loads or of stores.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Field {
    /// The address that it is a constant distance from, unless its index [wraps](super::wraps).
    root: Id,
    offset: i64,
    bytes: i64,
    /// Its position in the run.
    order: usize,
}

impl Field {
    fn end(&self) -> i64 {
        self.offset + self.bytes
    }
}

impl Widener<'_> {
    /// Loads go together at the first of them and stores at the last, with no other effect between.
    pub(super) fn find_bundles(&self, block: BlockId) -> FxHashMap<Id, Option<Bundle>> {
        let mut bundles = FxHashMap::default();
        let is_store = |id: Id| matches!(self.func[id].op, Op::Store(_));
        let is_plain = |id: Id| self.is_plain(id);
        let touching =
            self.func[block].insts.iter().copied().filter(|&id| is_plain(id) || self.func[id].op.has_effect());
        // What crosses cuts overlaps nothing, and has no fields.
        let is_carried = |id: Id| self.func[id].op.access().is_some_and(|access| access.space == Space::Context);
        let touching: Vec<Id> = touching.filter(|&id| self.tile.lanes > 1 && !is_carried(id)).collect();
        let mut lists = self.by_object(touching);
        lists.iter_mut().for_each(|list| self.put_loads_first(list));
        for run in lists
            .iter()
            .flat_map(|list: &Vec<Id>| list.chunk_by(|&a, &b| is_plain(a) && is_plain(b) && is_store(a) == is_store(b)))
        {
            let fields =
                run.iter().enumerate().filter(|&(_, &id)| is_plain(id)).map(|(order, &id)| self.field(id, order));
            let mut fields: Vec<Field> = fields.collect();
            if is_store(run[0]) {
                // A store may not pass one that it might overlap.
                for same in fields.chunk_by_mut(|a, b| a.root == b.root) {
                    same.sort_unstable();
                    if same.is_sorted_by(|left, right| left.end() <= right.offset) {
                        self.bundle_neighbours(same, run, &mut bundles);
                    }
                }
            } else {
                fields.sort_unstable();
                self.bundle_neighbours(&fields, run, &mut bundles);
            }
        }
        bundles
    }

    /// Where an item updates its fields one after another, lets the loads pass the stores, unless one reads what was stored.
    fn put_loads_first(&self, effects: &mut [Id]) {
        let is_free = |id: Id| self.is_plain(id) && self.tile.reason != Reason::LockStep && self.bytes(id) > 0;
        let is_store = |id: Id| self.func[id].ty.is_void();
        let shares_root = |&a: &Id, &b: &Id| is_free(a) && is_free(b) && self.field(a, 0).root == self.field(b, 0).root;
        for accesses in effects.chunk_by_mut(shares_root).filter(|accesses| accesses.len() > 2) {
            let mut stored = FxHashSet::default();
            let is_independent = |&id: &Id| {
                let field = self.field(id, 0);
                stored.extend((field.offset..field.end()).filter(|_| is_store(id)));
                is_store(id) || !(field.offset..field.end()).any(|byte| stored.contains(&byte))
            };
            if accesses.iter().all(is_independent) {
                accesses.sort_by_key(|&id| is_store(id));
            }
        }
    }

    fn is_plain(&self, id: Id) -> bool {
        matches!(self.func[id].op, Op::Load(access) | Op::Store(access) if !access.polled)
    }

    /// Divides a block's effects into lists that may pass each other. The group's own memory cannot overlap global
    /// memory, nor can accesses whose scopes exclude each other.
    fn by_object(&self, effects: Vec<Id>) -> Vec<Vec<Id>> {
        if !effects.iter().all(|&id| self.is_plain(id) && self.accessed(id).0.space != Space::Unknown) {
            return vec![effects];
        }
        let (owned, global): (Vec<Id>, Vec<Id>) = effects.iter().partition(|&&id| is_owned(self.accessed(id).0));
        let mut objects: Vec<(Scopes, Vec<Id>)> = Vec::new();
        for &id in &global {
            let scopes = Scopes::of(&self.func[id]);
            match objects.iter().position(|(known, _)| *known == scopes) {
                Some(object) => objects[object].1.push(id),
                None if objects.iter().all(|(known, _)| known.excludes(scopes)) => objects.push((scopes, vec![id])),
                None => return vec![owned, global],
            }
        }
        objects.into_iter().map(|(_, accesses)| accesses).chain([owned]).collect()
    }

    fn field(&self, id: Id, order: usize) -> Field {
        let (root, offset) = self.func.without_offset(self.func[id].args[0]);
        let (root, offset) = self
            .neighbours
            .get(&root)
            .map_or((root, offset), |it| (it.first, offset.wrapping_add(it.elements * it.scale)));
        Field { root, offset, bytes: self.bytes(id), order }
    }

    /// Whether a vector of words fits a register.
    pub(super) fn has_word_lanes(&self) -> bool {
        4 * self.tile.lanes <= self.machine.vector_bytes as usize
    }

    fn whole_words_first<'a>(&self, fields: &'a [Field]) -> [&'a [Field]; 2] {
        let per_word = if self.has_word_lanes() { (4 / fields[0].bytes.max(1)).max(1) as usize } else { 1 };
        fields.split_at(fields.len() / per_word * per_word).into()
    }

    fn bundle_neighbours(&self, fields: &[Field], run: &[Id], bundles: &mut FxHashMap<Id, Option<Bundle>>) {
        let touches = |left: &Field, right: &Field| {
            (left.root, left.end(), left.bytes) == (right.root, right.offset, right.bytes)
        };
        for neighbours in fields.chunk_by(touches) {
            let Field { root, bytes, .. } = neighbours[0];
            // Where lanes are a field apart or less, each field is a vector by itself.
            let stride = self.shapes[root].pattern.as_ref().map(|pattern| pattern.span().1 - pattern.span().0);
            let is_dense = stride.is_some_and(|span| span < bytes * self.tile.row_length() as i64);
            let pieces = neighbours.chunks(16).flat_map(|members| self.whole_words_first(members));
            for fields in pieces.filter(|members| members.len() > 1 && !is_dense && bytes <= 8) {
                let members: Vec<Id> = fields.iter().map(|field| run[field.order]).collect();
                let orders = fields.iter().map(|field| field.order);
                let order = if self.func[members[0]].ty.is_void() { orders.max() } else { orders.min() }.unwrap_or(0);
                let own_root = |access: Id| self.func.without_offset(self.func[access].args[0]);
                let (pointer, offset) = own_root(run[order]);
                let displacement = fields[0].offset - self.field(run[order], order).offset + offset;
                let leader = members.iter().any(|&it| own_root(it).0 != pointer).then_some(run[order]);
                bundles.extend(members.iter().map(|&id| (id, None)));
                bundles.insert(run[order], Some(Bundle { members, pointer, displacement, is_in_order: false, leader }));
            }
        }
    }
}
