//! Classes as scopes, and what their names stand for.

use std::collections::BTreeMap;

use polytick_ir::{Span, descend, unknown_name};

use super::Checker;
use super::types::TypeEntry;
use crate::diagnostics::{counted, fail};
use crate::rsl::program::{Body, Data, Rule, TransitionSystem, Ty};
use crate::rsl::syntax::{Class, Declaration, Form, Module, Name, Qualified, Scheme};
use crate::{Outcome, limits};

#[derive(Clone, Copy)]
pub(super) enum Entity<'a> {
    /// With the scope of its declaration.
    Scheme(&'a Scheme, usize),
    /// By the scope that holds what it offers.
    Object(usize),
    Type(usize),
    Function(usize),
    System(usize),
}

type Names<'a> = BTreeMap<&'a str, Vec<Entity<'a>>>;

#[derive(Default)]
pub(super) struct Scope<'a> {
    pub names: Names<'a>,
    parent: Option<usize>,
}

impl Entity<'_> {
    fn kind(self) -> &'static str {
        match self {
            Entity::Scheme(..) => "scheme",
            Entity::Object(_) => "object",
            Entity::Type(_) => "type",
            Entity::Function(_) => "value",
            Entity::System(_) => "transition system",
        }
    }
}

impl<'a> Checker<'a> {
    /// Declares the global modules and one instance of the last. The last scope sees all that this offers.
    pub(super) fn declare_modules(&mut self, modules: &'a [Module]) -> Outcome<Span> {
        let root = self.new_scope(None, Names::new());
        for module in modules {
            self.declare_all(&module.declarations, root)?;
        }
        let (name, names) = match modules.last().and_then(|module| module.declarations.last()) {
            Some(Declaration::Scheme(scheme)) if scheme.parameters.is_empty() => {
                (&scheme.name, self.class(&scheme.body, root)?)
            }
            Some(Declaration::Scheme(Scheme { name, .. })) => {
                return fail(
                    name.span,
                    format!("`{}` has parameters; check a module that instantiates it", name.text),
                );
            }
            Some(Declaration::Object(name, _)) => {
                (name, self.scopes[self.object(root, &[], name)?].names.clone())
            }
            _ => return fail(Span::default(), "there is no scheme"),
        };
        self.program.name.clone_from(&name.text);
        self.new_scope(Some(root), names);
        Ok(name.span)
    }

    fn new_scope(&mut self, parent: Option<usize>, names: Names<'a>) -> usize {
        self.scopes.push(Scope { names, parent });
        self.scopes.len() - 1
    }

    /// What a fresh instance of a class offers.
    fn class(&mut self, class: &'a Class, outer: usize) -> Outcome<Names<'a>> {
        let take = |names: &mut Names<'a>, name: &Name| match names.remove(name.text.as_str()) {
            Some(entities) => Ok(entities),
            None => fail(name.span, unknown_name("name", &name.text, names.keys().copied())),
        };
        descend(|| match class {
            Class::Basic(declarations) => {
                let scope = self.new_scope(Some(outer), Names::new());
                self.declare_all(declarations, scope)?;
                Ok(self.scopes[scope].names.clone())
            }
            Class::Extend(base, extension) => {
                let mut names = self.class(base, outer)?;
                let scope = self.new_scope(Some(outer), names.clone());
                merge(&mut names, self.class(extension, scope)?);
                Ok(names)
            }
            Class::Hide(hidden, inner) => {
                let mut names = self.class(inner, outer)?;
                hidden.iter().try_for_each(|name| take(&mut names, name).map(drop))?;
                Ok(names)
            }
            Class::Rename(pairs, inner) => {
                let mut names = self.class(inner, outer)?;
                let renamed = pairs.iter().map(|(new, old)| Ok((new.text.as_str(), take(&mut names, old)?)));
                let renamed = renamed.collect::<Outcome<_>>()?;
                merge(&mut names, renamed);
                Ok(names)
            }
            Class::With(objects, inner) => {
                let mut opened = Names::new();
                for path in objects {
                    merge(
                        &mut opened,
                        self.scopes[self.object(outer, &path.objects, &path.name)?].names.clone(),
                    );
                }
                let scope = self.new_scope(Some(outer), opened);
                self.class(inner, scope)
            }
            Class::Instance(path, arguments) => self.instance(path, arguments, outer),
        })
    }

