//! Runs a parsed template. What rests on a condition that is not known is written as doubtful.

use super::functions::Caller;
use super::parse::{self, Base, Definitions, Operand, Part, Pipeline};
use super::value::{Data, Value};
use super::{Error, MAX_BYTES, MAX_DEPTH, MAX_STEPS, Syntax, functions};
use crate::base::source::Span;
use crate::load::eval::draft::Draft;
use crate::load::eval::{Traced, Traces};

pub struct Execution<'a> {
    syntax: Syntax,
    traces: &'a Traces<'a>,
    definitions: Definitions,
    /// The innermost last.
    variables: Vec<(String, Value)>,
    draft: Draft,
    /// How many of the conditions around the current action are not known.
    doubts: usize,
    /// A doubtful branch has left the current loop, or a turn of it.
    may_have_left_loop: bool,
    steps: usize,
    depth: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Flow {
    Next,
    Break,
    Continue,
}

impl Caller for Execution<'_> {
    fn syntax(&self) -> Syntax {
        self.syntax
    }

    fn traces(&self) -> &Traces<'_> {
        self.traces
    }

    fn fill(&mut self, text: &str, place: Span, dot: &Value) -> Result<Traced, Error> {
        self.spend(text.len() / 8)?;
        let parts = parse::parse(text, place, &mut self.definitions, self.traces.sources)?;
        self.capture(&parts, dot)
    }

    fn include(&mut self, name: &str, dot: &Value) -> Result<Traced, Error> {
        match self.definitions.get(name).cloned() {
            Some(parts) => self.capture(&parts, dot),
            // A file of helpers may define it.
            None => Ok(Value::unknown(name, dot.span).printed()),
        }
    }

    fn is_in_doubt(&self) -> bool {
        self.doubts > 0 || self.may_have_left_loop
    }

    fn weigh(&mut self, value: &Value) -> Result<(), Error> {
        self.depth += 1;
        let length = if let Data::Text(traced) = &value.data { traced.text.len() } else { 0 };
        let result =
            self.spend(1 + length / 16).and_then(|()| value.members().iter().try_for_each(|it| self.weigh(it)));
        self.depth -= 1;
        result
    }
}

impl<'a> Execution<'a> {
    pub fn new(syntax: Syntax, traces: &'a Traces<'a>) -> Self {
        Self {
            syntax,
            traces,
            definitions: Definitions::default(),
            variables: Vec::new(),
            draft: Draft::default(),
            doubts: 0,
            may_have_left_loop: false,
            steps: 0,
            depth: 0,
        }
    }

    fn capture(&mut self, parts: &[Part], dot: &Value) -> Result<Traced, Error> {
        let draft = std::mem::take(&mut self.draft);
        let variables = std::mem::replace(&mut self.variables, vec![("$".into(), dot.clone())]);
        let flow = self.run(parts, dot);
        self.variables = variables;
        let written = std::mem::replace(&mut self.draft, draft);
        flow.map(|_| written.finish())
    }

    pub fn spend(&mut self, steps: usize) -> Result<(), Error> {
        self.steps = self.steps.saturating_add(steps);
        if self.steps > MAX_STEPS || self.depth > MAX_DEPTH { Err(Error::Limit) } else { Ok(()) }
    }

    fn run(&mut self, parts: &[Part], dot: &Value) -> Result<Flow, Error> {
        let scope = self.variables.len();
        self.depth += 1;
        let mut flow = self.spend(1).map(|()| Flow::Next);
        for part in parts {
            if flow != Ok(Flow::Next) {
                break;
            }
            flow = self.run_part(part, dot);
        }
        self.depth -= 1;
        self.variables.truncate(scope);
        flow
    }

    fn write(&mut self, text: &Traced) -> Result<Flow, Error> {
        self.draft.traced.append(text);
        if self.draft.traced.text.len() > MAX_BYTES {
            return Err(Error::Limit);
        }
        self.spend(1 + text.text.len() / 16).map(|()| Flow::Next)
    }

