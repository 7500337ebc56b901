//! Evaluates HCL expressions. Each value keeps the span of the place that set it.

use std::sync::Arc;

use hcl_edit::Decorated;
use hcl_edit::expr::{
    BinaryOp, BinaryOperator, Conditional, Expression, ForExpr, ObjectKey, Traversal, TraversalOperator, UnaryOperator,
};

use super::module::Block;
use super::number::Number;
use super::types::Type;
use super::value::{Data, Entries, Evaluated, Failed, Value};
use super::{Context, MAX_DEPTH, MAX_VALUES, functions, template};
use crate::base::source::Span;

type Steps<'a> = &'a [Decorated<TraversalOperator>];

impl Context<'_> {
    /// What is an error here is unknown: Terraform reports those itself, and this evaluation may lack something.
    pub(super) fn value(&self, expression: &Expression) -> Value {
        self.evaluate(expression).unwrap_or_else(|Failed| {
            let span = self.span(expression);
            Value::unknown_from("error", [&Value::string(self.run.sources().text(span), span)], span)
        })
    }

    pub(super) fn evaluate(&self, expression: &Expression) -> Evaluated {
        let value = self.run.nested(|| self.compute(expression)).ok_or(Failed)??;
        if value.size() > MAX_VALUES || value.height() >= MAX_DEPTH {
            self.run.refuse();
            return Err(Failed);
        }
        Ok(value.doubted(false))
    }

    fn compute(&self, expression: &Expression) -> Evaluated {
        let span = self.span(expression);
        match expression {
            Expression::Variable(_) | Expression::Traversal(_) if self.is_hidden(span) => {
                Ok(Value::unknown("switch", span))
            }
            Expression::Null(_) => Ok(Value::null(span)),
            Expression::Bool(truth) => Ok(Value::boolean(**truth, span)),
            Expression::Number(number) => {
                let exact = Number::parse(self.run.sources().text(span)).or(number.as_i64().map(Number::from));
                Ok(exact.map_or_else(|| Value::unknown("number", span), |number| Value::number(number, span)))
            }
            Expression::String(text) => Ok(template::literal(text, span, self)),
            Expression::Array(items) => Ok(Value::tuple(items.iter().map(|item| self.value(item)), span)),
            Expression::Object(object) => {
                let mut entries = Entries::default();
                for (key, value) in object.iter() {
                    entries.insert(&self.key(key), self.value(value.expr()));
                }
                Ok(entries.into_object(span))
            }
            Expression::StringTemplate(parts) => template::quoted(parts, span, self),
            Expression::HeredocTemplate(heredoc) => template::heredoc(heredoc, span, self),
            Expression::Parenthesis(inner) => self.evaluate(inner.inner()),
            Expression::Variable(name) => self.bound(name).cloned().ok_or(Failed),
            Expression::Conditional(choice) => self.choose(choice, span),
            Expression::FuncCall(call) => functions::call(call, span, self),
            Expression::Traversal(traversal) => self.traverse(traversal, span),
            Expression::UnaryOp(operation) => {
                let operand = self.evaluate(&operation.expr)?;
                let result = match *operation.operator {
                    UnaryOperator::Neg => operand.to_number().map(|number| Value::number(number.negated(), span)),
                    UnaryOperator::Not => operand.to_bool().map(|truth| Value::boolean(!truth, span)),
                };
                Ok(result.unwrap_or_else(|| Value::unknown_from("result", [&operand], span)))
            }
            Expression::BinaryOp(operation) => self.operate(operation, span),
            Expression::ForExpr(each) => self.collect(each, span),
        }
    }

    /// A plain key is read from the file, since the parser sees a repeated one in disguise.
    fn key(&self, key: &ObjectKey) -> Value {
        let span = self.span(key);
        let written = self.run.sources().text(span);
        match key {
            ObjectKey::Ident(_) => Value::string(written, span),
            ObjectKey::Expression(Expression::String(text)) if written.len() == text.len() + 2 => {
                Value::string(written.trim_matches('"'), span)
            }
            ObjectKey::Expression(key) => self.value(key),
        }
    }

    fn choose(&self, choice: &Conditional, span: Span) -> Evaluated {
        let condition = self.condition(&choice.cond_expr)?;
        let bodies = [&choice.true_expr, &choice.false_expr].map(|body| Some(self.span(body)));
        self.note_branches(self.span(&choice.cond_expr), bodies, condition.to_bool());
        match condition.to_bool() {
            Some(truth) => self.branch(choice, truth),
            None => {
                let [first, second] = [true, false].map(|truth| self.entering(choice, truth, |side| self.value(side)));
                self.run.spend(first.size() + second.size());
                let common = Type::common(vec![Type::of(&first), Type::of(&second)]);
                Ok(either(&condition, common.convert(&first), common.convert(&second), span))
            }
        }
    }

    /// Terraform gives both branches one type, in which a string wins over a number or a boolean.
    fn branch(&self, choice: &Conditional, truth: bool) -> Evaluated {
        let (taken, other) =
            if truth { (&choice.true_expr, &choice.false_expr) } else { (&choice.false_expr, &choice.true_expr) };
        let result = self.evaluate(taken)?;
        // These keep their type whatever the other is. Its files are then not read, and not counted as checked.
        if matches!(result.data(), Data::Null | Data::Text(_) | Data::Unknown(_)) {
            return Ok(result);
        }
        if result.is_blank() {
            let is_blank_too =
                other.as_array().is_some_and(|it| it.is_empty()) || other.as_object().is_some_and(|it| it.is_empty());
            return Ok(match result.data() {
                Data::Tuple(_) if !is_blank_too => Value::list([], result.span),
                Data::Object(entries) if !is_blank_too => Entries::clone(entries).into_map(result.span),
                _ => result,
            });
        }
        let Ok(other) = self.entering(choice, !truth, |side| self.evaluate(side)) else { return Ok(result) };
        self.run.spend(result.size() + other.size());
        Ok(Type::common(vec![Type::of(&result), Type::of(&other)]).convert(&result))
    }

    fn traverse(&self, traversal: &Traversal, span: Span) -> Evaluated {
        let steps = &traversal.operators[..];
        let root = traversal.expr.as_variable().filter(|name| self.bound(name).is_none() && !self.is_template_file);
        let Some((root, name)) = root.zip(attribute_at(steps, 0)) else {
            return self.follow(self.evaluate(&traversal.expr)?, steps, span);
        };
        let (block, taken) = match (root.as_str(), attribute_at(steps, 1)) {
            ("module", _) => (self.module().block(&["module", name]), 1),
            ("data", Some(second)) => (self.module().block(&["data", name, second]), 2),
            (kind, _) => (self.module().block(&["resource", kind, name]), 1),
        };
        match block {
            Some(block) => self.follow_block(block, &steps[taken..], span),
            None => self.follow(self.named(root, name, span), &steps[1..], span),
        }
    }

    /// A block's attributes are worked out one by one, so the block as a whole is unknown.
    fn follow_block(&self, block: &Arc<Block>, steps: Steps, span: Span) -> Evaluated {
        let top = self.top();
        if block.repetition().is_none() {
            return top.follow_instance(block, self, steps, span);
        }
        let key = match (steps.first().map(|step| &**step), attribute_at(steps, 1)) {
            (Some(TraversalOperator::Index(key)), _) => self.evaluate(key)?,
            (Some(TraversalOperator::LegacyIndex(position)), _) => Value::number(**position as usize, span),
            (Some(TraversalOperator::GetAttr(name)), _) => Value::string(name, span),
            (Some(_), Some(name)) if steps.len() == 2 => return top.outputs(block, name, span),
            _ => return self.follow(top.all_instances(block, span), steps, span),
        };
        match top.instance_of(block, &key)? {
            Some(instance) => instance.follow_instance(block, self, &steps[1..], span),
            None => self.follow(Value::unknown_from(&top.address(block), [&key], span), &steps[1..], span),
        }
    }

    /// `self` is the block's instance, and `user` is where the steps are written.
    fn follow_instance(&self, block: &Arc<Block>, user: &Self, steps: Steps, span: Span) -> Evaluated {
        match attribute_at(steps, 0) {
            Some(name) => user.follow(self.output(block, name), &steps[1..], span),
            None => user.follow(Value::unknown(&self.address(block), span), steps, span),
        }
    }

    /// A repeated block as a collection of unknown values, of which the number and the keys are known.
    fn all_instances(&self, block: &Block, span: Span) -> Value {
        let instances = self.instances(block);
        let unknown = |instance: &Self| Value::unknown(&instance.address(block), span).doubted(instance.is_doubtful());
        if block.attribute("count").is_some() {
            return Value::tuple(instances.iter().map(unknown), span);
        }
        let mut entries = Entries::default();
        for instance in &instances {
            entries.insert(&instance.instance_key().unwrap_or_else(|| unknown(instance)), unknown(instance));
        }
        entries.into_object(span)
    }

    fn follow(&self, mut value: Value, mut steps: Steps, span: Span) -> Evaluated {
        while let Some((step, rest)) = steps.split_first() {
            let key = match &**step {
                TraversalOperator::GetAttr(name) => Value::string(name, span),
                TraversalOperator::Index(key) => self.evaluate(key)?,
                TraversalOperator::LegacyIndex(position) => Value::number(**position as usize, span),
                TraversalOperator::FullSplat(_) => return self.splat(&value, rest, span),
                // The older form takes only the names that follow it into each item.
                TraversalOperator::AttrSplat(_) => {
                    let (names, after) =
                        rest.split_at((0..).take_while(|&at| attribute_at(rest, at).is_some()).count());
                    (value, steps) = (self.splat(&value, names, span)?, after);
                    continue;
                }
            };
            (value, steps) = (value.index(&key, span)?, rest);
        }
        Ok(value)
    }

    fn splat(&self, value: &Value, steps: Steps, span: Span) -> Evaluated {
        let items = match value.data() {
            Data::Unknown(_) => return Ok(Value::unknown_from("each", [value], span)),
            Data::Null => &[],
            _ => value.items().unwrap_or(std::slice::from_ref(value)),
        };
        let mut results = Vec::new();
        for item in items {
            let result = self.run.nested(|| self.follow(item.clone(), steps, span)).ok_or(Failed)??;
            results.push(result.doubted(item.is_doubtful));
        }
        let is_list = matches!(value.data(), Data::List(_) | Data::Set(_));
        Ok(if is_list { Value::list(results, span) } else { Value::tuple(results, span) })
    }

    fn operate(&self, operation: &BinaryOp, span: Span) -> Evaluated {
        use BinaryOperator::*;
        let operator = *operation.operator;
        let truth = |truth| Ok(Value::boolean(truth, span));
        let left = self.evaluate(&operation.lhs_expr)?;
        let decider = (operator == Or || operator == And).then_some(operator == Or);
        if decider.is_some() && left.to_bool() == decider {
            return truth(operator == Or);
        }
        let right = self.evaluate(&operation.rhs_expr)?;
        let unknown = || Ok(Value::unknown_from("result", [&left, &right], span));
        let number = |result: Option<Number>| match result {
            Some(result) => Ok(self.run.derived(Value::number(result, span), [&left, &right])),
            None => unknown(),
        };
        match (operator, left.to_number().zip(right.to_number())) {
            (And | Or, _) if right.to_bool() == decider => truth(operator == Or),
            (Eq | NotEq, _) => {
                self.run.spend(left.size().min(right.size()));
                functions::equals(&left, &right).map_or_else(unknown, |is_equal| truth(is_equal == (operator == Eq)))
            }
            _ if !left.is_exact() || !right.is_exact() => unknown(),
            (And | Or, _) => truth(left.to_bool().and(right.to_bool()).ok_or(Failed)?),
            (_, None) => Err(Failed),
            (Less, Some((a, b))) => truth(a < b),
            (LessEq, Some((a, b))) => truth(a <= b),
            (Greater, Some((a, b))) => truth(a > b),
            (GreaterEq, Some((a, b))) => truth(a >= b),
            (Plus, Some((a, b))) => number(a.plus(&b)),
            (Minus, Some((a, b))) => number(a.plus(&b.negated())),
            (Mul, Some((a, b))) => number(a.times(&b)),
            (Div, Some((a, b))) => number(a.over(&b)),
            (Mod, Some((a, b))) => number(a.remainder(&b)),
        }
    }

    /// `[for …]` and `{for …}`.
    fn collect(&self, each: &ForExpr, span: Span) -> Evaluated {
        let collection = self.evaluate(&each.intro.collection_expr)?;
        let (mut entries, mut items) = (Entries::default(), Vec::new());
        let header = self.span(&each.intro.value_var).to(self.span(&each.intro.collection_expr));
        let turns = self.turns_of(&collection, header, Some(self.span(&each.value_expr)))?;
        self.run.spend(turns.len());
        for turn in turns {
            let mut is_doubtful = turn.is_doubtful;
            let inner = self.in_turn(each.intro.key_var.as_ref().map(|it| it.as_str()), &each.intro.value_var, turn);
            if let Some(filter) = &each.cond {
                let is_taken = inner.condition(&filter.expr).ok().and_then(|condition| condition.to_bool());
                if is_taken == Some(false) {
                    continue;
                }
                is_doubtful |= is_taken.is_none();
            }
            let value = inner.value(&each.value_expr).doubted(is_doubtful);
            let Some(key) = each.key_expr.as_ref().map(|key| inner.value(key)) else {
                items.push(value);
                continue;
            };
            if !each.grouping {
                entries.insert(&key, value);
                continue;
            }
            let earlier = key.to_text().and_then(|key| entries.known.remove(&key));
            let group: Vec<_> = earlier.iter().flat_map(|it| it.value.members()).cloned().chain([value]).collect();
            self.run.spend(group.len());
            let is_doubtful = group.iter().all(|member| member.is_doubtful);
            entries.insert(&key, Value::tuple(group, span).doubted(is_doubtful));
        }
        if self.run.is_past_limit() {
            return Err(Failed);
        }
        Ok(if each.key_expr.is_some() { entries.into_object(span) } else { Value::tuple(items, span) })
    }
}

fn attribute_at(steps: Steps<'_>, position: usize) -> Option<&str> {
    if let TraversalOperator::GetAttr(name) = &**steps.get(position)? { Some(name.as_str()) } else { None }
}

/// The value of a conditional whose condition is not known.
fn either(condition: &Value, first: Value, second: Value, span: Span) -> Value {
    if first.is_same(&second) {
        return first;
    }
    // As in `var.enabled ? local.pools : {}`: each member is there or not.
    let is_empty =
        |value: &Value| value.is_blank() && value.is_exact() && value.to_traced().is_none() && !value.is_null();
    for (full, other) in [(&first, &second), (&second, &first)] {
        if is_empty(other) && full.members().next().is_some() {
            return full.map_members(|member| member.clone().doubted(true));
        }
    }
    Value::either(condition, first, second, span)
}