    fn instance(&mut self, path: &Qualified, arguments: &[Qualified], outer: usize) -> Outcome<Names<'a>> {
        let Name { text, span } = &path.name;
        let Entity::Scheme(scheme, home) = self.find(outer, &path.objects, &path.name, "scheme")? else {
            unreachable!("found by its kind")
        };
        if scheme.parameters.len() != arguments.len() {
            let wanted = counted(scheme.parameters.len(), "object");
            return fail(*span, format!("`{text}` takes {wanted}, not {}", arguments.len()));
        }
        if self.depth == limits::INCLUDES || self.scopes.len() > limits::CLASSES {
            let (depth, count) = (limits::INCLUDES, limits::CLASSES);
            return fail(
                *span,
                format!("instances of `{text}` pass the limit of {depth} levels or {count} classes"),
            );
        }
        let mut names = Names::new();
        for ((name, _), argument) in scheme.parameters.iter().zip(arguments) {
            names.insert(
                &name.text,
                vec![Entity::Object(self.object(outer, &argument.objects, &argument.name)?)],
            );
        }
        let scope = self.new_scope(Some(home), names);
        self.depth += 1;
        let names = self.class(&scheme.body, scope);
        self.depth -= 1;
        names
    }

    fn declare_all(&mut self, declarations: &'a [Declaration], scope: usize) -> Outcome<()> {
        for declaration in declarations {
            let mut id = 0;
            match declaration {
                Declaration::Scheme(scheme) => {
                    self.declare(scope, &scheme.name, Entity::Scheme(scheme, scope))?
                }
                Declaration::Object(name, class) => {
                    let names = self.class(class, scope)?;
                    let object = self.new_scope(None, names);
                    self.declare(scope, name, Entity::Object(object))?;
                }
                Declaration::Abbreviation(name, ty) => {
                    id = self.types.len();
                    self.types.push(TypeEntry::Written(name, ty, scope));
                    self.declare(scope, name, Entity::Type(id))?;
                }
                Declaration::Data(name, forms) => {
                    id = self.program.functions.len();
                    self.declare_data(name, forms, scope)?;
                }
                Declaration::Value(value) => {
                    id = self.declare_function(scope, &value.name, Body::Axiomatic)?
                }
                Declaration::System(system) => {
                    id = self.program.systems.len();
                    let (name, rules) = (system.name.text.clone(), Rule::Choice(Vec::new()));
                    self.program.systems.push(TransitionSystem {
                        name,
                        constraint: None,
                        rules,
                        is_star: system.is_star,
                    });
                    self.system_scopes.push(scope);
                    self.declare(scope, &system.name, Entity::System(id))?;
                }
                Declaration::TestCases(span) => self.warn(*span, "test cases are not run"),
                Declaration::Axiom(_) | Declaration::Assertion { .. } => {}
            }
            self.declarations.push((declaration, scope, id));
        }
        Ok(())
    }

    /// The constructors come first among the functions, and then those on fields.
    fn declare_data(&mut self, name: &'a Name, forms: &'a [Form], scope: usize) -> Outcome<()> {
        let data = self.program.data.len();
        self.program.data.push(Data { name: name.text.clone(), forms: Vec::new() });
        self.types.push(TypeEntry::Known(Ty::Data(data)));
        self.declare(scope, name, Entity::Type(self.types.len() - 1))?;
        for (tag, form) in forms.iter().enumerate() {
            self.declare_function(scope, &form.constructor, Body::Constructor(data, tag))?;
        }
        for (name, replaces, sites) in field_functions(forms) {
            self.declare_function(
                scope,
                name,
                if replaces { Body::Reconstructor(sites) } else { Body::Destructor(sites) },
            )?;
        }
        Ok(())
    }

    fn declare_function(&mut self, scope: usize, name: &'a Name, body: Body) -> Outcome<usize> {
        let id = self.new_function(name, body);
        self.declare(scope, name, Entity::Function(id)).map(|()| id)
    }

    fn declare(&mut self, scope: usize, name: &'a Name, entity: Entity<'a>) -> Outcome<()> {
        let known = self.scopes[scope].names.entry(&name.text).or_default();
        if !matches!(entity, Entity::Function(_)) && known.iter().any(|other| other.kind() == entity.kind()) {
            return fail(name.span, format!("the {} `{}` is declared twice", entity.kind(), name.text));
        }
        known.push(entity);
        Ok(())
    }

    /// The scopes in which a name behind these objects is looked for, from the innermost.
    fn searched(&self, scope: usize, objects: &[Name]) -> Outcome<impl Iterator<Item = &Names<'a>>> {
        let start = objects.iter().try_fold(scope, |scope, name| self.object(scope, &[], name))?;
        Ok(std::iter::successors(Some(start), |at| self.scopes[*at].parent).map(|at| &self.scopes[at].names))
    }

    /// The names of one kind that can be seen.
    pub(super) fn visible(&self, scope: usize, objects: &[Name], kind: &str) -> Outcome<Vec<&'a str>> {
        let all = self.searched(scope, objects)?.flatten();
        Ok(all
            .filter(|(_, entities)| entities.iter().any(|one| one.kind() == kind))
            .map(|(name, _)| *name)
            .collect())
    }

    pub(super) fn find(
        &self,
        scope: usize,
        objects: &[Name],
        name: &Name,
        kind: &str,
    ) -> Outcome<Entity<'a>> {
        for named in self.searched(scope, objects)?.filter_map(|names| names.get(name.text.as_str())) {
            match named.iter().filter(|entity| entity.kind() == kind).collect::<Vec<_>>()[..] {
                [] => {}
                [only] => return Ok(*only),
                _ => return fail(name.span, format!("there is more than one {kind} `{}`", name.text)),
            }
        }
        fail(name.span, unknown_name(kind, &name.text, self.visible(scope, objects, kind)?))
    }

    fn object(&self, scope: usize, objects: &[Name], name: &Name) -> Outcome<usize> {
        let Entity::Object(id) = self.find(scope, objects, name, "object")? else {
            unreachable!("found by its kind")
        };
        Ok(id)
    }

    /// The functions of a name, scope by scope from the innermost.
    pub(super) fn functions_named(&self, scope: usize, path: &Qualified) -> Outcome<Vec<Vec<usize>>> {
        let named =
            self.searched(scope, &path.objects)?.filter_map(|names| names.get(path.name.text.as_str()));
        Ok(named.map(|entities| functions_among(entities)).collect())
    }

    /// Fails if one class has two values that no use could tell apart.
    pub(super) fn distinct_overloads(&self) -> Outcome<()> {
        for entities in self.scopes.iter().flat_map(|scope| scope.names.values()) {
            let mut seen = ahash::AHashSet::new();
            for function in functions_among(entities).into_iter().map(|id| &self.program.functions[id]) {
                if !seen.insert((
                    function.is_constant,
                    function.parameter.maximal(),
                    function.result.maximal(),
                )) {
                    return fail(
                        function.name.span,
                        format!("`{}` is declared twice with one type", function.name.text),
                    );
                }
            }
        }
        Ok(())
    }
}

