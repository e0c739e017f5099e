//! Carrying a source's variables and scopes over to a new function.

use llvm_sys::LLVMDbgRecordKind;
use llvm_sys::core::*;
use llvm_sys::debuginfo::*;
use llvm_sys::prelude::{LLVMDbgRecordRef, LLVMMetadataRef};

use crate::{Block, Function, Module, Value};

const DW_OP_DEREF: u64 = 6;

/// Says at which address a variable of the source lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VariableRecord(LLVMDbgRecordRef);

/// What a debugger knows of a function.
#[derive(Clone, Copy)]
pub struct Subprogram(LLVMMetadataRef);

impl Value {
    /// The records just before an instruction.
    pub fn variable_records(self) -> Vec<VariableRecord> {
        let mut records = crate::list(ffi!(LLVMGetFirstDbgRecord(self.0)), LLVMGetNextDbgRecord, VariableRecord);
        records
            .retain(|record| matches!(ffi!(LLVMDbgRecordGetKind(record.0)), LLVMDbgRecordKind::LLVMDbgRecordDeclare));
        records
    }
}

impl VariableRecord {
    pub fn address(self) -> Option<Value> {
        Value::present(ffi!(LLVMDbgVariableRecordGetValue(self.0, 0)))
    }

    /// Says, at the end of a block, that the variable lives wherever the pointer in `holder` points.
    pub fn repeat_through(self, holder: Value, block: Block) {
        let builder = ffi!(LLVMCreateDIBuilder(LLVMGetGlobalParent(block.function().0.0)));
        let expression = ffi!(LLVMDIBuilderCreateExpression(builder, [DW_OP_DEREF].as_mut_ptr(), 1));
        let (variable, location) = ffi!((LLVMDbgVariableRecordGetVariable(self.0), LLVMDbgRecordGetDebugLoc(self.0)));
        ffi!(LLVMDIBuilderInsertDeclareRecordAtEnd(builder, holder.0, variable, expression, location, block.0));
        ffi!(LLVMDisposeDIBuilder(builder));
    }
}

impl Module {
    /// Whether it was built with `-g`, and its variables are still in memory.
    pub fn describes_variables(&self) -> bool {
        self.functions().into_iter().flat_map(Function::instructions).any(|it| !it.variable_records().is_empty())
    }
}

impl Function {
    pub fn subprogram(self) -> Option<Subprogram> {
        Some(ffi!(LLVMGetSubprogram(self.0.0))).filter(|raw| !raw.is_null()).map(Subprogram)
    }

    pub fn set_subprogram(self, subprogram: Subprogram) {
        ffi!(LLVMSetSubprogram(self.0.0, subprogram.0));
    }
}