    fn run_part(&mut self, part: &Part, dot: &Value) -> Result<Flow, Error> {
        let scope = self.variables.len();
        let flow = match part {
            Part::Text(text) => self.write(text),
            Part::Action(pipeline) => return self.run_action(pipeline, dot),
            Part::Choice { condition, moves_dot, body, otherwise } => {
                let value = self.pipeline(condition, dot)?;
                let inner = if *moves_dot { &value } else { dot };
                match value.truth() {
                    Some(true) => self.run(body, inner),
                    Some(false) => self.run(otherwise, dot),
                    None => self.run_in_doubt(&[(body, inner), (otherwise, dot)], condition.span),
                }
            }
            Part::Range { collection, body, otherwise } => self.run_loop(collection, body, otherwise, dot),
            Part::Call { name, argument } => {
                let argument = self.pipeline(argument, dot)?;
                let text = self.include(name, &argument)?;
                self.write(&text)
            }
            Part::Break => Ok(Flow::Break),
            Part::Continue => Ok(Flow::Continue),
        };
        self.variables.truncate(scope);
        flow
    }

    fn run_action(&mut self, pipeline: &Pipeline, dot: &Value) -> Result<Flow, Error> {
        let value = self.pipeline(pipeline, dot)?;
        if !pipeline.variables.is_empty() {
            return Ok(Flow::Next);
        }
        self.weigh(&value)?;
        match value.data {
            Data::Nil => self.write(&Value::string("<no value>", pipeline.span).printed()),
            Data::Unknown(_) => self.write(&Value { span: pipeline.span, ..value }.printed()),
            _ => self.write(&value.printed()),
        }
    }

    /// Every branch runs, and what they write and assign is doubtful.
    fn run_in_doubt(&mut self, branches: &[(&[Part], &Value)], condition: Span) -> Result<Flow, Error> {
        let start = self.draft.traced.text.len();
        self.doubts += 1;
        for (parts, dot) in branches {
            let end = self.draft.traced.text.len();
            match self.run(parts, dot) {
                Err(Error::Limit) => return Err(Error::Limit),
                // A branch that fails is not the one that is taken, or nothing is deployed.
                Err(Error::Invalid(_)) => self.draft.truncate(end),
                Ok(flow) => self.may_have_left_loop |= flow != Flow::Next,
            }
        }
        self.doubts -= 1;
        if self.draft.traced.text.len() > start {
            self.draft.doubt(start, condition);
        }
        Ok(Flow::Next)
    }

    fn run_loop(&mut self, pipeline: &Pipeline, body: &[Part], otherwise: &[Part], dot: &Value) -> Result<Flow, Error> {
        let collection = self.commands(pipeline, dot)?;
        let turns = turns(&collection)?;
        self.spend(turns.len())?;
        if turns.is_empty() {
            return self.run(otherwise, dot);
        }
        let (start, scope) = (self.draft.traced.text.len(), self.variables.len());
        let outer_loop_was_left = self.may_have_left_loop;
        for (key, item) in turns {
            let is_doubtful = key.is_unknown();
            let values = [key, item.clone()].into_iter().skip(2 - pipeline.variables.len());
            self.variables.extend(pipeline.variables.iter().cloned().zip(values));
            let flow =
                if is_doubtful { self.run_in_doubt(&[(body, &item)], pipeline.span)? } else { self.run(body, &item)? };
            self.variables.truncate(scope);
            if flow == Flow::Break {
                break;
            }
        }
        if std::mem::replace(&mut self.may_have_left_loop, outer_loop_was_left) {
            self.draft.doubt(start, pipeline.span);
        }
        Ok(Flow::Next)
    }

    fn pipeline(&mut self, pipeline: &Pipeline, dot: &Value) -> Result<Value, Error> {
        let value = self.commands(pipeline, dot)?;
        for name in &pipeline.variables {
            if !pipeline.reassigns {
                self.variables.push((name.clone(), value.clone()));
            } else if self.is_in_doubt() {
                *self.variable(name)? = Value::unknown(name, pipeline.span);
            } else {
                *self.variable(name)? = value.clone();
            }
        }
        Ok(value)
    }

