//! Carrying a source's variables and scopes over to a new function.

use llvm_sys::LLVMDbgRecordKind;
use llvm_sys::core::*;
use llvm_sys::debuginfo::*;
use llvm_sys::prelude::{LLVMDbgRecordRef, LLVMMetadataRef};

use crate::{Block, Function, Value};

/// Says that a variable of the source has a value, or lives at an address.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct VariableRecord(LLVMDbgRecordRef);

/// What a debugger knows of a function.
#[derive(Clone, Copy)]
pub struct Subprogram(LLVMMetadataRef);

impl Value {
    /// The records just before an instruction.
    pub fn variable_records(self) -> Vec<VariableRecord> {
        let mut records = crate::list(ffi!(LLVMGetFirstDbgRecord(self.0)), LLVMGetNextDbgRecord, VariableRecord);
        records.retain(|record| !matches!(ffi!(LLVMDbgRecordGetKind(record.0)), LLVMDbgRecordKind::LLVMDbgRecordLabel));
        records
    }
}

impl VariableRecord {
    /// The value or address, unless it is computed from several.
    pub fn operand(self) -> Option<Value> {
        let operand = |index| Value::present(ffi!(LLVMDbgVariableRecordGetValue(self.0, index)));
        let is_single = !crate::owned_text(ffi!(LLVMPrintDbgRecordToString(self.0))).contains("!DIArgList");
        is_single.then(|| operand(0))?
    }

    /// Says the same of `operand`, at the end of a block.
    pub fn repeat(self, operand: Value, block: Block) {
        let insert = match ffi!(LLVMDbgRecordGetKind(self.0)) {
            LLVMDbgRecordKind::LLVMDbgRecordDeclare => LLVMDIBuilderInsertDeclareRecordAtEnd,
            _ => LLVMDIBuilderInsertDbgValueRecordAtEnd,
        };
        let builder = ffi!(LLVMCreateDIBuilder(LLVMGetGlobalParent(block.function().0.0)));
        let (variable, expression) =
            ffi!((LLVMDbgVariableRecordGetVariable(self.0), LLVMDbgVariableRecordGetExpression(self.0)));
        ffi!(insert(builder, operand.0, variable, expression, LLVMDbgRecordGetDebugLoc(self.0), block.0));
        ffi!(LLVMDisposeDIBuilder(builder));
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
