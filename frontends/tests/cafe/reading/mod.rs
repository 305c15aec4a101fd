//! From text to flattened modules, and from terms back to text.

#[path = "../../common/mod.rs"]
#[expect(dead_code, reason = "the reader gives no `Model`")]
mod common;
mod errors;
mod files;
mod modules;
mod oracle;
mod robustness;
mod terms;

use polytick_frontends::cafe::read::{Specification, read};
use polytick_frontends::cafe::spec::{Expr, Form, Module};
use polytick_ir::{Remark, Sources, Span};

/// Most of the language.
const SAMPLE: &str = include_str!("sample.cafe");

/// `message @ the text that it points at`
fn placed(remark: &Remark, sources: &Sources) -> String {
    let Remark { message, span } = remark;
    let text = sources.get(*span).map_or("", |source| &source.text[span.start as usize..span.end as usize]);
    format!("{message} @ {text}")
}

fn try_read(text: &str) -> Result<Specification, String> {
    let mut sources = Sources::default();
    read("test.cafe", text, None, &mut sources).map_err(|error| placed(&error, &sources))
}

fn flattened(text: &str, name: &str) -> Module {
    try_read(text).unwrap().flatten(&[name]).unwrap()
}

fn parse(module: &Module, text: &str) -> Result<Expr, String> {
    let mut sources = Sources::default();
    let whole = Span { file: sources.add("term", text), start: 0, end: text.len() as u32 };
    module.parse(whole, &sources).map_err(|error| placed(&error, &sources))
}

/// A term with parentheses around every mixfix operator, so that no precedence matters.
fn bracketed(module: &Module, term: &Expr) -> String {
    let (op, arguments) = match term.form() {
        Form::Variable(name) => return name.to_string(),
        Form::Number(value) => return value.to_string(),
        Form::Apply(op, arguments) => (module.operator(*op), arguments),
    };
    let apply = |arguments: &[String]| match op.name.contains('_') {
        false if arguments.is_empty() => op.name.clone(),
        false => format!("{}({})", op.name, arguments.join(",")),
        true => {
            let holes = arguments.iter().map(String::as_str).chain([""]);
            let words = op.name.split('_').zip(holes).flat_map(<[_; 2]>::from);
            format!("({})", words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" "))
        }
    };
    let arguments: Vec<_> = arguments.iter().map(|argument| bracketed(module, argument)).collect();
    match op.assoc {
        true => arguments.into_iter().rev().reduce(|right, left| apply(&[left, right])).unwrap(),
        false => apply(&arguments),
    }
}

fn sorted(module: &Module, term: &Expr) -> String {
    format!("{} : {}", bracketed(module, term), module.sort(term.sort()).name)
}

/// Each equation of a module as `left = right if condition`.
fn equations(module: &Module) -> Vec<String> {
    let texts = module.equations.iter().map(|equation| {
        let [left, right] = [&equation.left, &equation.right].map(|side| bracketed(module, side));
        let condition =
            equation.condition.iter().map(|condition| format!(" if {}", bracketed(module, condition)));
        format!(
            "{left} = {right}{}{}",
            condition.collect::<String>(),
            if equation.inert { " (inert)" } else { "" }
        )
    });
    texts.collect()
}
