//! A specification and a request, to a model.

use std::path::Path;
use std::sync::Arc;

use polytick_ir::{Sources, Span};

use super::lower::{Job, Layout, Lowered, Question, lower};
use super::ots::{Lemma, Ots};
use super::read::{Text, read_all};
use super::roles::Roles;
use super::spec::Module;
use super::vocabulary::ListWords;
use crate::diagnostics::{Diagnostics, fail};
use crate::{Model, Outcome, Request, candidate_name, file};

/// Reads a CafeOBJ specification, and the files in `folder` that it names.
pub fn load_cafe(
    name: &str,
    text: &str,
    folder: Option<&Path>,
    request: &Request,
) -> Result<Model, Diagnostics> {
    if request.config.is_some() {
        return Err(Diagnostics::unplaced("`--config` does not apply to a CafeOBJ specification"));
    }
    let lemmas = request
        .lemmas
        .as_deref()
        .map(|path| file::read(path).map(|text| (path.display().to_string(), text, path.parent())));
    let lemmas = lemmas.transpose().map_err(Diagnostics::unplaced)?;
    let mut texts = vec![Text { name, text, folder }];
    texts.extend(lemmas.iter().map(|(name, text, folder)| Text { name, text, folder: *folder }));
    let mut sources = Sources::default();
    model(&texts, request, &mut sources).map_err(|error| Diagnostics { sources, errors: vec![error] })
}

fn model(texts: &[Text], request: &Request, sources: &mut Sources) -> Outcome<Model> {
    let specification = read_all(texts, sources)?;
    let whole: Vec<_> = specification.modules().iter().filter(|module| !module.parameterised).collect();
    if whole.is_empty() {
        return fail(Span::default(), format!("`{}` defines no module without parameters", texts[0].name));
    }
    let mut module =
        specification.flatten(&whole.iter().map(|module| module.name.as_str()).collect::<Vec<_>>())?;
    let roles = Roles::of(&module)?;

    let candidate = |(position, text): (usize, &String)| {
        given(&module, &roles, sources, "--invariant", candidate_name(position), text)
    };
    let candidates = request.invariants.iter().enumerate().map(candidate).collect::<Outcome<Vec<_>>>()?;
    let init = request
        .init
        .as_ref()
        .map(|text| given(&module, &roles, sources, "--init", "init".into(), text))
        .transpose()?;
    let is_eligible = |place: Span| {
        texts.get(1).is_none_or(|lemmas| sources.get(place).is_some_and(|source| source.name == lemmas.name))
    };
    let job = Job {
        module: &module,
        roles: &roles,
        modules: &specification.modules().iter().map(|module| module.span).collect::<Vec<_>>(),
        sources,
        request,
        candidates: &candidates,
        is_eligible: &is_eligible,
        init: init.as_ref(),
    };
    let Lowered { system, init, meanings, warnings } = lower(&job)?;

    let mut list_words = ahash::AHashMap::new();
    for observer in &roles.observers {
        if let Layout::List(form) = meanings.representations[&module.range(*observer)].layout
            && !list_words.contains_key(&form.op)
        {
            list_words.extend(ListWords::add(&mut module, form).map(|words| (form.op, words)));
        }
    }
    let of_system =
        whole.iter().skip_while(|own| own.name != module.sort(roles.state).home).map(|own| own.name.as_str());
    let opened = Some(of_system.collect::<Vec<_>>().join(" + ")).filter(|sum| !sum.is_empty());
    let opened = opened.unwrap_or_else(|| whole[whole.len() - 1].name.clone());
    let ots = Some(Arc::new(Ots { module, roles, meanings, list_words, opened }));
    Ok(Model { init, ots, warnings: [specification.warnings, warnings].concat(), ..Model::of(system) })
}

/// A condition from the command line.
fn given(
    module: &Module,
    roles: &Roles,
    sources: &mut Sources,
    option: &str,
    name: String,
    text: &str,
) -> Outcome<Question> {
    let span = file::register(sources, option, text).or_else(|cause| fail(Span::default(), cause))?;
    let body = module.parse(span, sources)?;
    if body.sort() != module.truth() {
        return fail(
            span,
            format!("expected a condition, but this is of sort `{}`", module.sort(body.sort()).name),
        );
    }
    let variables = body.variables();
    let mut states = variables.iter().filter(|variable| module.connected(variable.sort(), roles.state));
    let stand_in = body.subterms().find(|term| term.head().is_some_and(|op| roles.is_stand_in(module, op)));
    if let Some(other) = states.nth(1).or(stand_in) {
        let sort = &module.sort(roles.state).name;
        return fail(
            other.span(),
            format!("a condition speaks of one state, by a variable such as `S:{sort}`"),
        );
    }
    Ok(Question { lemma: Lemma { name, variables, body, declared: None }, span, is_asked: true })
}
