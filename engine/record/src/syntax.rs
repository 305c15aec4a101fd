//! The brackets and commas that values, steps and scripts share.

/// The trimmed parts between the separators that lie outside all brackets; none for a blank text.
pub(crate) fn split(text: &str, separator: char) -> Vec<&str> {
    if text.trim().is_empty() {
        return Vec::new();
    }
    let mut depth = 0usize;
    let is_cut = |c: char| {
        match c {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        c == separator && depth == 0
    };
    text.split(is_cut).map(str::trim).collect()
}

/// The head and the items of `head(a, b)`, with these brackets.
pub(crate) fn enclosed(text: &str, open: char, close: char) -> Option<(&str, Vec<&str>)> {
    let (head, items) = text.trim().strip_suffix(close)?.split_once(open)?;
    Some((head.trim(), split(items, ',')))
}

/// The name and the arguments of `name(a, b)` or `name`.
pub(crate) fn read_call(text: &str) -> (&str, Vec<&str>) {
    enclosed(text, '(', ')').unwrap_or((text.trim(), Vec::new()))
}

/// `name(a, b)`, or `name` without arguments.
pub(crate) fn show_call(name: &str, arguments: impl IntoIterator<Item = String>) -> String {
    let arguments: Vec<_> = arguments.into_iter().collect();
    if arguments.is_empty() { name.to_owned() } else { format!("{name}({})", arguments.join(", ")) }
}
