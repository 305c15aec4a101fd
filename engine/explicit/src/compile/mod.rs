//! Rules as machine code.
//!
//! One function applies a group of rules to a run of packed states. Whatever a machine word or a
//! field cannot hold only raises a flag, and the caller then does those states again exactly.

#![allow(unsafe_code)]

mod expression;
mod faults;
mod function;

use std::ops::Range;

use cranelift_frontend::FunctionBuilderContext;
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};
use polytick_search::Budget;

use crate::layout::{Coding, Layout};
use crate::program::{Program, Rule};

/// Flags for what went wrong in a call.
pub(crate) mod trouble {
    /// A value did not fit a word or its field, so the call's results mean nothing.
    pub(crate) const OVERFLOW: u64 = 1;
    /// Some rule's `fault` held.
    pub(crate) const FAULT: u64 = 2;
    /// Some rule's `outgrows` held.
    pub(crate) const OUTGROWS: u64 = 4;
}

/// One bit for each in a state's mask.
const MAX_GROUP: usize = 64;

/// From this many rules, a quick compilation is worth more than the best code.
const LARGE_PROGRAM: usize = 4000;

/// Its parameters: the first state, the end of the states, where to append successors, one mask
/// for each state, the values of the choices, and where to put the trouble. It gives the end of the
/// successors.
type Function =
    unsafe extern "C" fn(*const u64, *const u64, *mut u64, *mut u64, *const u64, *mut u64) -> *mut u64;

/// Consecutive rules of one purpose. A rule with choices is alone in its group.
pub(crate) struct Group {
    pub(crate) rules: Range<usize>,
    function: Function,
    choices: usize,
}

/// The machine code of a program under one layout.
pub(crate) struct Machine {
    pub(crate) groups: Vec<Group>,
    width: usize,
    /// Owns the code. Nothing uses it until it is dropped.
    module: Option<JITModule>,
}

// SAFETY: shared references reach only the finished code, which writes nothing but its arguments.
unsafe impl Sync for Machine {}

impl Drop for Machine {
    fn drop(&mut self) {
        if let Some(module) = self.module.take() {
            // SAFETY: the functions are only called through `self`, which nothing borrows any more.
            unsafe { module.free_memory() }
        }
    }
}

impl Machine {
    /// `None` if a value or a term has no form in machine words, if there is no code generator for
    /// this processor, or if the budget runs out.
    pub(crate) fn new(program: &Program, layout: &Layout, budget: &Budget) -> Option<Machine> {
        if program.events.is_some() || layout.fields.iter().any(|field| field.coding == Coding::Interned) {
            return None;
        }
        let is_large = program.rules.len() >= LARGE_PROGRAM;
        let flags = [
            ("opt_level", if is_large { "none" } else { "speed" }),
            ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
        ];
        let module = JITModule::new(JITBuilder::with_flags(&flags, default_libcall_names()).ok()?);
        let mut machine = Machine { groups: Vec::new(), width: layout.width, module: Some(module) };
        let module = machine.module.as_mut()?;
        let (mut context, mut scratch) = (module.make_context(), FunctionBuilderContext::new());
        let mut defined = Vec::new();
        let goes_with = |a: &Rule, b: &Rule| {
            a.choices.is_empty()
                && b.choices.is_empty()
                && std::mem::discriminant(&a.purpose) == std::mem::discriminant(&b.purpose)
        };
        let mut first = 0;
        for rules in program.rules.chunk_by(goes_with).flat_map(|alike| alike.chunks(MAX_GROUP)) {
            budget.check().ok()?;
            function::build(&mut context.func, &mut scratch, module.target_config(), program, rules, layout)?;
            let id = module.declare_anonymous_function(&context.func.signature).ok()?;
            module.define_function(id, &mut context).ok()?;
            module.clear_context(&mut context);
            defined.push((id, first..first + rules.len(), rules[0].choices.len()));
            first += rules.len();
        }
        module.finalize_definitions().ok()?;
        for (id, rules, choices) in defined {
            // SAFETY: `function::build` gave the function this signature, in the platform's C convention.
            let function =
                unsafe { std::mem::transmute::<*const u8, Function>(module.get_finalized_function(id)) };
            machine.groups.push(Group { rules, function, choices });
        }
        Some(machine)
    }

    /// Applies a group to the states: appends their successors, sets bit `k` of each state's mask
    /// where the guard of the group's rule `k` holds, and gives the [`trouble`].
    pub(crate) fn run(
        &self,
        group: usize,
        states: &[u64],
        choices: &[u64],
        successors: &mut Vec<u64>,
        masks: &mut [u64],
    ) -> u64 {
        let group = &self.groups[group];
        assert!(states.len() == masks.len() * self.width && choices.len() == group.choices);
        if states.is_empty() {
            return 0;
        }
        successors.reserve(states.len() * group.rules.len());
        let (Range { start, end }, mut trouble) = (states.as_ptr_range(), 0);
        // SAFETY: the function reads the states, which are whole and at least one, and one word for
        // each choice; it writes one mask for each state, and at most one successor for each state
        // and rule, for which room was reserved. All words before the end that it gives are written.
        unsafe {
            let spare = successors.as_mut_ptr().add(successors.len());
            let filled =
                (group.function)(start, end, spare, masks.as_mut_ptr(), choices.as_ptr(), &raw mut trouble);
            successors.set_len(filled.offset_from_unsigned(successors.as_ptr()));
        }
        trouble
    }
}
