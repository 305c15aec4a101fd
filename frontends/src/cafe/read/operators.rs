//! Declarations of operators: their names, ranks and attributes.

use polytick_ir::{Remark, Span, unknown_name};

use super::declarations::{Draft, is_keyword};
use super::equations::variables;
use super::lexer::{Cursor, Token, outermost};
use super::library::OpDeclaration;
use super::morphism::check_underscores;
use super::term::Terms;
use crate::Outcome;
use crate::cafe::notation::{DELIMITERS, Grouping, LOOSEST, pieces};
use crate::diagnostics::fail;

const ATTRIBUTES: [&str; 23] = [
    "assoc",
    "associative",
    "comm",
    "commutative",
    "idem",
    "idempotent",
    "constr",
    "ctor",
    "constructor",
    "l-assoc",
    "left-associative",
    "r-assoc",
    "right-associative",
    "memo",
    "coherent",
    "demod",
    "id:",
    "idr:",
    "prec:",
    "prec",
    "precedence:",
    "strat:",
    "strategy:",
];

/// The name that some words spell, with a space only where two would otherwise merge.
pub(super) fn operator_name(mut tokens: &[Token], place: Span) -> Outcome<String> {
    if let [Token { text: "(", .. }, inner @ .., Token { text: ")", .. }] = tokens
        && outermost(tokens).count() == 1
    {
        tokens = inner;
    }
    let is_word = |c: char| c != '_' && !DELIMITERS.contains(&c);
    let mut name = String::new();
    for piece in tokens.iter().flat_map(|token| pieces(token.text)) {
        if name.ends_with(is_word) && piece.starts_with(is_word) {
            name.push(' ');
        }
        name += piece;
    }
    if name.is_empty() { fail(place, "the name of an operator is missing here") } else { Ok(name) }
}

/// The names after `ops`: each is in parentheses, or has no space in it.
fn several_names<'a>(tokens: &'a [Token<'a>]) -> Vec<&'a [Token<'a>]> {
    let apart = |&at: &usize| {
        at == 0 || tokens[at - 1].span.end < tokens[at].span.start || tokens[at - 1].text == ")"
    };
    let starts: Vec<_> = outermost(tokens).filter(apart).chain([tokens.len()]).collect();
    starts.windows(2).map(|pair| &tokens[pair[0]..pair[1]]).collect()
}

impl Draft<'_, '_> {
    /// What follows `op`, `bops`, `pred` and their like.
    pub(super) fn operators(&mut self, keyword: Token, cursor: &mut Cursor) -> Outcome<()> {
        let ends = |at: &usize| cursor.ahead(*at) == ":" && !cursor.ahead(at + 1).starts_with('_');
        let is_arrow = |at: usize| cursor.ahead(at) == "->" && !cursor.ahead(at + 1).starts_with('_');
        let mut head = (1..cursor.rest.len()).take_while(|&at| !is_arrow(at));
        let Some(length) = head.find(ends) else {
            return fail(keyword.span, "expected ` : ` after the operator's name, with a space on each side");
        };
        let written = &cursor.take(length + 1)[..length];
        let names = if keyword.text.ends_with('s') { several_names(written) } else { vec![written] };
        let mut declared =
            OpDeclaration { behavioural: keyword.text.starts_with('b'), ..OpDeclaration::default() };
        let is_predicate = keyword.text.contains("pred") || keyword.text.contains("pd");
        let ends =
            |token: &Token| !token.is_name() || ["->", "*"].contains(&token.text) || is_keyword(token.text);
        for sort in cursor.until(ends) {
            declared.sorts.push(self.sort(sort)?);
        }
        let result = if is_predicate {
            let flat = self.flat()?;
            flat.sort_origin(flat.module.truth())
        } else {
            cursor.expect("->")?;
            self.sort(&cursor.name("a sort")?)?
        };
        declared.sorts.push(result);
        let has_attributes = cursor.eat("{");
        if has_attributes {
            self.attributes(cursor, &mut declared)?;
            self.check_attributes(&declared, cursor.last)?;
        }
        for name in names {
            let span = name[0].span.to(name[name.len() - 1].span);
            let name = operator_name(name, span)?;
            check_underscores(&name, declared.sorts.len() - 1, span)?;
            if !self.add_operator(OpDeclaration { name, span, ..declared.clone() })? && has_attributes {
                let message = "this rank is declared already, so these attributes are ignored";
                self.reader.specification.warnings.push(Remark::new(span, message));
            }
        }
        Ok(())
    }

    fn attributes(&mut self, cursor: &mut Cursor, declared: &mut OpDeclaration) -> Outcome<()> {
        while !cursor.eat("}") {
            let attribute = cursor.name("an attribute or `}`")?;
            match attribute.text {
                "assoc" | "associative" => declared.assoc = true,
                "comm" | "commutative" => declared.comm = true,
                "idem" | "idempotent" => declared.idempotent = true,
                "constr" | "ctor" | "constructor" => declared.constructor = true,
                "l-assoc" | "left-associative" => declared.grouping = Some(Grouping::Left),
                "r-assoc" | "right-associative" => declared.grouping = Some(Grouping::Right),
                "memo" | "coherent" | "demod" => {}
                "id:" | "idr:" => {
                    let element = cursor.until(|token| token.text == "}" || ATTRIBUTES.contains(&token.text));
                    let flat = self.grammar()?;
                    let like = declared.sorts.last().map(|sort| flat.sort_ids[sort]);
                    let element =
                        Terms::new(&flat.module, &mut Vec::new()).term(element, attribute.span, like)?;
                    if variables([&element].into_iter()).next().is_some() {
                        return fail(element.span(), "an identity cannot have a variable");
                    }
                    declared.identity = Some((flat.tree(&element), attribute.text == "id:"));
                }
                "prec:" | "prec" | "precedence:" => {
                    declared.precedence = cursor.peek().parse().ok().filter(|level| *level <= LOOSEST);
                    if declared.precedence.is_none() {
                        return cursor.expected(&format!("a precedence from 0 to {LOOSEST}"));
                    }
                    cursor.take(1);
                }
                "strat:" | "strategy:" => {
                    cursor.expect("(")?;
                    cursor.until(|token| token.text.parse::<i32>().is_err());
                    cursor.expect(")")?;
                    let warning = Remark::new(attribute.span.to(cursor.last), "this strategy is ignored");
                    self.reader.specification.warnings.push(warning);
                }
                other => return fail(attribute.span, unknown_name("attribute", other, ATTRIBUTES)),
            }
        }
        Ok(())
    }

    fn check_attributes(&mut self, declared: &OpDeclaration, span: Span) -> Outcome<()> {
        let flat = self.flat()?;
        let kinds: Vec<_> =
            declared.sorts.iter().map(|sort| flat.module.sort(flat.sort_ids[sort]).kind).collect();
        let is_binary = kinds.len() == 3;
        if declared.comm && !(is_binary && kinds[0] == kinds[1]) {
            return fail(span, "`comm` needs two arguments of related sorts");
        }
        if (declared.assoc || declared.idempotent)
            && !(is_binary && kinds.iter().all(|kind| *kind == kinds[0]))
        {
            return fail(span, "`assoc` and `idem` need two arguments and a result of related sorts");
        }
        if declared.identity.is_some() && !(is_binary && kinds[..2].contains(&kinds[2])) {
            return fail(
                span,
                "an identity needs two arguments, one of them of a sort related to the result",
            );
        }
        Ok(())
    }
}