    fn variable(&mut self, name: &str) -> Result<&mut Value, Error> {
        let found = self.variables.iter_mut().rfind(|(declared, _)| declared == name);
        found.map(|(_, value)| value).ok_or_else(|| Error::Invalid(format!("the variable `{name}` is not declared")))
    }

    fn commands(&mut self, pipeline: &Pipeline, dot: &Value) -> Result<Value, Error> {
        let mut piped = None;
        for command in &pipeline.commands {
            piped = Some(match &command[..] {
                [Operand { base: Base::Function(name), fields }, operands @ ..] if fields.is_empty() => {
                    self.call(name, operands, piped, dot, pipeline.span)?
                }
                [only] if piped.is_none() => self.operand(only, dot, pipeline.span)?,
                // A method, such as helmfile's `.Environment.KubeContext`, is not followed.
                _ => Value::unknown("method", pipeline.span),
            });
        }
        piped.ok_or_else(|| Error::invalid("a value is missing"))
    }

    fn call(
        &mut self,
        name: &str,
        operands: &[Operand],
        piped: Option<Value>,
        dot: &Value,
        span: Span,
    ) -> Result<Value, Error> {
        self.spend(1)?;
        let mut arguments = Vec::new();
        for operand in operands {
            let argument = self.operand(operand, dot, span)?;
            let is_decided = matches!(name, "and" | "or") && argument.truth() != Some(name == "and");
            if is_decided {
                return Ok(if argument.truth().is_some() { argument } else { Value::unknown(name, span) });
            }
            arguments.push(argument);
        }
        arguments.extend(piped);
        functions::call(name, &arguments, span, self)
    }

    fn operand(&mut self, operand: &Operand, dot: &Value, span: Span) -> Result<Value, Error> {
        let mut value = match &operand.base {
            Base::Dot => dot.clone(),
            Base::Constant(constant) => constant.clone(),
            Base::Variable(name) => self.variable(name)?.clone(),
            Base::Function(name) => self.call(name, &[], None, dot, span)?,
            Base::Nested(inner) => self.pipeline(inner, dot)?,
        };
        let is_strict = self.syntax != Syntax::Go;
        // Go tells a key that is set to null, of which no field can be taken, from one that is missing.
        let mut is_set_to_null = false;
        for field in &operand.fields {
            let found = value.get(field);
            let is_lenient = !is_strict && (value.as_map().is_some() || value.is_nil() && !is_set_to_null);
            if found.is_none() && !is_lenient {
                return Err(Error::Invalid(format!("there is no value for `.{field}`")));
            }
            is_set_to_null = found.is_some();
            value = found.unwrap_or(Value { data: Data::Nil, span });
        }
        Ok(value)
    }
}

/// The key and the item of each turn. An unknown key marks a turn that stands for any number.
fn turns(collection: &Value) -> Result<Vec<(Value, Value)>, Error> {
    let span = collection.span;
    let whole = |number| Value { data: Data::Int(number), span };
    let unknown_turn = || (Value::unknown("key", span), Value::unknown("item", span));
    Ok(match &collection.data {
        Data::Nil => Vec::new(),
        Data::Unknown(_) => vec![unknown_turn()],
        Data::Int(count) => (0..*count).take(MAX_STEPS + 1).map(|turn| (whole(turn), whole(turn))).collect(),
        Data::List(items) => {
            let turn = |(item, position): (&Value, i64)| {
                if item.is_unknown() { unknown_turn() } else { (whole(position), item.clone()) }
            };
            items.iter().zip(0..).map(turn).collect()
        }
        Data::Map(map) => {
            let map = map.borrow();
            let known = map.entries.iter().map(|(key, item)| (Value::string(key, item.span), item.clone()));
            known.chain(map.is_open.then(unknown_turn)).collect()
        }
        _ => return Err(Error::invalid("`range` is given neither a list nor a map")),
    })
}
