//! The loop over states, and the packing of successors.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{AbiParam, Function, InstBuilder, MemFlagsData, Signature, Value};
use cranelift_codegen::isa::TargetFrontendConfig;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Variable};
use polytick_ir::{Kind, Term};

use super::expression::Emitter;
use super::faults::{guard_without_fault, suspicion};
use super::trouble;
use crate::layout::{Coding, Layout};
use crate::program::{Program, Purpose, Rule};

/// Up to this width, and this many rules, computing every successor and keeping the enabled ones
/// costs less than the mispredicted branches would.
const BRANCHLESS_WIDTH: usize = 4;
const BRANCHLESS_RULES: usize = 96;

/// A wider state is copied by a call.
const INLINE_COPY_WIDTH: usize = 16;

struct Loop<'a, 'b> {
    code: Emitter<'a, 'b>,
    config: TargetFrontendConfig,
    out: Variable,
    mask: Variable,
    fault: Variable,
    outgrows: Variable,
}

/// Builds a [`Function`](super::Function) for the rules; `None` if a term has no form in words.
pub(super) fn build(
    function: &mut Function,
    scratch: &mut FunctionBuilderContext,
    config: TargetFrontendConfig,
    program: &Program,
    rules: &[Rule],
    layout: &Layout,
) -> Option<()> {
    if config.pointer_type() != I64 {
        return None;
    }
    function.signature = Signature::new(config.default_call_conv);
    function.signature.params = vec![AbiParam::new(I64); 6];
    function.signature.returns = vec![AbiParam::new(I64)];
    let mut b = FunctionBuilder::new(function, scratch);
    let [entry, each_state, exit] = [(); 3].map(|()| b.create_block());
    b.append_block_params_for_function_params(entry);
    b.switch_to_block(entry);
    let &[first, end, successors, masks, choices, trouble_out] = b.block_params(entry) else { return None };
    let no = b.ins().iconst(I8, 0);
    let mut variable = |ty, value| {
        let variable = b.declare_var(ty);
        b.def_var(variable, value);
        variable
    };
    let [state, out, masks, mask] = [first, successors, masks, masks].map(|value| variable(I64, value));
    let [overflow, fault, outgrows] = [no; 3].map(|value| variable(I8, value));
    b.ins().jump(each_state, []);

    b.switch_to_block(each_state);
    let (address, none) = (b.use_var(state), b.ins().iconst(I64, 0));
    b.def_var(mask, none);
    let mut body =
        Loop { code: Emitter::new(b, layout, address, overflow), config, out, mask, fault, outgrows };
    body.code.load_choices(choices, &rules[0].choices);
    let branches = layout.width > BRANCHLESS_WIDTH || program.rules.len() > BRANCHLESS_RULES;
    for (bit, rule) in rules.iter().enumerate() {
        body.rule(rule, bit, branches && matches!(rule.purpose, Purpose::Fire { .. }))?;
    }
    let mut b = body.code.b;
    let (mask, mask_address) = (b.use_var(mask), b.use_var(masks));
    b.ins().store(MemFlagsData::trusted(), mask, mask_address, 0);
    let (next_mask, next_state) =
        (b.ins().iadd_imm_s(mask_address, 8), b.ins().iadd_imm_s(address, 8 * layout.width as i64));
    b.def_var(masks, next_mask);
    b.def_var(state, next_state);
    let more = b.ins().icmp(IntCC::UnsignedLessThan, next_state, end);
    b.ins().brif(more, each_state, [], exit, []);

    b.switch_to_block(exit);
    let mut flags = b.ins().iconst(I64, 0);
    for (raised, flag) in
        [(overflow, trouble::OVERFLOW), (fault, trouble::FAULT), (outgrows, trouble::OUTGROWS)]
    {
        let (raised, with_flag) = (b.use_var(raised), b.ins().bor_imm_s(flags, flag as i64));
        flags = b.ins().select(raised, with_flag, flags);
    }
    b.ins().store(MemFlagsData::trusted(), flags, trouble_out, 0);
    let filled = b.use_var(out);
    b.ins().return_(&[filled]);
    b.seal_all_blocks();
    b.finalize(config);
    Some(())
}

