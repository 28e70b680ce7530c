//! A call of a function on interned arguments, with its work counted.

use super::context::Context;
use crate::engine::fault::{Cause, Fault, Outcome};
use crate::engine::meter::cost;
use crate::engine::pattern::Pattern;
use crate::engine::terms::{Id, Ids};
use crate::values::{Call, Failure, Function, Kind, Value};

/// The result, unless an argument cannot be built or the function has no value for them.
pub(super) fn call(cx: &mut Context, function: &Function, arguments: &[Pattern], frame: &[Id]) -> Outcome<Option<Id>> {
    cx.charge(cost::CALL)?;
    let built = arguments.iter().map(|argument| argument.build(frame, &mut cx.data.terms));
    let Some(arguments) = built.collect::<Outcome<Option<Ids>>>()? else { return Ok(None) };
    let mut call = Interned { cx, arguments, limit: None };
    match (function.apply)(&mut call) {
        Ok(result) => {
            let id = cx.data.terms.intern(&result)?;
            cx.charge(cx.data.terms.size(id).into()).map(|()| Some(id))
        }
        Err(Failure::Absent) => Ok(None),
        Err(Failure::Stopped) => Err(call.limit.unwrap_or_else(|| Cause::Interrupted.into())),
        Err(Failure::WrongKind(argument, wanted)) => Err(Cause::wrong_kind(&argument, wanted).into()),
        Err(Failure::Arithmetic(cause)) => Err(cause.into()),
        Err(Failure::BadArgument(message)) => Err(Cause::BadArgument(message).into()),
    }
}

struct Interned<'a> {
    cx: &'a mut Context,
    arguments: Ids,
    /// What stopped the call.
    limit: Option<Fault>,
}

/// Keeps the fault of a limit for the caller, since a function knows nothing of faults.
fn stop(outcome: Outcome<()>, limit: &mut Option<Fault>) -> Result<(), Failure> {
    *limit = outcome.err();
    if limit.is_some() { Err(Failure::Stopped) } else { Ok(()) }
}

impl Interned<'_> {
    fn read(&mut self, id: Id) -> Result<Value, Failure> {
        self.spend(self.cx.data.terms.size(id).into()).map(|()| self.cx.data.terms.value(id))
    }
}

impl Call for Interned<'_> {
    fn value(&mut self, at: usize) -> Result<Value, Failure> {
        self.read(self.arguments[at])
    }

    fn list_length(&self, at: usize) -> Option<usize> {
        self.cx.data.terms.parts(self.arguments[at], Id::LIST).map(<[Id]>::len)
    }

    fn item(&mut self, at: usize, index: usize) -> Result<Value, Failure> {
        let item = self.cx.data.terms.parts(self.arguments[at], Id::LIST).and_then(|items| items.get(index));
        self.read(*item.ok_or(Failure::Absent)?)
    }

    fn field(&mut self, at: usize, key: &str) -> Result<Value, Failure> {
        let terms = &self.cx.data.terms;
        let keys_and_fields =
            terms.unpack(self.arguments[at]).and_then(|it| Some((terms.parts(it.0, Id::LIST)?, it.1)));
        if let Some((keys, fields)) = keys_and_fields {
            let position = keys.binary_search_by_key(&Some(key), |&it| terms.as_text(it).map(|text| text.as_str()));
            return self.read(fields[position.or(Err(Failure::Absent))?]);
        }
        match self.value(at)? {
            Value::Compound(name, items) => (name == key).then(|| items.into()).ok_or(Failure::Absent),
            other => Err(Failure::WrongKind(other, Kind::Record.name())),
        }
    }

    fn spend(&mut self, units: u64) -> Result<(), Failure> {
        stop(self.cx.charge(units.min(cost::MOST)), &mut self.limit)
    }

    fn make_room(&mut self, size: u64) -> Result<(), Failure> {
        stop(self.cx.data.terms.check_size(size), &mut self.limit).and_then(|()| self.spend(size))
    }

    fn search(&mut self, text: &str, pattern: &str) -> Result<Option<Vec<Value>>, Failure> {
        let Context { patterns, meter, data, .. } = &mut *self.cx;
        patterns.search(text, pattern, |units| stop(meter.charge(units.min(cost::MOST), &data.terms), &mut self.limit))
    }
}
