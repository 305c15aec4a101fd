//! A trace for spreadsheets and plotting tools.

use std::io::Write;

use polytick_ir::Num;

use crate::Entry;

/// Writes a row for each entry, with a column for each field of the state.
pub fn write_csv(entries: &[Entry], out: impl Write) -> csv::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    let names = entries.iter().take(1).flat_map(|entry| entry.state.keys()).map(String::as_str);
    writer.write_record(["step", "time", "action"].into_iter().chain(names).map(text_cell))?;
    for (step, entry) in entries.iter().enumerate() {
        let head = [step.to_string(), value_cell(&entry.time), text_cell(&entry.action)];
        writer.write_record(head.into_iter().chain(entry.state.values().map(|value| value_cell(value))))?;
    }
    Ok(writer.flush()?)
}

/// A value as a cell. Fractions become decimals, since a spreadsheet takes `1/2` for a date.
pub fn value_cell(value: &str) -> String {
    match value.parse::<Num>() {
        Ok(number) if number.is_integer() => number.to_string(),
        Ok(number) if number.to_f64().is_normal() => decimal(&number),
        _ => text_cell(value),
    }
}

/// Dividing the words rounds to the nearest float, so that a short decimal is printed exactly.
fn decimal(number: &Num) -> String {
    number.to_words().map_or_else(|| number.to_f64(), |(top, bottom)| top as f64 / bottom as f64).to_string()
}

/// Text as a cell. An apostrophe keeps a spreadsheet from running it as a formula.
pub fn text_cell(text: &str) -> String {
    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{text}") } else { text.to_owned() }
}
