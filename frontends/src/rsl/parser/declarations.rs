//! Modules, classes and their declarations.

use std::rc::Rc;

use super::Parser;
use crate::Outcome;
use crate::rsl::syntax::{Class, Declaration, Field, Form, Module, Name, Scheme, ValueDefinition};

impl Parser<'_> {
    pub(super) fn module(&mut self) -> Outcome<Module> {
        let starts = |this: &Self| this.is("scheme") || this.is("object");
        let context = if starts(self) { Vec::new() } else { self.separated(",", Self::context_file)? };
        if !starts(self) {
            return self.expected("`scheme` or `object`");
        }
        let mut declarations = Vec::new();
        while starts(self) {
            self.section(&mut declarations)?;
        }
        Ok(Module { context, declarations })
    }

    /// `T`, or `../shared/T`.
    fn context_file(&mut self) -> Outcome<Name> {
        let (start, mut text) = (self.span(), String::new());
        while self.is("/") || matches!(self.peek(1).text, "/" | "-") || self.is("-") {
            text += self.peek(0).text;
            self.at += 1;
        }
        if !self.is_name(0) {
            return self.expected("`scheme`, `object` or the name of a module");
        }
        text += &self.name()?.text;
        Ok(Name { text, span: self.since(start) })
    }

    fn class(&mut self) -> Outcome<Class> {
        self.nested(|this| {
            let inner = |this: &mut Self| this.expect("in").and_then(|()| this.class()).map(Box::new);
            Ok(if this.eat("class") {
                let mut declarations = Vec::new();
                while !this.eat("end") {
                    this.section(&mut declarations)?;
                }
                Class::Basic(declarations)
            } else if this.eat("extend") {
                Class::Extend(this.before("with", Self::class)?.into(), this.class()?.into())
            } else if this.eat("hide") {
                Class::Hide(this.separated(",", Self::name)?, inner(this)?)
            } else if this.eat("use") {
                let pair = |this: &mut Self| Ok((this.before("for", Self::name)?, this.name()?));
                Class::Rename(this.separated(",", pair)?, inner(this)?)
            } else if this.eat("with") {
                Class::With(this.separated(",", Self::qualified)?, inner(this)?)
            } else if this.is_name(0) {
                let scheme = this.qualified()?;
                Class::Instance(
                    scheme,
                    this.after("(", |this| this.until(")", Self::qualified))?.unwrap_or_default(),
                )
            } else {
                return this.expected("`class`, `extend`, `hide` or the name of a scheme");
            })
        })
    }

    /// A keyword and the definitions after it.
    fn section(&mut self, declarations: &mut Vec<Declaration>) -> Outcome<()> {
        let keyword = self.peek(0);
        if self.is("variable") || self.is("channel") {
            return self.unsupported("variables and channels outside a `transition_system`");
        }
        let sections =
            ["scheme", "object", "type", "value", "axiom", "test_case", "transition_system", "ltl_assertion"];
        if !sections.iter().any(|section| self.eat(section)) {
            return self.expected("`,`, `end` or a declaration such as `type` or `value`");
        }
        loop {
            match keyword.text {
                "scheme" => declarations.push(Declaration::Scheme(self.scheme()?)),
                "object" => {
                    declarations.push(self.object().map(|(name, class)| Declaration::Object(name, class))?)
                }
                "type" => declarations.push(self.type_definition()?),
                "value" => self.value_definition(declarations)?,
                "transition_system" => declarations.push(Declaration::System(self.transition_system()?)),
                "ltl_assertion" => declarations.push(Declaration::Assertion {
                    name: self.label()?,
                    system: self.before("|-", Self::qualified)?,
                    formula: self.expr()?,
                }),
                _ => {
                    self.label()?;
                    let expr = self.expr()?;
                    let is_axiom = keyword.text == "axiom";
                    declarations.push(if is_axiom {
                        Declaration::Axiom(expr)
                    } else {
                        Declaration::TestCases(keyword.span)
                    });
                }
            }
            if !(self.eat(",") || (keyword.text == "transition_system" && self.is("["))) {
                return Ok(());
            }
        }
    }

    fn scheme(&mut self) -> Outcome<Scheme> {
        let name = self.name()?;
        let parameters = self.after("(", |this| this.until(")", Self::object))?.unwrap_or_default();
        self.expect("=")?;
        Ok(Scheme { name, parameters, body: self.class()? })
    }

    fn object(&mut self) -> Outcome<(Name, Class)> {
        let name = self.name()?;
        if self.is("[") {
            return self.unsupported("arrays of objects");
        }
        self.expect(":")?;
        Ok((name, self.class()?))
    }

    fn type_definition(&mut self) -> Outcome<Declaration> {
        let name = self.name()?;
        if self.eat("=") {
            let ty = self.type_expr()?;
            if self.is("|") {
                return self.unsupported("union types, unlike variants with `==`,");
            }
            return Ok(Declaration::Abbreviation(name, ty));
        }
        let mut forms = Vec::new();
        if self.eat("==") {
            forms = self.separated("|", |this| {
                let constructor = this.name()?;
                let fields = this.after("(", |this| this.until(")", Self::field))?.unwrap_or_default();
                Ok(Form { constructor, fields })
            })?;
        } else if self.eat("::") {
            let mut fields = vec![self.field()?];
            while self.is_name(0) || ["Bool", "Int", "Nat", "{|", "("].contains(&self.peek(0).text) {
                fields.push(self.field()?);
            }
            forms.push(Form {
                constructor: Name { text: format!("mk_{}", name.text), span: name.span },
                fields,
            });
        }
        Ok(Declaration::Data(name, forms))
    }

    fn field(&mut self) -> Outcome<Field> {
        let destructor = (self.peek(1).text == ":").then(|| self.before(":", Self::name)).transpose()?;
        Ok(Field { destructor, ty: self.type_expr()?, reconstructor: self.after("<->", Self::name)? })
    }

    fn value_definition(&mut self, declarations: &mut Vec<Declaration>) -> Outcome<()> {
        let names = self.separated(",", |this| Ok((this.name()?, this.indices()?)))?;
        self.expect(":")?;
        let ty = Rc::new(self.type_expr()?);
        let (mut parameter, mut body, mut precondition) = (None, None, None);
        if let [(name, _)] = &names[..] {
            if self.is_name(0) {
                if self.name()?.text != name.text {
                    self.at -= 1;
                    return self.expected(&format!("`,` or the definition of `{}`", name.text));
                }
                if !self.is("(") {
                    return self.expected("`(`");
                }
                parameter = Some(self.pattern()?);
                match self.peek(0).text {
                    "(" => return self.unsupported("curried functions"),
                    "as" | "post" => return self.unsupported("functions defined by `post`"),
                    _ => self.expect("is")?,
                }
                body = Some(self.expr()?);
                precondition = self.after("pre", Self::expr)?;
            } else {
                body = self.after("=", Self::expr)?;
            }
        }
        declarations.extend(names.into_iter().map(|(name, indices)| {
            let (parameter, body, precondition) = (parameter.take(), body.take(), precondition.take());
            Declaration::Value(ValueDefinition {
                name,
                indices,
                ty: ty.clone(),
                parameter,
                body,
                precondition,
            })
        }));
        declarations.extend(self.after(":-", Self::expr)?.map(Declaration::Axiom));
        Ok(())
    }
}
