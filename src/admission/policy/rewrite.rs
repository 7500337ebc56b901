//! Rewrites what Kubernetes' CEL has, and the evaluator lacks or gets wrong, in terms that it has.

use kube_cel::cel::common::ast::{CallExpr, Expr, IdedExpr, LiteralValue, operators};

use super::library::{AS_LIST, AS_OPTIONAL, EQUALS, PAIRS, QUANTIFY, QUANTITY_TEXT};
use super::syntax::{children, parse};

/// An error is the name of a macro that has no equivalent.
pub(super) fn expand_macros(tree: &mut IdedExpr) -> Result<(), String> {
    for child in children(tree) {
        expand_macros(child)?;
    }
    let Expr::Call(CallExpr { func_name, target, args }) = &mut tree.expr else { return Ok(()) };
    let name = |position: usize| match args.get(position).map(|argument| &argument.expr) {
        Some(Expr::Ident(name)) => name.as_str(),
        _ => "",
    };
    let (first, second, call) = (name(0), name(1), func_name.as_str());
    // `[value].map(name, body)[0]` gives `body` with `name` bound to `value`.
    let with_pair = format!("[karp_pair[0]].map({first}, [karp_pair[1]].map({second}, karp_body)[0])[0]");
    let of_optional = format!("{AS_LIST}(karp_target).map");
    let template = match (call, args.len(), target.is_some()) {
        ("dyn", 1, false) => "karp_body".to_owned(),
        ("all" | "exists" | "existsOne" | "exists_one", 3, true) => {
            format!("{PAIRS}(karp_target).{call}(karp_pair, {with_pair})")
        }
        ("transformList", 3, true) => format!("{PAIRS}(karp_target).map(karp_pair, {with_pair})"),
        ("optMap", 2, true) => format!("{AS_OPTIONAL}({of_optional}({first}, karp_body))"),
        ("optFlatMap", 2, true) => format!("{AS_OPTIONAL}({of_optional}({first}, {AS_LIST}(karp_body)).flatten())"),
        ("transformList" | "transformMap" | "transformMapEntry" | "sortBy" | "bind", ..) => return Err(call.to_owned()),
        ("quantity" | "isQuantity", 1, false) => format!("{call}({QUANTITY_TEXT}(karp_body))"),
        // A function that is also a method, such as `size`, loses the cause when its argument fails.
        (_, 1, false) if call.starts_with(char::is_alphabetic) => {
            format!("[karp_body].map(karp_own, {call}(karp_own))[0]")
        }
        _ => return Ok(()),
    };
    let mut expanded = parse(&template).map_err(|_| call.to_owned())?;
    splice(&mut expanded, &mut target.take().map(|target| *target), &mut args.pop());
    *tree = expanded;
    Ok(())
}

fn splice(tree: &mut IdedExpr, target: &mut Option<IdedExpr>, body: &mut Option<IdedExpr>) {
    let part = match &tree.expr {
        Expr::Ident(name) if name == "karp_target" => target.take(),
        Expr::Ident(name) if name == "karp_body" => body.take(),
        _ => None,
    };
    if let Some(part) = part {
        *tree = part;
        return;
    }
    for child in children(tree) {
        splice(child, target, body);
    }
}

/// The evaluator fails `a.?b` where `b` is missing, and gives `false` for a field of anything but a map. Indexing
/// does both right. A policy's variables and the requesting user become names of their own, which may be undefined.
pub(super) fn mend(tree: &mut IdedExpr) {
    for child in children(tree) {
        mend(child);
    }
    let id = tree.id;
    let call = |name: &str, target: Option<IdedExpr>, args| {
        Expr::Call(CallExpr { func_name: name.into(), target: target.map(Box::new), args })
    };
    match &mut tree.expr {
        Expr::Call(call) if call.func_name == operators::OPT_SELECT => call.func_name = operators::OPT_INDEX.into(),
        Expr::Call(CallExpr { func_name, args, .. })
            if [operators::EQUALS, operators::NOT_EQUALS].contains(&func_name.as_str())
                && args.iter().all(may_be_optional) =>
        {
            let equals = call(EQUALS, None, std::mem::take(args));
            tree.expr = match func_name == operators::EQUALS {
                true => equals,
                false => call(operators::LOGICAL_NOT, None, vec![IdedExpr { id, expr: equals }]),
            };
        }
        // The parser makes `exists` and `all` loops that join their items with `||` and `&&`.
        Expr::Comprehension(comprehension) => {
            if let Expr::Call(step) = &mut comprehension.loop_step.expr
                && [operators::LOGICAL_OR, operators::LOGICAL_AND].contains(&step.func_name.as_str())
                && let Some(predicate) = step.args.pop()
            {
                let name = IdedExpr { id, expr: Expr::Ident(comprehension.iter_var.clone()) };
                let [unsettled, range] =
                    [&mut comprehension.accu_init, &mut comprehension.iter_range].map(std::mem::take);
                tree.expr = call(QUANTIFY, None, vec![unsettled, range, name, predicate]);
            }
        }
        Expr::Select(select) => {
            let is_optional =
                matches!(&select.operand.expr, Expr::Call(call) if call.func_name == operators::OPT_INDEX);
            if let Expr::Ident(root) = &select.operand.expr
                && (root == "variables" || root == "request" && select.field == "userInfo")
                && !select.test
            {
                tree.expr = Expr::Ident(format!("{root}.{}", select.field));
                return;
            }
            if select.test && !is_optional {
                return;
            }
            let key = IdedExpr { id, expr: Expr::Literal(LiteralValue::String(select.field.as_str().into())) };
            let operator = if is_optional { operators::OPT_INDEX } else { operators::INDEX };
            let index = call(operator, None, vec![std::mem::take(&mut *select.operand), key]);
            tree.expr =
                if select.test { call("hasValue", Some(IdedExpr { id, expr: index }), Vec::new()) } else { index };
        }
        _ => {}
    }
}

fn may_be_optional(tree: &IdedExpr) -> bool {
    !matches!(tree.expr, Expr::Literal(_) | Expr::List(_) | Expr::Map(_))
}
