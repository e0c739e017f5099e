//! What has no vector form and runs lane by lane, lowest first, as calls do.

use llvm::{Builder, IntPredicate, Type, Value};
use smallvec::smallvec;

use super::{Mask, Values, Widener};
use crate::import::leaves;
use crate::ir::{Id, Op};
use crate::primitive::FOR_WARP;
use crate::report::Cost;

impl Widener<'_> {
    /// Writes the parts of a value to the `index`th buffer, an element for each item.
    pub(super) fn spill(&self, index: usize, parts: &[Value]) -> Value {
        let buffer = self.frame.buffer(self.b, index);
        let ty = parts[0].ty().with_scalar(in_memory(parts[0].ty().scalar()));
        for (part, &vector) in parts.iter().enumerate() {
            let vector = if vector.ty() == ty { vector } else { self.b.resize(vector, ty, true) };
            self.b.store_aligned(vector, self.b.index(ty, buffer, Type::int(32).const_int(part as i64)), 1);
        }
        buffer
    }

    /// A scalar if it is uniform, or else its vectors.
    pub(super) fn input(&self, id: Id) -> Values {
        match self.shapes[id].is_uniform() {
            true => smallvec![self.scalar(id)],
            false => (0..self.tile.parts()).map(|part| self.vector(id, part)).collect(),
        }
    }

    /// Runs `body` on the inputs of each active lane, of which there must be one, and returns each output's vectors.
    pub(super) fn by_lanes(
        &self,
        mask: &Mask,
        inputs: &[Values],
        outputs: &[Type],
        body: impl FnOnce(&[Value]) -> Values,
    ) -> Vec<Values> {
        let b = self.b;
        if self.tile.items() == 1 {
            return body(&inputs.iter().map(|input| input[0]).collect::<Values>())
                .into_iter()
                .map(|result| smallvec![result])
                .collect();
        }
        if let Some(known) = mask.known()
            && let [item] = (0..known.len()).filter(|&item| known[item]).collect::<Vec<_>>()[..]
        {
            return self.by_one_lane(item, inputs, outputs, body);
        }
        let spilt = |(index, input): (usize, &Values)| input[0].ty().lanes().map(|_| self.spill(index, input));
        let buffers: Vec<Option<Value>> = inputs.iter().enumerate().map(spilt).collect();
        let results: Vec<Value> = (0..outputs.len()).map(|index| self.frame.buffer(b, inputs.len() + index)).collect();
        let (active, before) = (self.tile_bits(mask), b.block());
        let (top, done) = (b.new_block(), b.new_block());
        b.jump(top);
        b.move_to(top);
        let left = b.phi(active.ty(), &[(active, before)]);
        let lane = b.resize(self.lowest(left), Type::int(64), false);
        let read = |(input, buffer): (&Values, &Option<Value>)| {
            buffer.map_or(input[0], |buffer| self.element(buffer, input[0].ty().scalar(), lane))
        };
        let values = body(&inputs.iter().zip(&buffers).map(read).collect::<Values>());
        for ((value, &buffer), &ty) in values.into_iter().zip(&results).zip(outputs) {
            let ty = in_memory(self.vector_type(ty).scalar());
            b.store(if value.ty() == ty { value } else { b.resize(value, ty, true) }, b.index(ty, buffer, lane));
        }
        let rest = b.and(left, b.sub(left, left.ty().const_int(1)));
        left.add_incoming(rest, b.block());
        b.branch(b.icmp(IntPredicate::LLVMIntNE, rest, rest.ty().zero()), top, done);
        b.move_to(done);
        let vectors = |(&buffer, &ty): (&Value, &Type)| {
            (0..self.tile.parts())
                .map(|part| self.element(buffer, self.vector_type(ty), Type::int(32).const_int(part as i64)))
                .collect()
        };
        results.iter().zip(outputs).map(vectors).collect()
    }

    /// The same for the one item that is active, as under `if (lane == 0)`. What only the others would use is then dead.
    fn by_one_lane(
        &self,
        item: usize,
        inputs: &[Values],
        outputs: &[Type],
        body: impl FnOnce(&[Value]) -> Values,
    ) -> Vec<Values> {
        let (b, lanes) = (self.b, self.tile.lanes);
        let read = |input: &Values| match input[0].ty().lanes() {
            Some(_) => b.extract_lane(input[item / lanes], (item % lanes) as u32),
            None => input[0],
        };
        let vectors = |(value, &ty): (Value, &Type)| {
            let ty = self.vector_type(ty).scalar();
            smallvec![b.splat(if value.ty() == ty { value } else { b.resize(value, ty, true) }, lanes as u32); self.tile.parts()]
        };
        body(&inputs.iter().map(read).collect::<Values>()).into_iter().zip(outputs).map(vectors).collect()
    }

    pub(super) fn lowest(&self, bits: Value) -> Value {
        self.b.intrinsic("llvm.cttz", &[bits.ty()], &[bits, Type::int(1).const_int(1)])
    }

    /// A scalar or a vector from a buffer that `spill` wrote.
    pub(super) fn element(&self, buffer: Value, ty: Type, index: Value) -> Value {
        let stored = ty.with_scalar(in_memory(ty.scalar()));
        let value = self.b.load_aligned(stored, self.b.index(stored, buffer, index), 1);
        if stored == ty { value } else { self.b.resize(value, ty, true) }
    }

    /// The value in some active lane.
    pub(super) fn any_active(&self, id: Id, mask: &Mask) -> Value {
        let input = self.input(id);
        if self.shapes[id].is_uniform() {
            return input[0];
        }
        let value = self.element(self.spill(0, &input), input[0].ty().scalar(), self.lowest(self.tile_bits(mask)));
        self.as_type(value, self.func[id].ty)
    }

    /// Turns a lane of a mask back into a boolean.
    pub(super) fn as_type(&self, value: Value, ty: Type) -> Value {
        if ty.int_bits() == Some(1) { self.b.resize(value, ty, true) } else { self.b.reinterpret(value, ty) }
    }

    pub(super) fn set_result(&mut self, id: Id, values: Values) {
        if self.tile.items() == 1 { self.reps[id].bases = values } else { self.reps[id].vectors = values }
    }

    pub(super) fn call(&mut self, id: Id, original: Value, mask: &Mask) {
        let (b, name) = (self.b, original.callee().map(|callee| callee.name()));
        let outputs = leaves(original.ty());
        let results = if name.as_ref().is_some_and(|name| name.starts_with(FOR_WARP)) {
            self.call_for_warp(id, outputs.len())
        } else {
            self.note(id, Cost::Call(name));
            let inputs: Vec<Values> = self.func[id].args.iter().map(|&arg| self.input(arg)).collect();
            self.by_lanes(mask, &inputs, &outputs, |scalars| {
                let mut rest = scalars[1..].iter().copied();
                let args = original.args().into_iter().map(|arg| self.assemble(arg.ty(), &mut rest));
                let callee = original.callee().map_or(scalars[0], |function| *function);
                let call = b.call_pointer(original.called_type(), callee, &args.collect::<Vec<_>>());
                call.copy_call_attributes(original);
                scatter_members(b, call).into_iter().zip(&outputs).map(|(value, &ty)| self.as_type(value, ty)).collect()
            })
        };
        let block = &self.func[self.func.block_of(id)].insts;
        let following = block.iter().skip_while(|&&other| other != id).skip(1);
        for &returned in following {
            let Op::Returned(index) = self.func[returned].op else { break };
            self.set_result(returned, results[index].clone());
        }
    }

    fn assemble(&self, ty: Type, scalars: &mut dyn Iterator<Item = Value>) -> Value {
        let Some(count) = ty.member_count() else {
            return self.as_type(scalars.next().expect("one for each leaf"), ty);
        };
        (0..count as u32).fold(ty.poison(), |whole, index| {
            let member = self.assemble(ty.member(index), scalars);
            if ty.lanes().is_some() {
                self.b.insert_lane(whole, member, index)
            } else {
                self.b.insert_value(whole, member, index)
            }
        })
    }
}

/// Integers take a whole number of bytes, and a power of two, in a buffer.
fn in_memory(ty: Type) -> Type {
    ty.int_bits().map_or(ty, |bits| Type::int(bits.next_power_of_two().max(8)))
}

fn scatter_members(b: &Builder, whole: Value) -> Values {
    let ty = whole.ty();
    let member =
        |index: u32| if ty.lanes().is_some() { b.extract_lane(whole, index) } else { b.extract_value(whole, index) };
    match ty.member_count() {
        Some(count) => (0..count as u32).flat_map(|index| scatter_members(b, member(index))).collect(),
        None if ty.is_void() => Values::new(),
        None => smallvec![whole],
    }
}