fn functions_among(entities: &[Entity]) -> Vec<usize> {
    entities
        .iter()
        .filter_map(|entity| if let Entity::Function(id) = entity { Some(*id) } else { None })
        .collect()
}

fn merge<'a>(names: &mut Names<'a>, more: Names<'a>) {
    for (name, entities) in more {
        names.entry(name).or_default().extend(entities);
    }
}

/// A name, whether it is a reconstructor, and the forms and positions of its field.
type FieldFunction<'a> = (&'a Name, bool, Vec<(usize, usize)>);

pub(super) fn field_functions(forms: &[Form]) -> Vec<FieldFunction<'_>> {
    let mut functions: Vec<FieldFunction> = Vec::new();
    for (tag, form) in forms.iter().enumerate() {
        for (at, field) in form.fields.iter().enumerate() {
            for (name, replaces) in [(&field.destructor, false), (&field.reconstructor, true)] {
                let Some(name) = name else { continue };
                let is_shared = |(other, kind, sites): &&mut FieldFunction| {
                    other.text == name.text && *kind == replaces && sites.iter().all(|(form, _)| *form != tag)
                };
                match functions.iter_mut().find(is_shared) {
                    Some((.., sites)) => sites.push((tag, at)),
                    None => functions.push((name, replaces, vec![(tag, at)])),
                }
            }
        }
    }
    functions
}
