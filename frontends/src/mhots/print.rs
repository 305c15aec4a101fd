//! Conditions as source. Terms have lost the names of their locals and enum values and the order of
//! their operands, so this chooses what reads well, and what the type checker accepts.

use ahash::AHashSet;
use polytick_ir::{
    Binder, Kind, Leaves, Local, Num, Owner, Relation, Role, System, Term, Type, TypeKind, descend,
};

/// A condition on the states of a system, as `.mhots` source for a lemma of its model. It binds all
/// its locals, and reads no value after a step.
pub fn print_condition(system: &System, condition: Term) -> String {
    let mut taken = AHashSet::new();
    for variable in &system.variables {
        taken.insert(match &variable.owner {
            Some(Owner::Process(owner) | Owner::Family(owner)) => owner.as_str(),
            None => &variable.name,
        });
        add_enum_values(variable.ty, &mut taken);
    }
    Term::walk([condition], Leaves::LOCAL, |term| add_enum_values(term.ty(), &mut taken));
    Printer { system, taken, bound: Vec::new() }.term(condition).text
}

fn add_enum_values(ty: Type, names: &mut AHashSet<&str>) {
    if let TypeKind::Enum { values, .. } = ty.kind() {
        names.extend(values.iter().map(String::as_str));
    }
    let fields = ty.constructors().iter().flat_map(|form| &form.fields).map(|(_, field)| *field);
    ty.element().into_iter().chain(fields).for_each(|part| add_enum_values(part, names));
}

/// How tightly an operator binds.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Open,
    Implies,
    Or,
    And,
    Comparison,
    Sum,
    Product,
    Atom,
}

/// Source, with the level of its outermost operator.
struct Text {
    text: String,
    level: Level,
}

impl Level {
    fn of(self, text: impl Into<String>) -> Text {
        Text { text: text.into(), level: self }
    }

    fn join(self, mut parts: Vec<Text>, sign: &str) -> Text {
        if parts.len() == 1 {
            return parts.remove(0);
        }
        self.of(parts.into_iter().map(|part| part.within(self)).collect::<Vec<_>>().join(sign))
    }
}

impl Text {
    /// In brackets, unless it binds at least this tightly.
    fn within(self, level: Level) -> String {
        if self.level < level { format!("({})", self.text) } else { self.text }
    }
}

struct Printer<'a> {
    system: &'a System,
    /// The names that a local would hide.
    taken: AHashSet<&'a str>,
    /// The locals in scope by id, the innermost last.
    bound: Vec<(u32, String)>,
}

/// The operands of a conjunction or else a disjunction, looking through negations of the other.
fn operands(term: Term, is_conjunction: bool) -> Vec<Term> {
    let parts: Vec<_> = match (term.kind(), (!term).kind(), is_conjunction) {
        (Kind::And(parts), _, true) | (Kind::Or(parts), _, false) => parts.to_vec(),
        (_, Kind::Or(parts), true) | (_, Kind::And(parts), false) => {
            parts.iter().map(|part| !*part).collect()
        }
        _ => return vec![term],
    };
    parts.into_iter().flat_map(|part| descend(|| operands(part, is_conjunction))).collect()
}

/// Whether evaluating this outermost form can be a fault.
fn may_fail(term: Term) -> bool {
    match term.kind() {
        Kind::Select(whole, at) | Kind::Store(whole, at, _) => at.ty() != whole.positions(),
        Kind::Field(whole, ..) => whole.ty().constructors().len() > 1,
        kind => matches!(kind, Kind::Inverse(_) | Kind::Insert(..) | Kind::Remove(..)),
    }
}

fn enum_values(ty: Type) -> Option<&'static [String]> {
    if let TypeKind::Enum { values, .. } = ty.kind() { Some(values) } else { None }
}

fn call(function: &str, arguments: impl IntoIterator<Item = Text>) -> Text {
    Level::Atom.of(format!("{function}({})", commas(arguments)))
}

fn commas(items: impl IntoIterator<Item = Text>) -> String {
    items.into_iter().map(|item| item.text).collect::<Vec<_>>().join(", ")
}

