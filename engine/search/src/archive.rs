//! Words, runs of words and text as bytes, for saving a search.
//!
//! What is read must be what was written: the file that holds it has the checksum. A budget that runs
//! out is an error that holds an [`Exhausted`](crate::Exhausted).

use std::io::{self, Read, Write};

use polytick_number::Num;

use crate::Budget;

/// The words that are turned into bytes at a time.
const PIECE: usize = 1 << 13;

/// Writes a word.
pub fn write_word(out: &mut dyn Write, word: u64) -> io::Result<()> {
    out.write_all(&word.to_le_bytes())
}

/// Reads a word.
pub fn read_word(input: &mut dyn Read) -> io::Result<u64> {
    let mut bytes = [0; 8];
    input.read_exact(&mut bytes)?;
    Ok(u64::from_le_bytes(bytes))
}

pub(crate) fn write_words(out: &mut dyn Write, words: &[u64]) -> io::Result<()> {
    write_word(out, words.len() as u64)?;
    words.chunks(PIECE).try_for_each(|piece| {
        out.write_all(piece.iter().map(|word| word.to_le_bytes()).collect::<Vec<_>>().as_flattened())
    })
}

pub(crate) fn read_words(input: &mut dyn Read, budget: &Budget) -> io::Result<Vec<u64>> {
    let count = read_word(input)? as usize;
    let (mut words, mut piece) = (Vec::new(), Vec::new());
    words.try_reserve_exact(count).map_err(|_| crate::Exhausted::Memory)?;
    while words.len() < count {
        budget.check()?;
        piece.resize(PIECE.min(count - words.len()), [0; 8]);
        input.read_exact(piece.as_flattened_mut())?;
        words.extend(piece.iter().map(|bytes| u64::from_le_bytes(*bytes)));
    }
    Ok(words)
}

/// Writes a text.
pub fn write_text(out: &mut dyn Write, text: &str) -> io::Result<()> {
    write_word(out, text.len() as u64)?;
    out.write_all(text.as_bytes())
}

/// Reads a text.
pub fn read_text(input: &mut dyn Read) -> io::Result<String> {
    let length = read_word(input)?;
    io::read_to_string(input.take(length))
}

/// Writes a number.
pub fn write_number(out: &mut dyn Write, number: &Num) -> io::Result<()> {
    write_text(out, &number.to_string())
}

/// Reads a number.
pub fn read_number(input: &mut dyn Read) -> io::Result<Num> {
    read_text(input)?.parse().map_err(io::Error::other)
}

/// Writes a list.
pub fn write_each<T>(
    out: &mut dyn Write,
    items: impl IntoIterator<Item = T>,
    write: impl Fn(&mut dyn Write, T) -> io::Result<()>,
) -> io::Result<()> {
    for item in items {
        out.write_all(&[1])?;
        write(out, item)?;
    }
    out.write_all(&[0])
}

/// Reads a list.
pub fn read_each<T>(
    input: &mut dyn Read,
    read: impl Fn(&mut dyn Read) -> io::Result<T>,
) -> io::Result<Vec<T>> {
    let (mut items, mut goes_on) = (Vec::new(), [0]);
    loop {
        input.read_exact(&mut goes_on)?;
        if goes_on == [0] {
            return Ok(items);
        }
        items.push(read(input)?);
    }
}
