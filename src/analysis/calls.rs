//! Finding the function that a call means, and what is wrong with a call that can be seen before it is made.

use crate::syntax::tree::{Term, TermForm, Word};
use crate::syntax::{Diagnostic, Span};
use crate::values::{Failure, Function, Gives, check_constant, functions};

fn find(name: &Word, arguments: &[Term]) -> Option<&'static Function> {
    functions().find(|function| function.name() == name.text && function.parameters().count() == arguments.len())
}

fn gives(term: &Term) -> Option<Gives> {
    if let TermForm::Call(name, arguments) = &term.form { Some(find(name, arguments)?.gives) } else { None }
}

/// Whether a term is a call that may have no value.
pub(super) fn is_optional(term: &Term) -> bool {
    gives(term) == Some(Gives::Optional)
}

/// The problem with a call that stands as a condition, unless it gives `true` or `false`.
pub(super) fn check_test(call: &Term) -> Option<Diagnostic> {
    gives(call).filter(|&gives| gives != Gives::Truth)?;
    let problem = Diagnostic::error("not_a_condition", format!("`{call}` is a value, and not a condition"));
    Some(problem.help(format!("compare it, as in `X = {call}`")))
}

/// The function, or a problem with its place.
pub(super) fn resolve(
    name: &Word,
    arguments: &[Term],
    checks_constants: bool,
) -> Result<&'static Function, Box<(Diagnostic, Span)>> {
    let function = find(name, arguments).ok_or_else(|| (unknown(name, arguments.len()), name.span))?;
    for (parameter, argument) in function.parameters().zip(arguments).filter(|_| checks_constants) {
        if let TermForm::Scalar(value) = &argument.form
            && let Err(Failure::BadArgument(message)) = check_constant(parameter, value)
        {
            return Err((Diagnostic::error("bad_argument", message), argument.span).into());
        }
    }
    Ok(function)
}

fn unknown(name: &Word, arguments: usize) -> Diagnostic {
    let alike: Vec<_> = functions().filter(|function| function.name() == name.text).collect();
    if alike.is_empty() {
        return Diagnostic::error("undefined_function", format!("there is no function `@{name}`"))
            .suggest(&name.text, functions().map(Function::name));
    }
    let either = |each: fn(&&Function) -> String| alike.iter().map(each).collect::<Vec<_>>().join(" or ");
    let counts = either(|function| function.parameters().count().to_string());
    let plural = if counts == "1" { "" } else { "s" };
    Diagnostic::error("wrong_arity", format!("`@{name}` takes {counts} argument{plural}, not {arguments}"))
        .help(format!("it is {}", either(|function| format!("`@{}`", function.signature))))
}
