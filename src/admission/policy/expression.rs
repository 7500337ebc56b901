//! One CEL expression of a policy: parsed, checked for unknown names, and with the fields that it reads.

use kube_cel::cel::common::ast::{CallExpr, Expr, IdedExpr, LiteralValue, operators};

use super::library::TYPES;
use super::rewrite;
use super::syntax::{children, parse};
use super::typing::{self, Gives};
use crate::admission::cel::size::Size;
use crate::base::source::Span;
use crate::base::{suggest, text};
use crate::yaml::{FieldPath, Node, Step};

/// What every expression can name, beside `params` and the variables.
const GLOBALS: [&str; 5] = ["object", "oldObject", "request", "namespaceObject", "authorizer"];
/// The prefixes of the libraries' functions.
const LIBRARIES: [&str; 11] =
    ["base64", "cel", "format", "ip", "jsonpatch", "lists", "math", "optional", "sets", "strings", "google"];

pub(super) struct Expression {
    pub span: Span,
    pub source: String,
    pub size: Size,
    /// Or why it cannot be evaluated here.
    pub tree: Result<IdedExpr, Unevaluated>,
    /// With those of the variables that it uses.
    pub reads: Vec<Read>,
    gives: Option<Gives>,
}

#[derive(Clone)]
pub(super) enum Unevaluated {
    Placeholder,
    PastLimit,
    Unsupported(String),
}

/// A chain of fields under one of the globals, such as `object.spec.limits`.
#[derive(Clone, PartialEq)]
pub(super) struct Read {
    pub root: String,
    pub path: FieldPath,
    /// It only asks whether the field is there.
    pub is_test: bool,
}

/// The names that an expression may use, and what it must give.
pub(super) struct Declared<'d> {
    pub has_params: bool,
    pub variables: &'d [(String, Expression)],
    pub wanted: Option<Gives>,
}

impl Declared<'_> {
    fn variable(&self, name: &str) -> Option<&Expression> {
        self.variables.iter().find(|(declared, _)| declared == name).map(|(_, variable)| variable)
    }

    fn check_result(&self, gives: Option<Gives>) -> Result<(), String> {
        Err(match (self.wanted, gives) {
            (Some(Gives::Bool), Some(Gives::Untyped)) => {
                "a field has no type, and the result must be a boolean; compare it, as with `== true`"
            }
            (Some(Gives::String), Some(Gives::Untyped)) => {
                "a field has no type, and the result must be a string; put it in `string()`"
            }
            (Some(Gives::Bool), Some(Gives::String | Gives::Other)) => "the result must be true or false",
            (Some(Gives::String), Some(Gives::Bool | Gives::Other)) => "the result must be a string",
            _ => return Ok(()),
        }
        .into())
    }
}

/// A function that is near to none of the known ones may be from a later release. It becomes a skip when it is called.
fn check_functions(tree: &mut IdedExpr) -> Result<(), String> {
    if let Expr::Call(CallExpr { func_name: name, target, .. }) = &tree.expr
        && name.starts_with(char::is_alphabetic)
        && typing::functions().all(|known| known != name)
        && !target.as_deref().and_then(chain).is_some_and(|read| LIBRARIES.contains(&read.root.as_str()))
        && let Some(meant) = suggest::nearest(name, typing::functions())
    {
        return Err(format!("there is no function `{name}`; did you mean `{meant}`?"));
    }
    for child in children(tree) {
        check_functions(child)?;
    }
    Ok(())
}

impl Expression {
    /// An error is why the API server would refuse it.
    pub fn compile(node: &Node, declared: &Declared) -> Result<Self, String> {
        let source = node.scalar_text().unwrap_or_default().trim().to_owned();
        let size = Size::of(&source);
        let mut expression =
            Self { span: node.span, source, size, tree: Err(Unevaluated::Placeholder), reads: Vec::new(), gives: None };
        if node.is_unknown() {
            return Ok(expression);
        }
        if !expression.size.is_within_limits() {
            return Ok(Self { tree: Err(Unevaluated::PastLimit), ..expression });
        }
        let mut tree = parse(&expression.source)?;
        check_functions(&mut tree)?;
        expression.gives = typing::gives(&tree, &|name| declared.variable(name)?.gives);
        if let Err(call) = rewrite::expand_macros(&mut tree) {
            return Ok(Self {
                tree: Err(Unevaluated::Unsupported(format!("`{call}` is not supported"))),
                ..expression
            });
        }
        Names { declared, bound: Vec::new(), reads: &mut expression.reads }.visit(&mut tree)?;
        declared.check_result(expression.gives)?;
        rewrite::mend(&mut tree);
        Ok(Self { tree: Ok(tree), ..expression })
    }
}

/// The chain that a tree is, if it is nothing but fields and constant indices under a name.
fn chain(tree: &IdedExpr) -> Option<Read> {
    let (operand, step, is_test) = match &tree.expr {
        Expr::Ident(root) => return Some(Read { root: root.clone(), path: FieldPath::default(), is_test: false }),
        Expr::Select(select) => (&*select.operand, Step::Key(select.field.as_str().into()), select.test),
        Expr::Call(CallExpr { func_name, args, .. })
            if [operators::INDEX, operators::OPT_INDEX, operators::OPT_SELECT].contains(&func_name.as_str()) =>
        {
            match &args.get(1)?.expr {
                Expr::Literal(LiteralValue::String(key)) => (&args[0], Step::Key(key.inner().into()), false),
                Expr::Literal(LiteralValue::Int(index)) => {
                    (&args[0], Step::Index((*index.inner()).try_into().ok()?), false)
                }
                _ => return None,
            }
        }
        _ => return None,
    };
    let read = chain(operand)?;
    Some(Read { path: read.path.join(step), is_test, ..read })
}

struct Names<'n> {
    declared: &'n Declared<'n>,
    /// The variables of the loops around the current place.
    bound: Vec<String>,
    reads: &'n mut Vec<Read>,
}

impl Names<'_> {
    fn visit(&mut self, tree: &mut IdedExpr) -> Result<(), String> {
        if let Some(read) = chain(tree) {
            return self.note(read);
        }
        let outer = self.bound.len();
        let loop_variables = match &tree.expr {
            Expr::Comprehension(comprehension) => vec![comprehension.iter_var.clone(), comprehension.accu_var.clone()],
            _ => Vec::new(),
        };
        for child in children(tree) {
            self.visit(child)?;
            // A loop's first child is its range, which cannot see its variables.
            self.bound.extend(loop_variables.iter().cloned());
        }
        self.bound.truncate(outer);
        Ok(())
    }

    fn note(&mut self, read: Read) -> Result<(), String> {
        let root = read.root.as_str();
        if self.bound.contains(&read.root) || LIBRARIES.contains(&root) || TYPES.contains(&root) {
            return Ok(());
        }
        let found = match (root, read.path.0.first()) {
            ("variables", Some(Step::Key(name))) => match self.declared.variable(name) {
                Some(variable) => variable.reads.clone(),
                None => return Err(format!("no variable `{name}` is declared before it")),
            },
            ("variables", _) => Vec::new(),
            ("params", _) if !self.declared.has_params => {
                return Err("it uses `params`, and the policy has no `paramKind`".into());
            }
            _ if root == "params" || GLOBALS.contains(&root) => vec![read],
            _ => return Err(format!("`{}` is not declared; the manifest is `object`", text::excerpt(root))),
        };
        for read in found {
            if !self.reads.contains(&read) {
                self.reads.push(read);
            }
        }
        Ok(())
    }
}
