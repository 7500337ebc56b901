//! Evaluates HCL expressions. Each value keeps the span of the place that set it.

use hcl_edit::Decorated;
use hcl_edit::expr::{
    BinaryOp, BinaryOperator, Expression, ForExpr, ObjectKey, Traversal, TraversalOperator, UnaryOperator,
};

use super::Context;
use super::value::{self, Evaluated, Failed, as_number, as_truth, unknown, unknown_from};
use super::{functions, template};
use crate::base::source::Span;
use crate::yaml::{Entry, MAX_DEPTH, Node, Value};

impl Context<'_> {
    /// What is an error here is unknown: Terraform reports those itself, and this evaluation may lack something.
    pub fn value(&self, expression: &Expression) -> Node {
        let span = self.span(expression);
        self.evaluate(expression).unwrap_or_else(|Failed| unknown(self.instance.run.traces.sources.text(span), span))
    }

    pub fn evaluate(&self, expression: &Expression) -> Evaluated {
        let run = self.instance.run;
        let value = run.nested(|| self.compute(expression)).ok_or(Failed)??;
        run.spend(if value::height(&value) < MAX_DEPTH { value::weight(&value) } else { usize::MAX });
        Ok(value)
    }

    fn compute(&self, expression: &Expression) -> Evaluated {
        let span = self.span(expression);
        match expression {
            Expression::Null(_) => Ok(Node::new(Value::Null, span)),
            Expression::Bool(truth) => Ok(value::boolean(**truth, span)),
            Expression::Number(number) => Ok(value::number(number.as_f64().ok_or(Failed)?, span)),
            Expression::String(text) => Ok(value::string(text, span)),
            Expression::Array(items) => Ok(value::list(items.iter().map(|item| self.value(item)), span)),
            Expression::Object(entries) => {
                let mut map = Node::empty_map(span);
                for (key, value) in entries.iter() {
                    let key = match key {
                        ObjectKey::Ident(name) => value::string(name, self.span(name)),
                        ObjectKey::Expression(key) => self.value(key),
                    };
                    insert(&mut map, &key, self.value(value.expr()));
                }
                Ok(map)
            }
            Expression::StringTemplate(parts) => template::quoted(parts, span, self),
            Expression::HeredocTemplate(heredoc) => template::heredoc(heredoc, span, self),
            Expression::Parenthesis(inner) => self.evaluate(inner.inner()),
            Expression::Variable(name) => self.bound(name).cloned().ok_or(Failed),
            Expression::Conditional(choice) => {
                let condition = self.evaluate(&choice.cond_expr)?;
                match as_truth(&condition) {
                    Some(true) => self.branch(&choice.true_expr, &choice.false_expr),
                    Some(false) => self.branch(&choice.false_expr, &choice.true_expr),
                    None => Ok(either(&condition, self.value(&choice.true_expr), self.value(&choice.false_expr), span)),
                }
            }
            Expression::FuncCall(call) => functions::call(call, span, self),
            Expression::Traversal(traversal) => self.traverse(traversal, span),
            Expression::UnaryOp(operation) => {
                let operand = self.evaluate(&operation.expr)?;
                let result = match *operation.operator {
                    UnaryOperator::Neg => as_number(&operand).map(|number| value::number(-number, span)),
                    UnaryOperator::Not => as_truth(&operand).map(|truth| value::boolean(!truth, span)),
                };
                Ok(result.unwrap_or_else(|| unknown_from("result", [&operand], span)))
            }
            Expression::BinaryOp(operation) => self.operate(operation, span),
            Expression::ForExpr(each) => self.collect(each, span),
        }
    }

    /// Terraform gives both branches one type, and a string wins over a number or a boolean.
    fn branch(&self, taken: &Expression, other: &Expression) -> Evaluated {
        let result = self.evaluate(taken)?;
        let is_text = other.is_str() || other.is_template();
        if is_text && let Some(text) = result.scalar_text() {
            return Ok(value::string(&text, result.span));
        }
        Ok(result)
    }

    fn traverse(&self, traversal: &Traversal, span: Span) -> Evaluated {
        let root = traversal.expr.as_variable().filter(|name| self.bound(name).is_none() && !self.is_template_file);
        let Some(root) = root else { return self.follow(self.evaluate(&traversal.expr)?, &traversal.operators, span) };
        let attributes = traversal.operators.iter().map_while(|operator| match &**operator {
            TraversalOperator::GetAttr(name) => Some(name.as_str()),
            _ => None,
        });
        let names: Vec<_> = std::iter::once(root.as_str()).chain(attributes).collect();
        let (value, taken) = self.instance.resolve(&names, span);
        self.follow(value, &traversal.operators[taken - 1..], span)
    }

    fn follow(&self, value: Node, steps: &[Decorated<TraversalOperator>], span: Span) -> Evaluated {
        let Some((step, rest)) = steps.split_first() else { return Ok(value) };
        let key = match &**step {
            TraversalOperator::GetAttr(name) => value::string(name, span),
            TraversalOperator::Index(key) => self.evaluate(key)?,
            TraversalOperator::LegacyIndex(position) => value::number(**position as f64, span),
            TraversalOperator::AttrSplat(_) | TraversalOperator::FullSplat(_) if value.is_list() => {
                let items: Result<Vec<_>, _> =
                    value.items().iter().map(|item| self.follow(item.clone(), rest, span)).collect();
                return Ok(value::list(items?, span));
            }
            _ => return Ok(unknown_from("each", [&value], span)),
        };
        self.follow(value::index(&value, &key, span)?, rest, span)
    }

    fn operate(&self, operation: &BinaryOp, span: Span) -> Evaluated {
        use BinaryOperator::*;
        let (left, right) = (self.evaluate(&operation.lhs_expr)?, self.evaluate(&operation.rhs_expr)?);
        let (operator, truths) = (*operation.operator, [as_truth(&left), as_truth(&right)]);
        let truth = |truth| Ok(value::boolean(truth, span));
        match (operator, as_number(&left).zip(as_number(&right))) {
            (And, _) if truths.contains(&Some(false)) => truth(false),
            (Or, _) if truths.contains(&Some(true)) => truth(true),
            _ if left.holds_unknown() || right.holds_unknown() => Ok(unknown_from("result", [&left, &right], span)),
            (And | Or, _) => truth(operator == And),
            (Eq | NotEq, _) => truth(left.same_value(&right) == (operator == Eq)),
            (_, None) => Err(Failed),
            (Less, Some((a, b))) => truth(a < b),
            (LessEq, Some((a, b))) => truth(a <= b),
            (Greater, Some((a, b))) => truth(a > b),
            (GreaterEq, Some((a, b))) => truth(a >= b),
            (Plus, Some((a, b))) => Ok(value::number(a + b, span)),
            (Minus, Some((a, b))) => Ok(value::number(a - b, span)),
            (Mul, Some((a, b))) => Ok(value::number(a * b, span)),
            (Div | Mod, Some((_, 0.0))) => Err(Failed),
            (Div, Some((a, b))) => Ok(value::number(a / b, span)),
            (Mod, Some((a, b))) => Ok(value::number(a % b, span)),
        }
    }

    /// `[for …]` and `{for …}`.
    fn collect(&self, each: &ForExpr, span: Span) -> Evaluated {
        let collection = self.evaluate(&each.intro.collection_expr)?;
        if collection.is_unknown() {
            return Ok(unknown_from("each", [&collection], span));
        }
        let (mut map, mut items) = (Node::empty_map(span), Vec::new());
        for turn in value::turns(&collection)? {
            let inner =
                self.in_turn(each.intro.key_var.as_ref().map(|name| name.as_str()), &each.intro.value_var, turn);
            let is_taken = each.cond.as_ref().map_or(Some(true), |condition| as_truth(&inner.value(&condition.expr)));
            if is_taken == Some(false) {
                continue;
            }
            let mut value = inner.value(&each.value_expr);
            if is_taken.is_none() {
                value = unknown_from("maybe", [&value], value.span);
            }
            let Some(key) = each.key_expr.as_ref().map(|key| inner.value(key)) else {
                items.push(value);
                continue;
            };
            if each.grouping {
                let earlier =
                    key.scalar_text().and_then(|key| map.entry(&key).map(|entry| entry.value.items().to_vec()));
                value = value::list(earlier.unwrap_or_default().into_iter().chain([value]), span);
            }
            insert(&mut map, &key, value);
        }
        if collection.is_open() {
            map.allow_omissions();
            items.push(unknown("more", span));
        }
        Ok(if each.key_expr.is_some() { map } else { value::list(items, span) })
    }
}

fn insert(map: &mut Node, key: &Node, value: Node) {
    match key.scalar_text() {
        Some(text) => map.insert(Entry::new(text, key.span, value)),
        None => map.allow_omissions(),
    }
}

/// The value of a conditional whose condition is not known.
fn either(condition: &Node, first: Node, second: Node, span: Span) -> Node {
    // As in `var.enabled ? local.pools : {}`: what counts is what would be applied.
    let is_off = |node: &Node| node.is_map() && node.all_entries().is_empty();
    let is_manifests = |node: &Node| {
        node.is_map()
            && node.children().all(|child| child.is_map() || child.as_str().is_some_and(|text| text.contains('\n')))
    };
    if first.same_value(&second) {
        return first;
    }
    if is_off(&second) && is_manifests(&first) {
        return first;
    }
    unknown_from("choice", [condition, &first, &second], span)
}
