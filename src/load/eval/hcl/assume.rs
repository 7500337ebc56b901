//! Evaluating a module as it would be if its conditions went another way.

use std::rc::Rc;

use hcl_edit::expr::{Conditional, Expression};
use rustc_hash::{FxHashMap, FxHashSet};

use super::module::Block;
use super::value::{Evaluated, Failed, Turn, Value};
use super::{Context, Instance};
use crate::base::source::Span;

/// One side of a conditional or of an `if` directive, the body of a loop, a fallback, or the defaults of a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Branch {
    pub condition: Span,
    /// The value of the condition that takes it.
    pub truth: bool,
    pub body: Span,
}

/// What an instance of a module is told of its conditions, and what it notes of them.
#[derive(Clone, Default)]
pub(super) struct Conditions {
    /// By the condition's text. `None` makes it unknown.
    assumed: FxHashMap<String, Option<bool>>,
    /// What an assumed condition refers to. It has other values where the condition holds.
    hidden: Vec<String>,
    evaluated: FxHashSet<String>,
    /// Whether each branch that was met was ever certain to be taken.
    branches: FxHashMap<Branch, bool>,
    /// The sides of conditionals that are being evaluated although they may not be taken.
    entered: Vec<Branch>,
    /// Those that had been entered when each branch was first met.
    reached_through: FxHashMap<Branch, Vec<Branch>>,
}

impl Conditions {
    fn assume(&mut self, condition: &str, truth: Option<bool>) {
        let references = condition.split(|c: char| !c.is_alphanumeric() && !"_.-".contains(c));
        self.hidden.extend(references.filter(|name| !name.is_empty()).map(String::from));
        self.assumed.insert(condition.into(), truth);
    }
}

impl Context<'_> {
    /// The condition of a conditional, a `for` or an `if` directive.
    pub(super) fn condition(&self, expression: &Expression) -> Evaluated {
        let span = self.span(expression);
        let text = self.run.sources().text(span);
        let mut conditions = self.instance.conditions.borrow_mut();
        if !conditions.evaluated.contains(text) {
            conditions.evaluated.insert(text.into());
        }
        let assumed = conditions.assumed.get(text).copied();
        drop(conditions);
        match assumed {
            Some(Some(truth)) => Ok(Value::boolean(truth, span)),
            Some(None) => Ok(Value::unknown("switch", span)),
            None => self.evaluate(expression),
        }
    }

    /// `bodies` are the sides for true and for false, and `outcome` is what the condition came to.
    pub(super) fn note_branches(&self, condition: Span, bodies: [Option<Span>; 2], outcome: Option<bool>) {
        let Conditions { branches, entered, reached_through, .. } = &mut *self.instance.conditions.borrow_mut();
        for (truth, body) in [true, false].into_iter().zip(bodies) {
            let Some(body) = body else { continue };
            let branch = Branch { condition, truth, body };
            *branches.entry(branch).or_default() |= outcome == Some(truth);
            if !entered.is_empty() {
                reached_through.entry(branch).or_insert_with(|| entered.clone());
            }
        }
    }

    /// Evaluates a side of a conditional that is not known to be taken.
    pub(super) fn entering<T>(&self, choice: &Conditional, truth: bool, evaluate: impl FnOnce(&Expression) -> T) -> T {
        let side = if truth { &choice.true_expr } else { &choice.false_expr };
        let branch = Branch { condition: self.span(&choice.cond_expr), truth, body: self.span(side) };
        self.instance.conditions.borrow_mut().entered.push(branch);
        let result = evaluate(side);
        self.instance.conditions.borrow_mut().entered.pop();
        result
    }

    /// Whether this is a trial of the part that `condition` stands for.
    pub(super) fn is_assumed(&self, condition: Span) -> bool {
        let conditions = self.instance.conditions.borrow();
        !conditions.assumed.is_empty()
            && conditions.assumed.get(self.run.sources().text(condition)) == Some(&Some(true))
    }

    /// The turns of a loop. `header` is its collection, with enough around it to be no conditional's text.
    pub(super) fn turns_of(&self, collection: &Value, header: Span, body: Option<Span>) -> Result<Vec<Turn>, Failed> {
        if self.is_assumed(header) {
            let [key, value] = ["key", "value"].map(|name| Value::unknown_from(name, [collection], header));
            return Ok(vec![Turn { key, value, is_doubtful: false }]);
        }
        let turns = collection.turns()?;
        self.note_branches(header, [body, None], Some(turns.iter().any(|turn| !turn.is_doubtful)));
        Ok(turns)
    }

    /// Whether the reference at `span` is to something that an assumed condition refers to.
    pub(super) fn is_hidden(&self, span: Span) -> bool {
        let is_about = |name: &String| {
            self.run
                .sources()
                .text(span)
                .strip_prefix(name)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
        };
        self.instance.conditions.borrow().hidden.iter().any(is_about)
    }

    /// Each branch that this instance of the module has met so far, after those that lead to it, and whether it was taken.
    pub fn branches(&self) -> Vec<(Branch, bool)> {
        let met = self.instance.conditions.borrow();
        let mut branches: Vec<_> = met.branches.iter().map(|(it, is_taken)| (*it, *is_taken)).collect();
        let depth = |branch: &Branch| met.reached_through.get(branch).map_or(0, Vec::len);
        branches.sort_by_key(|(it, _)| (depth(it), &self.run.sources().file(it.body.file).name, it.body.start));
        branches
    }

    pub fn untaken_branches(&self) -> impl Iterator<Item = Branch> {
        self.branches().into_iter().filter(|(_, is_taken)| !is_taken).map(|(branch, _)| branch)
    }

    /// The top of the same module, with nothing worked out yet.
    fn afresh(&self, assume: impl FnOnce(&mut Conditions)) -> Self {
        let instance =
            Instance::new(self.instance.module.clone(), self.instance.caller.clone(), self.instance.prefix.clone());
        let Conditions { assumed, hidden, .. } = &*self.instance.conditions.borrow();
        instance.conditions.replace(Conditions {
            assumed: assumed.clone(),
            hidden: hidden.clone(),
            ..Conditions::default()
        });
        assume(&mut instance.conditions.borrow_mut());
        self.top_of(Rc::new(instance))
    }

    /// The top of the module as it would be if the branch were taken, and those on the way to it.
    pub fn taking(&self, branch: Branch) -> Self {
        let met = self.instance.conditions.borrow();
        let around =
            met.branches.iter().filter(|(outer, is_taken)| !**is_taken && outer.body.contains(branch.condition));
        let mut taken = met.reached_through.get(&branch).cloned().unwrap_or_default();
        taken.extend(around.map(|(outer, _)| *outer).chain([branch]));
        self.afresh(|conditions| {
            for Branch { condition, truth, .. } in taken {
                conditions.assume(self.run.sources().text(condition), Some(truth));
            }
        })
    }

    /// The instances that a block with none would have if the conditions that switch it off were not known.
    pub fn instances_once_on(&self, block: &Block) -> Vec<Self> {
        let Some(repetition) = block.repetition() else { return Vec::new() };
        let probe = self.afresh(|_| {});
        probe.attribute(repetition);
        let switches = probe.instance.conditions.take().evaluated;
        // What turns the block on turns on much else, such as the module that makes its role.
        let switched = self.afresh(|conditions| switches.iter().for_each(|switch| conditions.assume(switch, None)));
        let instances = switched.instances(block);
        if !instances.is_empty() {
            return instances;
        }
        let unknown = Value::unknown(&repetition.name, block.span).doubted(true);
        vec![switched.with(if repetition.name == "count" { "count" } else { "each" }, unknown)]
    }
}
