//! How the values of each sort are held in the IR.

use std::sync::Arc;

use polytick_ir::{Checked, Constructor, Remark, Term, Type, TypeKind};

use super::definitions::ListForm;
use super::opens::Open;
use super::value::{Case, Pause, Piece, Slice, Sym, faulty};
use super::{Lowering, filler};
use crate::Outcome;
use crate::cafe::spec::{BuiltinSort, OpId, SortId};
use crate::diagnostics::fail;

#[derive(Clone, Debug)]
pub(in crate::cafe) struct Representation {
    pub(in crate::cafe) ty: Type,
    pub(in crate::cafe) layout: Layout,
}

#[derive(Clone, Debug)]
pub(in crate::cafe) enum Layout {
    BuiltIn,
    Opaque,
    /// The sort has just the values of this subsort.
    Same(SortId),
    Enum(Vec<OpId>),
    /// Natural numbers of the specification's own, by zero and successor.
    Counter(OpId, OpId),
    List(ListForm),
    Variant(Vec<Alternative>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::cafe) enum Alternative {
    Built(OpId),
    /// A value of an opaque or built-in subsort.
    Injected(SortId),
}

impl Lowering<'_> {
    pub(super) fn representation(&mut self, sort: SortId) -> Outcome<Arc<Representation>> {
        let declared = self.module.sort(sort);
        match self.representations.get(&sort) {
            Some(Some(known)) => return Ok(known.clone()),
            Some(None) => {
                let built = self.definitions.constructors_of(sort);
                if let Some(equation) = built.iter().flat_map(|op| self.definitions.equations(*op)).next() {
                    let message = format!(
                        "this equation rewrites a constructor of `{}`, which a model cannot follow in a recursive sort",
                        declared.name
                    );
                    return fail(equation.span, message);
                }
                let message = format!(
                    "the values of `{}` are trees of any depth; only lists, sets and natural numbers may be recursive",
                    declared.name
                );
                return fail(declared.span, message);
            }
            None => {}
        }
        self.representations.insert(sort, None);
        let found = self.represent(sort).map(Arc::new);
        match &found {
            Ok(found) => self.representations.insert(sort, Some(found.clone())),
            Err(_) => self.representations.remove(&sort),
        };
        found
    }

    pub(super) fn type_of(&mut self, sort: SortId) -> Outcome<Type> {
        Ok(self.representation(sort)?.ty)
    }

    fn represent(&mut self, sort: SortId) -> Outcome<Representation> {
        let (module, name) = (self.module, self.module.sort(sort).name.clone());
        if let Some(builtin) = module.sort(sort).builtin {
            return Ok(Representation { ty: builtin_type(builtin), layout: Layout::BuiltIn });
        }
        if module.connected(sort, self.roles.state) {
            return fail(module.sort(sort).span, "a state cannot be a part of a state");
        }
        if self.definitions.is_opaque(sort) {
            let (size, stem) = (self.open(Open::Size(sort))?, self.stem_for(sort));
            return Ok(Representation {
                ty: Type::new(TypeKind::Opaque { name, stem, size }),
                layout: Layout::Opaque,
            });
        }
        let built = self.definitions.constructors_of(sort);
        let is_primitive = |lower: &SortId| {
            module.within(*lower, sort)
                && (module.sort(*lower).builtin.is_some() || self.definitions.is_opaque(*lower))
        };
        let primitive: Vec<_> = module.sort_ids().filter(is_primitive).collect();
        let is_widest =
            |lower: &SortId| !primitive.iter().any(|upper| module.sort(*lower).above.contains(upper));
        let injected: Vec<_> = primitive.iter().copied().filter(is_widest).collect();

        if let Some(form) =
            built.iter().find_map(|op| self.definitions.list(*op).filter(|form| form.op == *op))
        {
            let is_joined = module.operator(form.op).assoc;
            let is_item = |lower: SortId| is_joined && module.within(lower, form.element);
            if built.iter().all(|op| *op == form.op || Some(*op) == form.empty || is_item(module.range(*op)))
                && injected.iter().all(|lower| is_item(*lower))
            {
                return Ok(Representation {
                    ty: Type::seq(self.type_of(form.element)?, None),
                    layout: Layout::List(form),
                });
            }
        }
        if let Some((zero, successor)) =
            built.first().and_then(|op| self.counter_of(*op)).filter(|_| injected.is_empty())
        {
            let end = |has: bool, value| (!has).then(|| Term::int(value));
            let ty = Type::number(
                true,
                end(built.contains(&zero), 1).or(Some(Term::int(0))),
                end(built.contains(&successor), 0),
            );
            return Ok(Representation { ty, layout: Layout::Counter(zero, successor) });
        }
        match (&injected[..], &built[..]) {
            ([], []) => fail(module.sort(sort).span, format!("nothing builds a value of `{name}`")),
            ([only], []) => Ok(Representation { ty: self.type_of(*only)?, layout: Layout::Same(*only) }),
            ([], _) if built.iter().all(|op| module.arity(*op) == 0) => {
                let values = built.iter().map(|op| module.operator(*op).name.clone()).collect();
                Ok(Representation { ty: Type::enumeration(name, values), layout: Layout::Enum(built) })
            }
            _ => {
                let all: Vec<_> = built
                    .into_iter()
                    .map(Alternative::Built)
                    .chain(injected.into_iter().map(Alternative::Injected))
                    .collect();
                let mut constructors: Vec<Constructor> = Vec::new();
                for alternative in &all {
                    let mut next = self.constructor(*alternative)?;
                    while constructors.iter().any(|earlier| earlier.name == next.name) {
                        next.name.push('\'');
                    }
                    constructors.push(next);
                }
                Ok(Representation {
                    ty: Type::new(TypeKind::Data { name, constructors }),
                    layout: Layout::Variant(all),
                })
            }
        }
    }