/// Terms of each form.
impl Printer<'_> {
    fn term(&mut self, term: Term) -> Text {
        descend(|| self.form(term))
    }

    fn form(&mut self, term: Term) -> Text {
        match *term.kind() {
            Kind::Bool(value) => Level::Atom.of(value.to_string()),
            Kind::Var(id, _) => Level::Atom.of(self.system.variable(id).full_name()),
            Kind::Next(id, _) => Level::Atom.of(format!("{}'", self.system.variable(id).full_name())),
            Kind::Rate(place) => Level::Atom.of(format!("{}'", self.term(place).text)),
            Kind::Now => Level::Atom.of("now"),
            Kind::Elapsed => Level::Atom.of("elapsed"),
            Kind::Local(local) => {
                let known = self.position(term).map(|at| self.bound[at].1.clone());
                Level::Atom.of(known.unwrap_or_else(|| format!("_{}", local.id)))
            }
            Kind::Number(_) | Kind::Sum(..) | Kind::Product(_) | Kind::Inverse(_) => self.number(term),
            Kind::Floor(inner) => call("floor", [self.number(inner)]),
            Kind::Compare(relation, polynomial) => self.comparison(relation, polynomial, true),
            Kind::Equal(a, b) => self.equality(a, "==", b),
            Kind::And(_) => self.conjunction(term),
            Kind::Or(_) => self.implication(term),
            Kind::Not(inner) => match *inner.kind() {
                Kind::Compare(relation, polynomial) => self.comparison(relation, polynomial, false),
                Kind::Equal(a, b) => self.equality(a, "!=", b),
                Kind::And(_) => self.implication(term),
                Kind::Or(_) => self.conjunction(term),
                Kind::Bind(Binder::Forall, local, body) => self.term(Term::exists(local, !body)),
                Kind::Bind(_, local, body) => self.term(Term::forall(local, !body)),
                _ => Level::Product.of(format!("!{}", self.term(inner).within(Level::Atom))),
            },
            Kind::Ite(condition, a, b) => self.choice(condition, a, b, term.ty()),
            Kind::Bind(binder, local, body) => self.binder(binder, local, body),
            Kind::Fold(so_far, first, steps) => {
                call("fold", [so_far.into(), first, steps].map(|part| self.term(part)))
            }
            Kind::List(ty, ref items) => {
                let items = items.iter().map(|item| self.value(*item, ty.element().unwrap_or(item.ty())));
                Level::Atom.of(format!("[{}]", commas(items)))
            }
            Kind::Select(whole, at) => {
                let at = self.value(at, whole.positions()).text;
                let variable = whole.as_var().map(|id| self.system.variable(id));
                Level::Atom.of(match variable.map(|variable| (&variable.owner, &variable.name)) {
                    Some((Some(Owner::Family(family)), name)) => format!("{family}[{at}].{name}"),
                    _ => format!("{}[{at}]", self.alone(whole).within(Level::Atom)),
                })
            }
            Kind::Store(whole, at, item) | Kind::Insert(whole, at, item) => {
                let function = if matches!(term.kind(), Kind::Store(..)) { "replace" } else { "insert" };
                let item = self.value(item, whole.ty().element().unwrap_or(item.ty()));
                call(function, [self.alone(whole), self.value(at, whole.positions()), item])
            }
            Kind::Length(whole) => call("len", [self.alone(whole)]),
            Kind::Remove(whole, at) => call("remove", [self.alone(whole), self.number(at)]),
            Kind::Construct(ty, tag, ref values) => {
                let form = &ty.constructors()[tag as usize];
                let fields =
                    form.fields.iter().zip(values).map(|((name, ty), v)| (name, self.value(*v, *ty)));
                if ty.constructors().len() == 1 {
                    let fields =
                        fields.map(|(name, value)| Level::Open.of(format!("{name}: {}", value.text)));
                    Level::Open.of(format!("{} {{ {} }}", form.name, commas(fields)))
                } else if values.is_empty() {
                    Level::Atom.of(&form.name)
                } else {
                    call(&form.name, fields.map(|(_, value)| value))
                }
            }
            Kind::Tag(whole) => self.choice(whole.is(Type::SOME), Term::int(1), Term::int(0), Type::int()),
            Kind::Field(whole, _, at) => match whole.ty().constructors() {
                [record] => {
                    let name = &record.fields[at as usize].0;
                    Level::Atom.of(format!("{}.{name}", self.alone(whole).within(Level::Atom)))
                }
                _ => call("unwrap", [self.alone(whole)]),
            },
        }
    }

    /// A term where this type is expected, which tells numbers from the values of an enum.
    fn value(&mut self, term: Term, ty: Type) -> Text {
        let TypeKind::Enum { name, values } = ty.kind() else {
            return if ty.is_numeric() { self.number(term) } else { self.term(term) };
        };
        match (term.kind(), term.as_number().and_then(Num::to_usize).and_then(|at| values.get(at))) {
            (_, Some(value)) => Level::Atom.of(format!("{name}.{value}")),
            (Kind::Ite(condition, a, b), _) => descend(|| self.choice(*condition, *a, *b, ty)),
            _ => self.term(term),
        }
    }

    /// A structured term where nothing else tells its type.
    fn alone(&mut self, term: Term) -> Text {
        if !is_literal(term) {
            return self.term(term);
        }
        let (name, ty) = (self.fresh_name(), self.shape(term.ty()));
        Level::Open.of(format!("let {name}: {ty} = {}; {name}", self.term(term).text))
    }

    /// A type without the bounds on its values.
    fn shape(&mut self, ty: Type) -> String {
        match ty.kind() {
            TypeKind::Bool => "bool".into(),
            TypeKind::Number { integer: false, .. } => "real".into(),
            TypeKind::Number { .. } | TypeKind::Opaque { .. } => "int".into(),
            TypeKind::Array { index, element } => {
                format!("[{}; {}]", self.shape(*element), self.range(*index))
            }
            TypeKind::Seq { element, .. } => format!("seq<{}>", self.shape(*element)),
            TypeKind::Enum { name, .. } | TypeKind::Data { name, .. } => {
                match ty.constructors().get(Type::SOME as usize).and_then(|some| some.fields.first()) {
                    Some((_, inside)) => format!("{name}<{}>", self.shape(*inside)),
                    None => name.clone(),
                }
            }
        }
    }

    fn choice(&mut self, condition: Term, a: Term, b: Term, ty: Type) -> Text {
        let condition = self.term(condition).within(Level::Implies);
        let (a, b) = (self.value(a, ty).text, self.value(b, ty).text);
        Level::Open.of(format!("if {condition} {{ {a} }} else {{ {b} }}"))
    }

    fn equality(&mut self, a: Term, sign: &str, b: Term) -> Text {
        let (a, b) = if is_literal(a) { (b, a) } else { (a, b) };
        let (a, b) = (self.alone(a).within(Level::Sum), self.term(b).within(Level::Sum));
        Level::Comparison.of(format!("{a} {sign} {b}"))
    }
}

