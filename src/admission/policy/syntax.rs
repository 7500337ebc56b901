//! CEL's syntax tree: making one, and walking it.

use kube_cel::cel::common::ast::{EntryExpr, Expr, IdedExpr};
use kube_cel::cel::parser::Parser;

use crate::admission::cel::quietly;
use crate::base::text;

pub(super) fn parse(source: &str) -> Result<IdedExpr, String> {
    // The parser panics on some expressions that end too early.
    match quietly(|| Parser::new().enable_optional_syntax(true).parse(source)) {
        Some(Ok(tree)) => Ok(tree),
        Some(Err(failure)) => {
            Err(failure.errors.first().map(|error| text::excerpt(&error.msg).into_owned()).unwrap_or_default())
        }
        None => Err("it is incomplete".into()),
    }
}

pub(super) fn children(tree: &mut IdedExpr) -> Vec<&mut IdedExpr> {
    match &mut tree.expr {
        Expr::Call(call) => call.target.as_deref_mut().into_iter().chain(&mut call.args).collect(),
        Expr::Comprehension(comprehension) => {
            vec![
                &mut comprehension.iter_range,
                &mut comprehension.accu_init,
                &mut comprehension.loop_cond,
                &mut comprehension.loop_step,
                &mut comprehension.result,
            ]
        }
        Expr::List(list) => list.elements.iter_mut().collect(),
        Expr::Map(map) => {
            let entries = map.entries.iter_mut().flat_map(|entry| match &mut entry.expr {
                EntryExpr::MapEntry(entry) => vec![&mut entry.key, &mut entry.value],
                EntryExpr::StructField(field) => vec![&mut field.value],
            });
            entries.collect()
        }
        Expr::Select(select) => vec![&mut select.operand],
        Expr::Ident(_) | Expr::Literal(_) | Expr::Struct(_) | Expr::Unspecified => Vec::new(),
    }
}