impl Loop<'_, '_> {
    fn rule(&mut self, rule: &Rule, bit: usize, branches: bool) -> Option<()> {
        let suspicion = suspicion(rule.fault).filter(|_| !branches);
        let fault = if suspicion.is_some() { Term::bool(false) } else { rule.fault };
        for (condition, flag) in [(fault, self.fault), (rule.outgrows, self.outgrows)] {
            if !condition.is_false() {
                let holds = self.code.condition(condition)?;
                self.code.raise(flag, holds);
            }
        }
        if let Some(suspicion) = suspicion {
            let is_faulty = self.only_where(suspicion, rule.fault)?;
            self.code.raise(self.fault, is_faulty);
            let holds = self.code.condition(guard_without_fault(rule))?;
            let enabled = self.code.b.ins().band_not(holds, is_faulty);
            return self.take(rule, bit, enabled);
        }
        if !branches {
            let enabled = self.code.condition(rule.guard)?;
            return self.take(rule, bit, enabled);
        }
        // Tests of a location or a mode come first: they are cheap, and rule most rules out.
        let is_mode_test = |part: &Term| matches!(part.kind(), Kind::Compare(_, p) if p.monomials().count() == 1 && p.ty().is_integer());
        let (mode, rest): (Vec<_>, Vec<_>) = rule.guard.conjuncts().partition(is_mode_test);
        let done = self.code.b.create_block();
        let mut scope = None;
        for test in [Term::all(mode), Term::all(rest)].into_iter().filter(|test| !test.is_true()) {
            let (holds, onward) = (self.code.condition(test)?, self.code.b.create_block());
            self.code.b.ins().brif(holds, onward, [], done, []);
            self.code.b.seal_block(onward);
            self.code.b.switch_to_block(onward);
            scope = scope.or(Some(self.code.scope()));
        }
        let enabled = self.code.b.ins().iconst(I8, 1);
        self.take(rule, bit, enabled)?;
        self.code.b.ins().jump(done, []);
        self.code.b.seal_block(done);
        self.code.b.switch_to_block(done);
        scope.into_iter().for_each(|scope| self.code.leave(scope));
        Some(())
    }

    /// Both conditions, with a branch around the second.
    fn only_where(&mut self, rare: Term, costly: Term) -> Option<Value> {
        let (is_rare, both) = (self.code.condition(rare)?, self.code.b.declare_var(I8));
        let [aside, onward] = [(); 2].map(|()| self.code.b.create_block());
        self.code.b.def_var(both, is_rare);
        self.code.b.ins().brif(is_rare, aside, [], onward, []);
        self.code.b.set_cold_block(aside);
        self.code.b.switch_to_block(aside);
        let scope = self.code.scope();
        let holds = self.code.condition(costly)?;
        self.code.b.def_var(both, holds);
        self.code.leave(scope);
        self.code.b.ins().jump(onward, []);
        self.code.b.switch_to_block(onward);
        Some(self.code.b.use_var(both))
    }

    /// Writes the successor, and keeps it if `enabled`.
    fn take(&mut self, rule: &Rule, bit: usize, enabled: Value) -> Option<()> {
        let b = &mut self.code.b;
        let count = b.ins().uextend(I64, enabled);
        let (earlier, own) = (b.use_var(self.mask), b.ins().ishl_imm_s(count, bit as i64));
        let mask = b.ins().bor(earlier, own);
        b.def_var(self.mask, mask);
        if !rule.has_successor() {
            return Some(());
        }
        let layout = self.code.layout;
        let out = self.code.b.use_var(self.out);
        let mut changes = std::collections::BTreeMap::<usize, (u64, Vec<Value>)>::new();
        let mut excess = None;
        for (id, value) in &rule.updates {
            let field = &layout.fields[id.index()];
            let bits = match field.coding {
                Coding::Scaled { scale, low } => {
                    let (bits, fits) = self.code.field_bits(*value, scale, low, field.mask())?;
                    // The guard keeps a value within its declared range.
                    if !fits && !field.is_complete {
                        let above = self.code.b.ins().ushr_imm_s(bits, i64::from(field.bits));
                        excess = Some(excess.map_or(above, |earlier| self.code.b.ins().bor(earlier, above)));
                    }
                    bits
                }
                _ => {
                    let holds = self.code.condition(*value)?;
                    self.code.b.ins().uextend(I64, holds)
                }
            };
            let (cleared, parts) = changes.entry(field.word).or_default();
            *cleared |= field.mask() << field.shift;
            parts.push(self.code.b.ins().ishl_imm_s(bits, i64::from(field.shift)));
        }
        if let Some(excess) = excess {
            let too_large = self.code.b.ins().icmp_imm_s(IntCC::NotEqual, excess, 0);
            let matters = self.code.b.ins().band(too_large, enabled);
            self.code.raise(self.code.overflow, matters);
        }
        if layout.width > INLINE_COPY_WIDTH {
            let bytes = self.code.b.ins().iconst(I64, 8 * layout.width as i64);
            self.code.b.call_memcpy(self.config, out, self.code.state, bytes);
        } else {
            (0..layout.width).for_each(|word| _ = changes.entry(word).or_default());
        }
        for (word, (cleared, parts)) in changes {
            let old = self.code.word(word);
            let b = &mut self.code.b;
            let kept = b.ins().band_imm_s(old, !cleared as i64);
            let new = parts.into_iter().fold(kept, |word, part| b.ins().bor(word, part));
            b.ins().store(MemFlagsData::trusted(), new, out, 8 * word as i32);
        }
        let b = &mut self.code.b;
        let bytes = b.ins().imul_imm_s(count, 8 * layout.width as i64);
        let next = b.ins().iadd(out, bytes);
        b.def_var(self.out, next);
        Some(())
    }
}
