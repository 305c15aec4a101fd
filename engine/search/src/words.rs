//! Zeroed atomic words straight from the operating system, and hints to the processor about them.

#![allow(unsafe_code)]

use std::ops::Deref;
use std::sync::atomic::AtomicU64;

use memmap2::{MmapMut, MmapOptions, MmapRaw};

use crate::{Budget, Exhausted};

/// Smaller mappings are neither worth huge pages nor worth asking the budget about.
const LARGE: usize = 2 << 20;

pub(crate) struct Words {
    mapping: MmapRaw,
    count: usize,
}

impl Words {
    pub(crate) fn zeroed(count: usize, budget: &Budget) -> Result<Words, Exhausted> {
        let bytes = count.checked_mul(size_of::<u64>()).ok_or(Exhausted::Memory)?;
        if bytes >= LARGE {
            budget.afford(bytes as u64)?;
        }
        let mapping: MmapMut =
            MmapOptions::new().len(bytes.max(1)).map_anon().map_err(|_| Exhausted::Memory)?;
        // Random probes would otherwise miss the TLB each time. A refusal only costs speed.
        #[cfg(target_os = "linux")]
        if bytes >= LARGE {
            mapping.advise(memmap2::Advice::HugePage).ok();
        }
        Ok(Words { mapping: mapping.into(), count })
    }
}

impl Deref for Words {
    type Target = [AtomicU64];

    #[inline]
    fn deref(&self) -> &[AtomicU64] {
        // SAFETY: the mapping is page-aligned, holds `count` words, starts zeroed, lives as long as
        // `self`, and is reached only through these atomics.
        unsafe { std::slice::from_raw_parts(self.mapping.as_mut_ptr().cast(), self.count) }
    }
}

/// Starts loading the cache line of `words[at]`.
#[inline(always)]
pub(crate) fn prefetch(words: &[AtomicU64], at: usize) {
    let address = words.as_ptr().wrapping_add(at);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults and changes no memory, and every x86-64 processor has it.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch never faults and changes no memory or register.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    let _ = address;
}
