//! Words to a term: what each means, which reading is taken, and why there is none.

use std::sync::Arc;

use ahash::AHashMap;
use polytick_ir::{Num, Remark, Sources, Span, descend, unknown_name};

use super::chart::{Chart, Leaf, Meaning, Reading, Shape};
use super::lexer::{Token, check_depth, tokens};
use crate::Outcome;
use crate::cafe::spec::{Builtin, BuiltinSort, Expr, Form, Module, SortId};
use crate::diagnostics::fail;

impl Module {
    /// The term that a span holds. It may use the module's variables, and declare more as in `P:Pid`.
    pub fn parse(&self, whole: Span, sources: &Sources) -> Result<Expr, Remark> {
        let tokens = tokens(&sources.get(whole).expect("the span lies in a source").text, whole)?;
        let end = tokens.len() - usize::from(tokens.last().is_some_and(|last| last.text == "."));
        Terms::new(self, &mut Vec::new()).term(&tokens[..end], whole, None)
    }

    /// The sorts that a name such as `Elt` or `Elt.E` may stand for.
    pub(super) fn sorts_named(&self, name: &str) -> Vec<SortId> {
        let qualified = name.rsplit_once('.');
        let sorts = (0..self.sorts.len() as u32).map(SortId);
        let matches = |&id: &SortId| {
            let sort = self.sort(id);
            sort.name == name || qualified == Some((&sort.name, &sort.home))
        };
        sorts.filter(matches).collect()
    }

    pub(super) fn sort_named(&self, name: &str, span: Span) -> Outcome<SortId> {
        match self.sorts_named(name)[..] {
            [sort] => Ok(sort),
            [] if name.starts_with('?') => {
                fail(span, format!("error sorts such as `{name}` are not supported"))
            }
            [] => fail(span, unknown_name("sort", name, self.sorts.iter().map(|sort| sort.name.as_str()))),
            [one, other, ..] => {
                let (one, other) = (&self.sort(one).home, &self.sort(other).home);
                let remedy = if one == other { "rename one".into() } else { format!("write `{name}.{one}`") };
                fail(span, format!("`{name}` is a sort of `{one}` and another of `{other}`; {remedy}"))
            }
        }
    }
}

/// Reads the terms of one equation or command, which share the variables that they declare.
pub(super) struct Terms<'a> {
    module: &'a Module,
    declared: AHashMap<Arc<str>, SortId>,
    warnings: &'a mut Vec<Remark>,
}

/// A row of words with its readings.
struct Parsed<'a> {
    tokens: &'a [Token<'a>],
    chart: Chart<'a>,
}

