//! A layout as bytes, and back.

use std::io::{self, Read, Write};
use std::sync::Arc;

use polytick_ir::Num;
use polytick_search::archive::write_each;

use super::{Layout, Need, Numbers};
use crate::checkpoint::{Stored, digest};

impl Stored for Need {
    fn put(&self, out: &mut dyn Write) -> io::Result<()> {
        match *self {
            Need::Bool => 0u64.put(out),
            Need::Declared { scale, low, high } => (1u64, (scale, (low, high))).put(out),
            Need::Seen { scale, range } => (2u64, (scale, range)).put(out),
            Need::Interned => 3u64.put(out),
        }
    }

    fn get(input: &mut dyn Read) -> io::Result<Need> {
        Ok(match u64::get(input)? {
            0 => Need::Bool,
            1 => Need::Declared { scale: i64::get(input)?, low: i64::get(input)?, high: i64::get(input)? },
            2 => Need::Seen { scale: i64::get(input)?, range: Stored::get(input)? },
            _ => Need::Interned,
        })
    }
}

impl Layout {
    fn digest(&self) -> u64 {
        digest(format!("{:?}", self.fields))
    }

    pub(crate) fn save(&self, out: &mut dyn Write) -> io::Result<()> {
        self.needs.put(out)?;
        write_each(out, self.numbers.values.iter(), |out, (_, number)| number.put(out))?;
        self.digest().put(out)
    }

    /// The saved layout of the same program.
    pub(crate) fn load(&self, input: &mut dyn Read) -> io::Result<Layout> {
        let (needs, numbers) = (Vec::get(input)?, Numbers::default());
        for number in Vec::<Num>::get(input)? {
            numbers.positions.insert(number.clone(), numbers.values.push(number));
        }
        let layout = Layout::pack(needs, self.order.clone(), Arc::new(numbers));
        match u64::get(input)? == layout.digest() {
            true => Ok(layout),
            false => Err(io::Error::other("another build of polytick wrote it")),
        }
    }
}
