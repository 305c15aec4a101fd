//! The values of a campaign file, and the options of the command line that they stand for.

use std::ops::Range;

use clap::Command;
use polytick_ir::{Remark, Span, unknown_name};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

pub(crate) type Value<'a> = Spanned<DeValue<'a>>;

/// A campaign has one source.
pub(crate) fn fail<T>(place: Range<usize>, message: impl Into<String>) -> Result<T, Remark> {
    Err(Remark::new(Span { file: 1, start: place.start as u32, end: place.end as u32 }, message))
}

/// A number keeps its digits, so that `0.1` stays exact.
pub(crate) fn text(value: &Value) -> Result<String, Remark> {
    match value.get_ref() {
        DeValue::String(text) => Ok(text.to_string()),
        DeValue::Integer(number) => i128::from_str_radix(number.as_str(), number.radix())
            .map(|number| number.to_string())
            .or_else(|why| fail(value.span(), why.to_string())),
        DeValue::Float(number) => Ok(number.as_str().into()),
        DeValue::Boolean(truth) => Ok(truth.to_string()),
        other => fail(value.span(), format!("expected a number or a string, found {}", other.type_str())),
    }
}

/// The items of an array, or a value that stands alone.
pub(crate) fn items<'a>(value: &'a Value<'a>) -> &'a [Value<'a>] {
    value.get_ref().as_array().map_or(std::slice::from_ref(value), |items| items)
}

pub(crate) fn table<'a>(value: &'a Value<'a>) -> Result<&'a DeTable<'a>, Remark> {
    let found = value.get_ref();
    found
        .as_table()
        .map_or_else(|| fail(value.span(), format!("expected a table, found {}", found.type_str())), Ok)
}

/// The long options of `check` or `prove`.
pub(crate) struct Options<'a>(pub &'a Command);

impl Options<'_> {
    fn find(&self, key: &str) -> Option<&clap::Arg> {
        let key = key.replace('_', "-");
        self.all().find(|option| option.get_long() == Some(&key))
    }

    fn all(&self) -> impl Iterator<Item = &clap::Arg> {
        let is_ours =
            |option: &clap::Arg| option.is_hide_set() || ["help", "json"].contains(&option.get_id().as_str());
        self.0.get_arguments().filter(move |option| !is_ours(option))
    }

    pub(crate) fn has(&self, key: &str) -> bool {
        self.find(key).is_some()
    }

    /// The argument that gives an option one value; none for a flag that is `false`.
    pub(crate) fn argument(&self, key: &str, value: &str) -> Result<Option<String>, String> {
        let names = self.all().filter_map(clap::Arg::get_long).chain(crate::plan::KEYS);
        let option = self.find(key).ok_or_else(|| {
            unknown_name("key", key, names).replacen('`', &format!("for `{}`: `", self.0.get_name()), 1)
        })?;
        let long = option.get_long().unwrap_or_default();
        match (option.get_action().takes_values(), value) {
            (true, _) => Ok(Some(format!("--{long}={value}"))),
            (false, "true") => Ok(Some(format!("--{long}"))),
            (false, "false") => Ok(None),
            (false, _) => Err(format!("`{key}` is `true` or `false`")),
        }
    }
}

/// The values of an option: an array repeats it, and a table gives `NAME=VALUE` pairs.
pub(crate) fn values(value: &Value) -> Result<Vec<String>, Remark> {
    match value.get_ref().as_table() {
        Some(pairs) => {
            pairs.iter().map(|(name, value)| Ok(format!("{}={}", name.get_ref(), text(value)?))).collect()
        }
        None => items(value).iter().map(text).collect(),
    }
}