/// Whether a term may take its type from where it stands.
fn is_literal(term: Term) -> bool {
    !term.ty().is_scalar() && matches!(term.kind(), Kind::List(..) | Kind::Construct(..) | Kind::Ite(..))
}

/// Connectives and binders.
impl Printer<'_> {
    /// Evaluation stops early, so what can fail goes after what may guard it. Then come the operands
    /// that make a positive premise, and those about outer locals.
    fn in_order(&self, term: Term, is_conjunction: bool) -> Vec<Term> {
        let mut parts = operands(term, is_conjunction);
        parts.sort_by_cached_key(|part| {
            let (mut faults, mut innermost) = (0, None);
            Term::walk([*part], Leaves::ANY, |inner| {
                faults += usize::from(may_fail(inner));
                innermost = innermost.max(self.position(inner));
            });
            let variables = Term::variables([*part]);
            let is_late = !variables.is_empty() && matches!(part.kind(), Kind::Not(_)) == is_conjunction;
            (faults, is_late, !variables.is_empty(), innermost, variables)
        });
        parts
    }

    fn conjunction(&mut self, term: Term) -> Text {
        Level::And.join(self.in_order(term, true).into_iter().map(|part| self.term(part)).collect(), " && ")
    }

    fn implication(&mut self, term: Term) -> Text {
        let mut parts = self.in_order(term, false);
        let conclusion = self.term(parts.pop().unwrap_or(term)).within(Level::Implies);
        let premises = parts.into_iter().map(|part| {
            let cases = self.in_order(!part, false);
            Level::Or.join(cases.into_iter().map(|case| self.term(case)).collect(), " || ")
        });
        let premise = Level::And.join(premises.collect(), " && ").within(Level::Or);
        Level::Implies.of(format!("{premise} implies {conclusion}"))
    }

    fn fresh_name(&self) -> String {
        let names = ["i", "j", "k", "l", "m", "n"].map(String::from).into_iter();
        let is_free = |name: &String| {
            !self.taken.contains(name.as_str()) && self.bound.iter().all(|(_, other)| other != name)
        };
        names.chain((1..usize::MAX).map(|number| format!("i{number}"))).find(is_free).unwrap_or_default()
    }

    fn binder(&mut self, binder: Binder, local: Local, mut body: Term) -> Text {
        let outer = self.bound.len();
        let mut bindings = vec![self.bind(local)];
        while let Kind::Bind(same, local, inner) = *body.kind()
            && same == binder
            && binder != Binder::Array
        {
            bindings.push(self.bind(local));
            body = inner;
        }
        let bindings = bindings.join(", ");
        let text = match (binder, body.kind()) {
            (Binder::Forall, _) => Level::Open.of(format!("forall {bindings}: {}", self.term(body).text)),
            (Binder::Exists, _) => Level::Open.of(format!("exists {bindings}: {}", self.term(body).text)),
            (Binder::Sum, &Kind::Ite(counted, a, b)) if [a, b] == [1, 0].map(Term::int) => {
                Level::Open.of(format!("count {bindings}: {}", self.term(counted).text))
            }
            (Binder::Sum, &Kind::Ite(other, a, b)) if [a, b] == [0, 1].map(Term::int) => {
                Level::Open.of(format!("count {bindings}: {}", self.term(!other).text))
            }
            (Binder::Sum, _) => Level::Open.of(format!("sum {bindings}: {}", self.number(body).text)),
            (Binder::Array, _) => Level::Atom.of(format!("[{} for {bindings}]", self.term(body).text)),
        };
        self.bound.truncate(outer);
        text
    }

    /// Brings a local into scope, and gives `i in RANGE`.
    fn bind(&mut self, local: Local) -> String {
        let (name, range) = (self.fresh_name(), self.range(local.ty));
        let binding = format!("{name} in {range}");
        self.bound.push((local.id, name));
        binding
    }

    fn range(&mut self, ty: Type) -> String {
        let (None, (Some(low), Some(high))) = (enum_values(ty), ty.bounds()) else { return self.shape(ty) };
        let (sign, end) =
            if high.constant().is_negative() { ("..", high + Term::int(1)) } else { ("..=", high) };
        format!("{}{sign}{}", self.number(low).within(Level::Sum), self.number(end).within(Level::Sum))
    }
}