impl<'a> Terms<'a> {
    pub(super) fn new(module: &'a Module, warnings: &'a mut Vec<Remark>) -> Terms<'a> {
        Terms { module, declared: AHashMap::new(), warnings }
    }

    /// The one term that the words make, of the kind of `like` if that is given.
    pub(super) fn term(&mut self, tokens: &[Token], place: Span, like: Option<SortId>) -> Outcome<Expr> {
        let module = self.module;
        let meanings = self.meanings(tokens, place)?;
        let (parsed, all) = Parsed::new(module, tokens, &meanings)?;
        let fits = |at: &usize| like.is_none_or(|like| module.connected(parsed.sort(*at), like));
        let fitting: Vec<_> = all.iter().copied().filter(fits).collect();
        if let Some(like) = like.filter(|_| fitting.is_empty()) {
            let (found, like) = (&module.sort(parsed.sort(all[0])).name, &module.sort(like).name);
            return fail(
                parsed.span(all[0]),
                format!("expected a term of sort `{like}`, found one of `{found}`"),
            );
        }
        self.choose(&parsed, &fitting)
    }

    /// The two sides of an equation, each of which settles the kind of the other.
    pub(super) fn sides(&mut self, left: &[Token], right: &[Token], place: Span) -> Outcome<(Expr, Expr)> {
        let module = self.module;
        let meanings = (self.meanings(left, place)?, self.meanings(right, place)?);
        let (left, mut lefts) = Parsed::new(module, left, &meanings.0)?;
        let (right, mut rights) = Parsed::new(module, right, &meanings.1)?;
        let [one, other] = [left.sort(lefts[0]), right.sort(rights[0])].map(|sort| &module.sort(sort).name);
        lefts.retain(|&l| rights.iter().any(|&r| module.connected(left.sort(l), right.sort(r))));
        if lefts.is_empty() {
            return fail(place, format!("the left side is of sort `{one}`, and the right side of `{other}`"));
        }
        let left = self.choose(&left, &lefts)?;
        rights.retain(|&r| module.connected(left.sort(), right.sort(r)));
        Ok((left, self.choose(&right, &rights)?))
    }

    fn meanings(&mut self, tokens: &[Token], place: Span) -> Outcome<Vec<Meaning>> {
        if tokens.is_empty() {
            return fail(place, "a term is missing here");
        }
        let mut meanings: Vec<Meaning> = Vec::with_capacity(tokens.len());
        for (at, token) in tokens.iter().enumerate() {
            meanings.push(match meanings.last() {
                Some(last) if last.is_colon => self.qualifier(token.text, token.span)?,
                _ => self.meaning(token, at > 0 && tokens[at - 1].text == ")")?,
            });
        }
        Ok(meanings)
    }

    fn qualifier(&self, sort: &str, span: Span) -> Outcome<Meaning> {
        let qualifier = self.module.sorts_named(sort);
        if qualifier.is_empty() {
            self.module.sort_named(sort, span)?;
        }
        Ok(Meaning { qualifier, ..Meaning::default() })
    }

    fn meaning(&mut self, &Token { text, span }: &Token, after_bracket: bool) -> Outcome<Meaning> {
        let (module, lexicon) = (self.module, &self.module.lexicon);
        let mut meaning = Meaning::default();
        let variable = self.declared.get_key_value(text).or_else(|| module.variables.get_key_value(text));
        meaning.leaves.extend(variable.map(|(name, sort)| (Leaf::Variable(name.clone()), *sort)));
        let number = numeral(text);
        if let Some(value) = &number {
            meaning.leaves.extend(module.number_sort(value).map(|sort| (Leaf::Number(value.clone()), sort)));
        }
        if !meaning.leaves.is_empty()
            || lexicon.inner.contains(text)
            || lexicon.leading.contains_key(text)
            || lexicon.following.contains_key(text)
            || ["(", ")"].contains(&text)
        {
            return Ok(meaning);
        }
        match text.rsplit_once(':') {
            Some(("", "")) if after_bracket => meaning.is_colon = true,
            Some(("", sort)) if after_bracket && !["is", "="].contains(&sort) => {
                return self.qualifier(sort, span);
            }
            Some((name, sort)) if !name.is_empty() && !sort.is_empty() => {
                let sort = module.sort_named(sort, span)?;
                let earlier = *self.declared.entry(name.into()).or_insert(sort);
                if earlier != sort {
                    return fail(span, format!("`{name}` is of sort `{}` here", module.sort(earlier).name));
                }
                meaning.leaves.push((Leaf::Variable(name.into()), sort));
            }
            _ => return fail(span, self.unknown(text, number)),
        }
        Ok(meaning)
    }

    fn unknown(&self, word: &str, number: Option<Num>) -> String {
        let (module, lexicon) = (self.module, &self.module.lexicon);
        let variables = self.declared.keys().chain(module.variables.keys()).map(|name| &**name);
        let known =
            lexicon.leading.keys().chain(lexicon.following.keys()).map(String::as_str).chain(variables);
        let is_wordy = |name: &str| name.contains(char::is_alphabetic);
        match number {
            Some(value) if !value.is_integer() => format!("the number {word} needs `pr(RAT)`"),
            Some(value) if value.is_negative() => format!("the number {word} needs `pr(INT)`"),
            Some(_) => format!("the number {word} needs `pr(NAT)`"),
            None if word.starts_with('"') => "strings are not supported".into(),
            None if ["=*=", "=b=", ":=", "/\\", "==>", "quot"].contains(&word) => {
                format!("the built-in `_{word}_` is not supported")
            }
            None if word == ":is" => "`:is` can only be used here with a sort that an equation tests".into(),
            None if word.starts_with("--") || word.starts_with("**") => {
                "a comment cannot stand inside a term; end the term with ` .` before it".into()
            }
            None if word.ends_with('.') => format!("unknown name `{word}`; put a space before the period"),
            None if word.parse::<Num>().is_ok() && module.builtin_sort(BuiltinSort::NzNat).is_some() => {
                format!("`{word}` is not a whole number or a fraction such as `3/2`")
            }
            None if super::declarations::is_keyword(word) || word == "}" => {
                format!("expected ` .` before `{word}`, to end the term")
            }
            None => unknown_name("name", word, known.filter(|name| is_wordy(name) == is_wordy(word))),
        }
    }

    /// Well-sorted readings go before others, and then those of lower sorts.
    fn choose(&mut self, parsed: &Parsed, candidates: &[usize]) -> Outcome<Expr> {
        let well_sorted = |at: usize| parsed.chart.readings[at].well_sorted;
        let beats = |one: usize, other: usize| {
            let (low, high) = (parsed.sort(one), parsed.sort(other));
            well_sorted(one) && (!well_sorted(other) || low != high && self.module.within(low, high))
        };
        let unbeaten = |at: &&usize| !candidates.iter().any(|&other| beats(other, **at));
        match candidates.iter().filter(unbeaten).collect::<Vec<_>>()[..] {
            [&only] => {
                let is_rival = |&at: &usize| {
                    !well_sorted(at) && self.module.connected(parsed.sort(at), parsed.sort(only))
                };
                if well_sorted(only) && candidates.iter().any(is_rival) {
                    let message =
                        "CafeOBJ may group this against the sorts of its operators; add parentheses";
                    self.warnings.push(Remark::new(parsed.span(only), message));
                }
                self.build(parsed, only, 0, true)
            }
            ref several => self.ambiguous(parsed, *several[0], *several[1]),
        }
    }

    fn ambiguous<T>(&mut self, parsed: &Parsed, one: usize, other: usize) -> Outcome<T> {
        let span = parsed.span(one);
        let [one, other] = [self.build(parsed, one, 0, false)?, self.build(parsed, other, 0, false)?];
        let (first, second) = (self.module.print(&one), self.module.print(&other));
        fail(span, format!("this is ambiguous: it could be `{first}` or `{second}`"))
    }

    /// The term of a reading; if `strict`, no part of it may have a rival.
    fn build(&mut self, parsed: &Parsed, at: usize, depth: usize, strict: bool) -> Outcome<Expr> {
        check_depth(depth, parsed.span(at))?;
        let readings = &parsed.chart.readings;
        let (Reading { shape, sort, rival, .. }, span) = (&readings[at], parsed.span(at));
        match (shape, rival) {
            (_, Some(rival)) if strict => self.ambiguous(parsed, at, *rival),
            (Shape::Leaf(Leaf::Variable(name)), _) => {
                Ok(Expr::new(Form::Variable(name.clone()), *sort, span))
            }
            (Shape::Leaf(Leaf::Number(value)), _) => Ok(Expr::new(Form::Number(value.clone()), *sort, span)),
            (Shape::Bracketed(inner), _) => descend(|| self.build(parsed, *inner, depth, strict)),
            (Shape::Apply(op, arguments), _) => {
                let operator = self.module.operator(*op);
                if operator.builtin == Some(Builtin::Subtract) && strict {
                    self.check_subtraction(&readings[arguments[1]], span);
                }
                let mut pending: Vec<_> = arguments.iter().rev().copied().collect();
                let mut operands = Vec::new();
                while let Some(next) = pending.pop() {
                    match &readings[next] {
                        Reading { shape: Shape::Apply(inner, more), rival: None, .. }
                            if inner == op && operator.assoc =>
                        {
                            pending.extend(more.iter().rev());
                        }
                        _ => operands.push(descend(|| self.build(parsed, next, depth + 1, strict))?),
                    }
                }
                Ok(self.module.apply(*op, operands, span))
            }
        }
    }

    fn check_subtraction(&mut self, subtracted: &Reading, span: Span) {
        if let Shape::Apply(op, _) = subtracted.shape
            && let Some(sign) = match self.module.operator(op).builtin {
                Some(Builtin::Add) => Some('+'),
                Some(Builtin::Subtract) => Some('-'),
                _ => None,
            }
        {
            let message =
                format!("CafeOBJ reads `a - b {sign} c` as `a - (b {sign} c)`, and so does polytick");
            self.warnings.push(Remark::new(span, message));
        }
    }
}

