//! Values, traces and the like as bytes, and back.

use std::io::{self, Read, Write};

use polytick_ir::{
    Action, Firing, Move, Num, Phase, Place, Remark, Span, State, Step, Tick, Trace, Value, VarId,
};
use polytick_search::archive::{
    read_each, read_number, read_text, read_word, write_each, write_number, write_text, write_word,
};

use crate::Goal;

pub(crate) trait Stored: Sized {
    fn put(&self, out: &mut dyn Write) -> io::Result<()>;
    fn get(input: &mut dyn Read) -> io::Result<Self>;
}

/// Stores a struct by all of its fields.
macro_rules! stored_fields {
    ($name:ident: $($field:tt),+) => {
        impl $crate::checkpoint::Stored for $name {
            fn put(&self, out: &mut dyn std::io::Write) -> std::io::Result<()> {
                $($crate::checkpoint::Stored::put(&self.$field, out)?;)+
                Ok(())
            }

            fn get(input: &mut dyn std::io::Read) -> std::io::Result<Self> {
                Ok($name { $($field: $crate::checkpoint::Stored::get(input)?),+ })
            }
        }
    };
}
pub(crate) use stored_fields;

/// Stores a type by an expression for each way.
macro_rules! stored_as {
    ($name:ty $([$($part:ident),+])?, |$value:ident, $out:ident| $put:expr, |$input:ident| $get:expr) => {
        impl$(<$($part: Stored),+>)? Stored for $name {
            fn put(&self, $out: &mut dyn Write) -> io::Result<()> {
                let $value = self;
                $put
            }

            fn get($input: &mut dyn Read) -> io::Result<Self> {
                Ok($get)
            }
        }
    };
}

stored_as!(u64, |word, out| write_word(out, *word), |input| read_word(input)?);
stored_as!(i64, |word, out| write_word(out, *word as u64), |input| read_word(input)? as i64);
stored_as!(usize, |word, out| write_word(out, *word as u64), |input| read_word(input)? as usize);
stored_as!(u32, |word, out| write_word(out, (*word).into()), |input| read_word(input)? as u32);
stored_as!(bool, |truth, out| write_word(out, (*truth).into()), |input| read_word(input)? != 0);
stored_as!(String, |text, out| write_text(out, text), |input| read_text(input)?);
stored_as!(Num, |number, out| write_number(out, number), |input| read_number(input)?);
stored_as!(Vec<T>[T], |items, out| put_all(items, out), |input| read_each(input, T::get)?);
stored_as!(Option<T>[T], |item, out| put_all(item.as_slice(), out), |input| Vec::get(input)?.pop());
stored_as!((A, B)[A, B], |pair, out| pair.0.put(out).and_then(|()| pair.1.put(out)), |input| {
    (A::get(input)?, B::get(input)?)
});
stored_as!(Phase, |phase, out| (*phase as u64).put(out), |input| match read_word(input)? {
    0 => Phase::Free,
    1 => Phase::Dwelling,
    _ => Phase::InsideTick,
});

fn put_all<T: Stored>(items: &[T], out: &mut dyn Write) -> io::Result<()> {
    write_each(out, items, |out, item| item.put(out))
}

impl Stored for Value {
    fn put(&self, out: &mut dyn Write) -> io::Result<()> {
        match self {
            Value::Bool(truth) => truth.put(out),
            Value::Number(number) => (2u64, number.clone()).put(out),
            Value::List(items) => (3u64, items.to_vec()).put(out),
            Value::Data(tag, fields) => (4 + u64::from(*tag), fields.to_vec()).put(out),
            Value::Moving(_) => unreachable!("no state holds a moving number"),
        }
    }

    fn get(input: &mut dyn Read) -> io::Result<Value> {
        Ok(match read_word(input)? {
            truth @ (0 | 1) => Value::Bool(truth == 1),
            2 => Value::Number(Num::get(input)?),
            3 => Value::List(Vec::<Value>::get(input)?.into()),
            tag => Value::Data((tag - 4) as u32, Vec::<Value>::get(input)?.into()),
        })
    }
}

impl Stored for Action {
    fn put(&self, out: &mut dyn Write) -> io::Result<()> {
        matches!(self, Action::Fire(_)).put(out)?;
        match self {
            Action::Fire(firing) => firing.put(out),
            Action::Tick(tick) => tick.put(out),
        }
    }

    fn get(input: &mut dyn Read) -> io::Result<Action> {
        if bool::get(input)? {
            Firing::get(input).map(Action::Fire)
        } else {
            Tick::get(input).map(Action::Tick)
        }
    }
}

stored_fields!(VarId: 0);
stored_fields!(Place: variable, path);
stored_fields!(Span: file, start, end);
stored_fields!(Remark: message, span);
stored_fields!(State: time, values, phase);
stored_fields!(Move: component, member, transition, arguments);
stored_fields!(Firing: rendezvous, moves, chosen);
stored_fields!(Tick: duration, rates, ends);
stored_fields!(Step: action, state);
stored_fields!(Trace: initial, steps, fault, completion, loop_start);
stored_fields!(Goal: traces, doubt);