/// Arithmetic.
impl Printer<'_> {
    /// A polynomial, with what is added before what is taken away.
    fn number(&mut self, polynomial: Term) -> Text {
        let mut parts: Vec<_> = polynomial.monomials().map(|(monomial, k)| (Some(monomial), k)).collect();
        parts.sort_by_cached_key(|(monomial, _)| {
            let variables = Term::variables(*monomial);
            let is_constant = |id: &_| self.system.variable(*id).role == Role::Constant;
            let is_constant = !variables.is_empty() && variables.iter().all(is_constant);
            (is_constant, monomial.map(|monomial| monomial.factors().count()), variables)
        });
        if parts.is_empty() || !polynomial.constant().is_zero() {
            parts.push((None, polynomial.constant()));
        }
        parts.sort_by_key(|(_, k)| k.is_negative());
        if let [(monomial, k)] = &parts[..]
            && !k.is_negative()
        {
            return self.multiple(*monomial, k);
        }
        let mut text = String::new();
        for (monomial, k) in parts {
            text += [["", "-"], [" + ", " - "]][usize::from(!text.is_empty())][usize::from(k.is_negative())];
            text += &self.multiple(monomial, &k.abs()).within(Level::Product);
        }
        Level::Sum.of(text)
    }

    /// Such as `3 * v * v / 2`.
    fn multiple(&mut self, monomial: Option<Term>, k: &Num) -> Text {
        let (mut above, mut below) = (Vec::new(), Vec::new());
        for factor in monomial.into_iter().flat_map(Term::factors) {
            match (factor.kind(), enum_values(factor.ty())) {
                (Kind::Inverse(divisor), _) => below.push(descend(|| self.number(*divisor))),
                (_, Some(values)) => {
                    let arms =
                        values.iter().zip(0..).map(|(value, at)| Level::Open.of(format!("{value} => {at}")));
                    let subject = self.term(factor).within(Level::Atom);
                    above.push(Level::Open.of(format!("match {subject} {{ {} }}", commas(arms))));
                }
                _ => above.push(self.term(factor)),
            }
        }
        if above.is_empty() || !k.numerator().is_one() {
            above.insert(0, Level::Atom.of(k.numerator().to_string()));
        }
        below.extend((!k.is_integer()).then(|| Level::Atom.of(k.denominator().to_string())));
        let product = Level::Product.join(above, " * ");
        below.into_iter().fold(product, |dividend, divisor| {
            Level::Product.of(format!(
                "{} / {}",
                dividend.within(Level::Product),
                divisor.within(Level::Atom)
            ))
        })
    }

    /// A polynomial against zero; only an equation is ever negated.
    fn comparison(&mut self, relation: Relation, polynomial: Term, holds: bool) -> Text {
        let monomials: Vec<_> = polynomial.monomials().collect();
        let admits = |k: &Num, at: usize| {
            relation.admits((k * Num::int(at as i64) + polynomial.constant()).sign()) == holds
        };
        let equals = if holds { "==" } else { "!=" };
        match &monomials[..] {
            [(only, k)] if let Some(values) = enum_values(only.ty()) => {
                return self.among(*only, values, |at| admits(k, at));
            }
            [(only, k)] if let Kind::Tag(whole) = only.kind() => {
                return match [Type::NONE, Type::SOME].map(|tag| admits(k, tag as usize)) {
                    [true, false] => call("is_none", [self.alone(*whole)]),
                    [false, true] => call("is_some", [self.alone(*whole)]),
                    [both, _] => self.term(Term::bool(both)),
                };
            }
            [(a, _), (b, _)]
                if enum_values(a.ty()).is_some()
                    && a.ty() == b.ty()
                    && relation == Relation::Equal
                    && polynomial == *a - *b =>
            {
                let (a, b) = self.outer_first(*a, *b);
                return self.equality(a, equals, b);
            }
            _ => {}
        }

        // The normal form has cleared the denominators: `x + v * v / 2` is held as `2 * x + v * v`.
        let linear = monomials.iter().filter(|(monomial, _)| monomial.factors().count() == 1);
        let common =
            linear.map(|(_, k)| k.abs()).reduce(|a, b| a.gcd(&b)).filter(|_| !polynomial.ty().is_integer());
        let mut polynomial = polynomial.scale(Num::ONE / common.unwrap_or(Num::ONE));
        let mut left = Term::linear(Num::ZERO, polynomial.monomials().filter(|(_, k)| k.is_positive()));
        let mut signs = match relation {
            Relation::Equal => [equals, equals],
            Relation::AtMost => ["<=", ">="],
            Relation::Below => ["<", ">"],
        };
        if relation == Relation::AtMost && polynomial.ty().is_integer() && polynomial.constant().is_one() {
            (polynomial, signs) = (polynomial - Term::int(1), ["<", ">"]);
        }
        let is_one_sided = (left - polynomial).as_number().is_some();
        if left.as_number().is_some() || (polynomial.constant().is_positive() && !is_one_sided) {
            left = left + polynomial.constant().into();
        }
        let right = left - polynomial;
        let ((left, right), sign) = match left.as_number() {
            Some(_) => ((right, left), signs[1]),
            None if relation == Relation::Equal && !is_one_sided => (self.outer_first(left, right), signs[0]),
            None => ((left, right), signs[0]),
        };
        let [left, right] = [left, right].map(|side| self.number(side).within(Level::Sum));
        Level::Comparison.of(format!("{left} {sign} {right}"))
    }

    /// The sides of an equation, in an order that does not depend on the ids of locals.
    fn outer_first(&self, a: Term, b: Term) -> (Term, Term) {
        let innermost = |side: Term| {
            let mut found = None;
            Term::walk([side], Leaves::LOCAL, |inner| found = found.max(self.position(inner)));
            (found.is_none(), found)
        };
        if innermost(b) < innermost(a) { (b, a) } else { (a, b) }
    }

    /// How many locals are outside this one, if the term is a local in scope.
    fn position(&self, term: Term) -> Option<usize> {
        let Kind::Local(local) = term.kind() else { return None };
        self.bound.iter().rposition(|(id, _)| *id == local.id)
    }

    /// That a term of an enum has one of the values that are admitted by position.
    fn among(&mut self, term: Term, values: &[String], admits: impl Fn(usize) -> bool) -> Text {
        let subject = self.term(term).within(Level::Sum);
        let compare = |sign, at: &usize| Level::Comparison.of(format!("{subject} {sign} {}", values[*at]));
        let (inside, outside): (Vec<_>, Vec<_>) = (0..values.len()).partition(|at| admits(*at));
        match (&inside[..], &outside[..]) {
            ([], _) | (_, []) => self.term(Term::bool(outside.is_empty())),
            ([_, _, ..], [excluded]) => compare("!=", excluded),
            _ => Level::Or.join(inside.iter().map(|at| compare("==", at)).collect(), " || "),
        }
    }
}
