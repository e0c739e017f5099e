//! Images and samplers, which become calls of OpenCL C's functions on the plain values that those come down to.

use spirv::Op;

use super::body::{Body, Operation};
use super::calls::{SIGNED, UNSIGNED};
use super::instruction::{Instruction, Result};
use super::types::{INT, LONG, Type, Value};

/// OpenCL C's `CLK_SNORM_INT8` and `CLK_R`. SPIR-V counts types and orders from 0.
const FIRST_DATA_TYPE: u32 = 0x10d0;
const FIRST_ORDER: u32 = 0x10b0;

impl Body<'_, '_> {
    /// Calls `read_image` or `write_image`. The functions for integers take the sign from the image's format.
    fn access_image(&mut self, verb: &str, colour: &Type, result: &Type, args: &[Value]) -> Result<Value> {
        let suffix = match colour.scalar() {
            Type::Float(16) => "h",
            Type::Float(_) => "f",
            _ => "i",
        };
        self.built_in(&format!("{verb}_image{suffix}"), result, args, &[SIGNED])
    }

    fn read_image(&mut self, ty: &Type, args: &[Value]) -> Result<Value> {
        let is_depth = args[0].ty.as_image()?.is_depth;
        let colour = if is_depth { ty.scalar().clone() } else { Type::Vector(ty.scalar().clone().into(), 4) };
        let colour = self.access_image("read", &colour, &colour, args)?;
        let elements = self.elements(&colour);
        Ok(self.gather(ty, &elements))
    }

    /// A number or a vector made from the first of `elements`. Components beyond them are zero.
    fn gather(&mut self, ty: &Type, elements: &[Value]) -> Value {
        let Some(components) = ty.components() else { return elements[0].clone() };
        let insert =
            |all, (component, element)| self.emit(ty, format!("insertelement {all}, {element}, i32 {component}"));
        (0..components).zip(elements).fold(ty.zero(), insert)
    }

    /// Coordinates as OpenCL C has them, which has four where SPIR-V may have three.
    fn coordinates(&mut self, instruction: Instruction) -> Result<Value> {
        let given = self.operand(instruction, 1)?;
        if given.ty.components() != Some(3) {
            return Ok(given);
        }
        let elements = self.elements(&given);
        Ok(self.gather(&Type::Vector(given.ty.scalar().clone().into(), 4), &elements))
    }

    /// Returns whether the instruction was one of these.
    pub fn image_statement(&mut self, instruction: Instruction) -> Result<bool> {
        if instruction.op == Op::ImageWrite {
            let args = [self.operand(instruction, 0)?, self.coordinates(instruction)?, self.operand(instruction, 2)?];
            self.access_image("write", &args[2].ty, &Type::Void, &args)?;
        }
        Ok(instruction.op == Op::ImageWrite)
    }

    /// The image and the sampler of a sampled image.
    fn unpair(&mut self, pair: &Value) -> Result<[Value; 2]> {
        let image = self.emit(&Type::Image(pair.ty.as_image()?), format!("extractvalue {pair}, 0"));
        Ok([image, self.emit(&Type::Sampler, format!("extractvalue {pair}, 1"))])
    }

    pub fn image(&mut self, &Operation { ref ty, rest, .. }: &Operation) -> Result<Option<Value>> {
        Ok(Some(match rest.op {
            Op::ConstantSampler => {
                // OpenCL C's flags: the address mode, whether coordinates are normalised, and the filter.
                let flags = (rest.word(0)? & 7) << 1 | rest.word(1)? & 1 | 0x10 << (rest.word(2)? & 1);
                self.call_library("__translate_sampler_initializer", ty, &[INT.value(flags)])
            }
            Op::SampledImage => {
                let (image, sampler) = (self.operand(rest, 0)?, self.operand(rest, 1)?);
                let half = self.emit(ty, format!("insertvalue {}, {image}, 0", ty.zero()));
                self.emit(ty, format!("insertvalue {half}, {sampler}, 1"))
            }
            Op::Image => {
                let pair = self.operand(rest, 0)?;
                self.unpair(&pair)?[0].clone()
            }
            Op::ImageSampleExplicitLod => {
                let pair = self.operand(rest, 0)?;
                let ([image, sampler], at) = (self.unpair(&pair)?, self.coordinates(rest)?);
                self.read_image(ty, &[image, sampler, at])?
            }
            Op::ImageRead => {
                let args = [self.operand(rest, 0)?, self.coordinates(rest)?];
                self.read_image(ty, &args)?
            }
            Op::ImageQueryFormat => self.query_format("get_image_channel_data_type", FIRST_DATA_TYPE, ty, rest)?,
            Op::ImageQueryOrder => self.query_format("get_image_channel_order", FIRST_ORDER, ty, rest)?,
            Op::ImageQuerySize | Op::ImageQuerySizeLod => self.query_size(ty, rest)?,
            _ => return Ok(None),
        }))
    }

    fn query_format(&mut self, name: &str, first: u32, ty: &Type, instruction: Instruction) -> Result<Value> {
        let image = self.operand(instruction, 0)?;
        let number = self.built_in(name, &INT, &[image], &[SIGNED])?;
        let number = self.emit(&INT, format!("sub {number}, {first}"));
        self.convert(&number, ty, UNSIGNED)
    }

    fn query_size(&mut self, ty: &Type, instruction: Instruction) -> Result<Value> {
        let args = [self.operand(instruction, 0)?];
        let image = args[0].ty.as_image()?;
        let sides = [("width", INT), ("height", INT), ("depth", INT)].into_iter().take(image.dimensions);
        let mut sizes = Vec::new();
        for (name, result) in sides.chain(image.is_array.then_some(("array_size", LONG))) {
            let size = self.built_in(&format!("get_image_{name}"), &result, &args, &[SIGNED])?;
            sizes.push(self.convert(&size, ty.scalar(), UNSIGNED)?);
        }
        Ok(self.gather(ty, &sizes))
    }
}