    fn constructor(&mut self, alternative: Alternative) -> Outcome<Constructor> {
        let module = self.module;
        let (name, parts) = match &alternative {
            Alternative::Injected(sort) => (&module.sort(*sort).name, std::slice::from_ref(sort)),
            Alternative::Built(op) => {
                let operator = module.operator(*op);
                if operator.assoc || operator.comm || operator.idempotent || operator.identity.is_some() {
                    let message = format!(
                        "`{}` has equational attributes, but builds no list or set of one sort of items",
                        operator.name
                    );
                    return fail(module.declaration(*op), message);
                }
                // Traces write constructors as calls, which a mixfix name cannot be.
                let is_mixfix = operator.name.contains(['_', ',', '(', '[', '{']);
                (
                    if is_mixfix { &module.sort(module.range(*op)).name } else { &operator.name },
                    module.arguments(*op),
                )
            }
        };
        let field = |(at, sort): (usize, &SortId)| {
            let name = module.sort(*sort).name.to_lowercase();
            let is_shared =
                parts.iter().filter(|other| module.sort(**other).name.to_lowercase() == name).count() > 1;
            Ok((if is_shared { format!("{name}{}", at + 1) } else { name }, self.type_of(*sort)?))
        };
        Ok(Constructor {
            name: name.clone(),
            fields: parts.iter().enumerate().map(field).collect::<Outcome<_>>()?,
        })
    }

    /// Zero and successor, if an operator is one of these and nothing else builds their values.
    pub(super) fn counter_of(&self, op: OpId) -> Option<(OpId, OpId)> {
        let module = self.module;
        (self.definitions.is_constructor(op) && module.arity(op) <= 1).then_some(())?;
        let counts = |successor: OpId| {
            let &[sort] = module.arguments(successor) else { return None };
            let mut all = self.definitions.constructors_of(sort);
            all.sort_by_key(|op| module.arity(*op));
            let [zero, last] = all[..] else { return None };
            (last == successor && module.arity(zero) == 0 && all.contains(&op)).then_some((zero, successor))
        };
        let is_free = |other: &OpId| {
            self.definitions.is_constructor(*other) && self.definitions.equations(*other).is_empty()
        };
        module.operator_ids().filter(is_free).find_map(counts)
    }

    /// The value that a term of a sort's representation stands for.
    pub(super) fn wrap(&mut self, sort: SortId, term: Term) -> Outcome<Sym> {
        Ok(match self.representation(sort)?.layout {
            Layout::BuiltIn => term.into(),
            Layout::Same(lower) => self.wrap(lower, term)?,
            Layout::Counter(_, successor) => Sym::Atom(self.module.arguments(successor)[0], term),
            Layout::List(form) => {
                let all = Slice::all_of(term);
                let pieces = match form
                    .empty
                    .is_some_and(|empty| self.module.within(self.module.range(empty), sort))
                {
                    true => vec![Piece::Slice(all)],
                    false => vec![
                        Piece::Item(self.wrap(form.element, term.select(Term::int(0)))?),
                        Piece::Slice(Slice { from: Term::int(1), ..all }),
                    ],
                };
                Sym::List(form.op, pieces.into())
            }
            _ => Sym::Atom(sort, term),
        })
    }

    /// A value with its constructor showing, unless it is opaque or built in.
    pub(super) fn view(&mut self, value: &Sym) -> Case<Sym> {
        let value = self.unwrapped(&self.resolve(value)?).and_then(|value| self.resolve(&value))?;
        let Sym::Atom(sort, term) = value else { return Ok(value) };
        let which = |this: &Self, tag: Term, count: usize| {
            for at in 0..count - 1 {
                if this.ask(tag.equals(Term::int(at as i64)))? {
                    return Ok(at);
                }
            }
            Case::Ok(count - 1)
        };
        Ok(match &self.representation(sort)?.layout {
            Layout::Enum(values) => Sym::Node(values[which(self, term, values.len())?], [].into()),
            Layout::Counter(zero, _) if self.ask(term.le(Term::int(0)))? => Sym::Node(*zero, [].into()),
            Layout::Counter(_, successor) => {
                Sym::Node(*successor, [Sym::Atom(sort, term - Term::int(1))].into())
            }
            Layout::Variant(all) => {
                let tag = which(self, term.tag(), all.len())?;
                match all[tag] {
                    Alternative::Injected(lower) => self.wrap(lower, term.field(tag as u32, 0))?,
                    Alternative::Built(op) => {
                        let parts = self.module.arguments(op).iter().zip(0..);
                        let parts = parts.map(|(sort, at)| self.wrap(*sort, term.field(tag as u32, at)));
                        Sym::Node(op, parts.collect::<Outcome<_>>()?)
                    }
                }
            }
            _ => value,
        })
    }