impl<'a> Parsed<'a> {
    /// With the readings of all the words, of which there is at least one.
    fn new(module: &'a Module, tokens: &'a [Token], meanings: &'a [Meaning]) -> Outcome<(Self, Vec<usize>)> {
        let mut chart = Chart::new(module, tokens, meanings);
        let complete = chart.complete()?;
        let parsed = Parsed { tokens, chart };
        if complete.is_empty() { Err(parsed.failure(module)) } else { Ok((parsed, complete)) }
    }

    fn sort(&self, reading: usize) -> SortId {
        self.chart.readings[reading].sort
    }

    fn span(&self, reading: usize) -> Span {
        let Reading { start, end, .. } = self.chart.readings[reading];
        self.tokens[start].span.to(self.tokens[end - 1].span)
    }

    /// Why there is no reading, told by the longest term that ends where reading stopped.
    fn failure(&self, module: &Module) -> Remark {
        let readings = self.chart.readings.iter().enumerate();
        let last = readings.filter(|(_, reading)| reading.end == self.chart.reached);
        let next = self.tokens.get(self.chart.reached);
        match (last.min_by_key(|(_, reading)| reading.start), next) {
            (Some((at, Reading { sort, .. })), _) => {
                let sort = &module.sort(*sort).name;
                let before = next.map_or(String::new(), |next| format!(", before `{}`", next.text));
                let hint = "check the arguments of the operator around it, or add parentheses";
                Remark::new(
                    self.span(at),
                    format!("this term of sort `{sort}` does not fit here{before}; {hint}"),
                )
            }
            (None, Some(next)) => {
                Remark::new(next.span, format!("the term cannot go on with `{}`", next.text))
            }
            (None, None) => Remark::new(self.tokens[self.tokens.len() - 1].span, "the term is not complete"),
        }
    }
}

/// The value of a word such as `3`, `-3` or `1/2`.
pub(super) fn numeral(word: &str) -> Option<Num> {
    let digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    word.strip_prefix('-').unwrap_or(word).splitn(2, '/').all(digits).then(|| word.parse().ok()).flatten()
}