    /// A value in the representation of a sort. Where it is not of that sort, it is not defined.
    pub(super) fn term(&mut self, value: &Sym, sort: SortId) -> Outcome<Checked> {
        let ty = self.type_of(sort)?;
        Ok(match self.by_cases(&|this| this.convert(value, sort).map(Sym::Scalar))? {
            Sym::Scalar(checked) => checked,
            Sym::Stuck(fault) => faulty(&fault, filler(ty)),
            _ => unreachable!("cases of scalars merge"),
        })
    }

    fn convert(&mut self, value: &Sym, sort: SortId) -> Case<Checked> {
        let (representation, value) = (self.representation(sort)?, self.resolve(value)?);
        let ty = representation.ty;
        let misfit = |this: &Self| {
            let message = format!("a value here is not of sort `{}`", this.module.sort(sort).name);
            Err(Pause::Stuck(Arc::new(Remark::new(this.span, message))))
        };
        match (&representation.layout, &value) {
            (_, Sym::Atom(own, term)) if self.type_of(*own)? == ty => return Ok((*term).into()),
            (Layout::Counter(..), Sym::Atom(_, term)) => return Ok((*term).into()),
            (Layout::Same(lower), _) => return self.convert(&value, *lower),
            (Layout::List(form), _) if self.has_sort(&value, sort)? => {
                let pieces = self.pieces(*form, &value)?;
                return Ok(self.list_term(*form, &pieces)?);
            }
            _ => {}
        }
        match (&representation.layout, self.view(&value)?) {
            (Layout::BuiltIn, Sym::Scalar(number)) if ty.is_integer() && !number.term.ty().is_integer() => {
                let whole = number.map(Term::floor);
                if self.ask(whole.term.equals(number.term))? {
                    Ok(Checked { checks: number.checks, ..whole })
                } else {
                    misfit(self)
                }
            }
            (Layout::BuiltIn, Sym::Scalar(scalar)) => Ok(scalar),
            (Layout::Opaque, Sym::Atom(own, term)) if own == sort => Ok(term.into()),
            (Layout::Enum(values), Sym::Node(op, _)) => match values.iter().position(|own| *own == op) {
                Some(at) => Ok(Term::int(at as i64).into()),
                None => misfit(self),
            },
            (Layout::Variant(all), viewed) => {
                for (alternative, tag) in all.iter().zip(0..) {
                    let (sorts, parts) = match (alternative, &viewed) {
                        (Alternative::Built(op), Sym::Node(own, parts)) if op == own => {
                            (self.module.arguments(*op), &parts[..])
                        }
                        (Alternative::Injected(lower), Sym::Scalar(_) | Sym::Atom(..))
                            if self.has_sort(&viewed, *lower)? =>
                        {
                            (std::slice::from_ref(lower), std::slice::from_ref(&viewed))
                        }
                        _ => continue,
                    };
                    let fields = parts
                        .iter()
                        .zip(sorts)
                        .map(|(part, sort)| self.term(part, *sort))
                        .collect::<Outcome<Vec<_>>>()?;
                    let term = Term::construct(ty, tag, fields.iter().map(|field| field.term));
                    return Ok(Checked {
                        term,
                        checks: fields.into_iter().flat_map(|field| field.checks).collect(),
                    });
                }
                misfit(self)
            }
            _ => misfit(self),
        }
    }
}

fn builtin_type(sort: BuiltinSort) -> Type {
    let from = |low| Type::number(true, Some(Term::int(low)), None);
    match sort {
        BuiltinSort::Bool => Type::bool(),
        BuiltinSort::Zero => Type::range(Term::int(0), Term::int(0)),
        BuiltinSort::NzNat => from(1),
        BuiltinSort::Nat => from(0),
        BuiltinSort::NzInt | BuiltinSort::Int => Type::int(),
        BuiltinSort::NzRat | BuiltinSort::Rat => Type::real(),
    }
}

/// The condition that a Boolean or a number is of a built-in sort.
pub(super) fn belongs(value: Term, sort: BuiltinSort) -> Term {
    let ty = builtin_type(sort);
    if ty.is_bool() || value.ty().is_bool() {
        return Term::bool(ty.is_bool() == value.ty().is_bool());
    }
    let is_whole = if ty.is_integer() { value.floor().equals(value) } else { Term::bool(true) };
    let is_allowed = if matches!(sort, BuiltinSort::NzInt | BuiltinSort::NzRat) {
        !value.equals(Term::int(0))
    } else {
        ty.contains(value)
    };
    is_whole & is_allowed
}
