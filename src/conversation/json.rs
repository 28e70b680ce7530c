//! The JSON form of utterances. It is read by hand so that a wrong key is told which one was probably meant.

use std::fmt;

use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::handle::Handle;
use super::operation::{Operation, Verb};
use super::step::{Change, Commitment};
use super::utterance::{MAIN, Point, Utterance};
use crate::values::{Name, Number, Text, Value, parse_duration, parse_time};

/// A move is sent back as it was given, so its last two keys are allowed, and skipped.
const UTTERANCE_KEYS: [&str; 10] =
    ["conversation", "time", "speaker", "addressee", "points", "id", "force", "meta", "advice", "suggested"];
const POINT_KEYS: [&str; 9] =
    ["propose", "accept", "reject", "counter", "declare", "inform", "rejecting", "reply_by", "reply_in"];
const OPERATION: &str = r#"an operation, such as {"add": [debtor, creditor, action]}"#;
const HANDLES: &str = r#"a proposal's handle stands for a whole operation, and a commitment's goes in {"done": [handle]} or {"delete": [handle]}"#;

impl Serialize for Operation {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        if !self.is_plain() {
            return self.to_value().serialize(out);
        }
        out.collect_map([(self.verb.name(), (&self.debtor, &self.creditor, &self.action))])
    }
}

impl Serialize for Point {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut map = out.serialize_map(None)?;
        match self {
            Self::Inform(data) => map.serialize_entry(self.name(), data)?,
            Self::Propose { operation, .. }
            | Self::Accept(operation)
            | Self::Reject(operation)
            | Self::Declare(operation) => {
                map.serialize_entry(self.name(), operation)?;
            }
            Self::Counter { operation, rejecting, .. } => {
                map.serialize_entry(self.name(), operation)?;
                map.serialize_entry("rejecting", rejecting)?;
            }
        }
        self.deadline().iter().try_for_each(|deadline| map.serialize_entry("reply_by", deadline))?;
        map.end()
    }
}

impl Serialize for Utterance {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut map = out.serialize_map(None)?;
        map.serialize_entry("conversation", &self.conversation)?;
        self.time.iter().try_for_each(|time| map.serialize_entry("time", time))?;
        map.serialize_entry("speaker", &self.speaker)?;
        map.serialize_entry("addressee", &self.addressee)?;
        map.serialize_entry("points", &self.points)?;
        self.id.iter().try_for_each(|id| map.serialize_entry("id", id))?;
        self.force.iter().try_for_each(|force| map.serialize_entry("force", force))?;
        self.meta.iter().try_for_each(|meta| map.serialize_entry("meta", meta))?;
        map.end()
    }
}

/// `#[serde(flatten)]` would read the action's numbers as floats.
impl<'de> Deserialize<'de> for Change {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Flat {
            conversation: Text,
            debtor: Text,
            creditor: Text,
            action: Value,
            among: Vec<Text>,
            by: Vec<Text>,
        }

        let Flat { conversation, debtor, creditor, action, among, by } = Flat::deserialize(input)?;
        Ok(Self { commitment: Commitment { conversation, debtor, creditor, action, among }, by })
    }
}

/// Declares a visitor, and the `Deserialize` that uses it.
macro_rules! read_by {
    ($target:ty, $deserialize:ident, $expecting:expr, $($visit:item),+) => {
        impl<'de> Deserialize<'de> for $target {
            fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                struct Reader;

                impl<'de> Visitor<'de> for Reader {
                    type Value = $target;

                    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                        out.write_str($expecting)
                    }

                    $($visit)+
                }

                input.$deserialize(Reader)
            }
        }
    };
}

/// Reads the keys of one object, refusing any that is unknown or repeated.
struct Keys {
    known: &'static [&'static str],
    seen: u32,
}

impl Keys {
    #[inline]
    fn next<'de, A: MapAccess<'de>>(&mut self, input: &mut A) -> Result<Option<&'static str>, A::Error> {
        input.next_key_seed(self)
    }
}

impl<'de> de::DeserializeSeed<'de> for &mut Keys {
    type Value = &'static str;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<&'static str, D::Error> {
        input.deserialize_str(self)
    }
}

impl Visitor<'_> for &mut Keys {
    type Value = &'static str;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a key")
    }

    fn visit_str<E: de::Error>(self, key: &str) -> Result<&'static str, E> {
        let Some(position) = self.known.iter().position(|known| *known == key) else {
            let key: String = key.chars().take(60).collect();
            let nearest =
                self.known.iter().min_by_key(|known| strsim::osa_distance(known, &key.to_lowercase())).unwrap_or(&"");
            let (key, all) = (Name(&key), self.known.join(", "));
            return Err(E::custom(format_args!(
                "unknown key {key}: did you mean `{nearest}`? The keys here are {all}"
            )));
        };
        if self.seen & 1 << position != 0 {
            return Err(E::custom(format_args!("the key `{key}` is given twice")));
        }
        self.seen |= 1 << position;
        Ok(self.known[position])
    }
}

fn next_time<'de, A: MapAccess<'de>>(input: &mut A) -> Result<Option<Number>, A::Error> {
    match input.next_value()? {
        Value::Null => Ok(None),
        Value::Number(seconds) => Ok(Some(seconds)),
        Value::Text(text) => {
            parse_time(&text).or_else(|cause| parse_duration(&text).ok_or(cause)).map(Some).map_err(de::Error::custom)
        }
        other => Err(de::Error::invalid_type(de::Unexpected::Other(other.kind().name()), &"a time")),
    }
}

/// What follows an operation's verb, as the `add` that has it.
struct Operands(Operation);

read_by!(
    Operands,
    deserialize_seq,
    "[debtor, creditor, action], or a commitment's [handle]",
    fn visit_seq<A: SeqAccess<'de>>(self, mut input: A) -> Result<Operands, A::Error> {
        let short = |length| de::Error::invalid_length(length, &self);
        let debtor: Text = input.next_element()?.ok_or_else(|| short(0))?;
        let Some(creditor) = input.next_element::<Text>()? else {
            return debtor.parse().map(|handle| Operands(Operation::on_held(Verb::Add, handle))).map_err(|_| short(1));
        };
        let action: Value = input.next_element()?.ok_or_else(|| short(2))?;
        let terms = input.next_element::<Value>()?.map(Box::new);
        if terms.is_some() && input.next_element::<de::IgnoredAny>()?.is_some() {
            return Err(de::Error::custom("an operation has at most four parts: [debtor, creditor, action, terms]"));
        }
        Ok(Operands(Operation { terms, ..Operation::add(debtor, creditor, action) }))
    }
);

fn leg<'de, A: MapAccess<'de>>(mut input: A) -> Result<Operation, A::Error> {
    let mut keys = Keys { known: &["add", "delete", "done"], seen: 0 };
    let one_key = || de::Error::custom("an operation has one key, `add`, `delete` or `done`");
    let mut found = None;
    while let Some(key) = keys.next(&mut input)? {
        let given = Verb::named(key).zip(input.next_value::<Option<Operands>>()?);
        if given.is_some_and(|given| found.replace(given).is_some()) {
            return Err(one_key());
        }
    }
    let (verb, Operands(mut operation)) = found.ok_or_else(one_key)?;
    if operation.handle.as_ref().is_some_and(|handle| handle.is_of_proposal() || verb == Verb::Add) {
        return Err(de::Error::custom(HANDLES));
    }
    operation.verb = verb;
    match operation.terms.take().filter(|terms| **terms != Value::Null) {
        None => Ok(operation),
        Some(terms) if verb == Verb::Add => Ok(operation.on(*terms)),
        Some(_) => Err(de::Error::custom("only `add` takes terms, as a fourth part")),
    }
}

read_by!(
    Operation,
    deserialize_any,
    OPERATION,
    fn visit_str<E: de::Error>(self, text: &str) -> Result<Operation, E> {
        let handle: Handle = text.parse().map_err(|_| E::invalid_type(de::Unexpected::Str(text), &self))?;
        if handle.is_of_proposal() { Ok(Operation::proposed_as(handle)) } else { Err(E::custom(HANDLES)) }
    },
    fn visit_map<A: MapAccess<'de>>(self, input: A) -> Result<Operation, A::Error> {
        leg(input)
    },
    fn visit_seq<A: SeqAccess<'de>>(self, mut input: A) -> Result<Operation, A::Error> {
        let legs = std::iter::from_fn(|| input.next_element::<Leg>().transpose());
        let legs = legs.map(|leg| leg.map(|Leg(operation)| operation)).collect::<Result<Vec<_>, _>>()?;
        Operation::list(legs).ok_or_else(|| de::Error::custom("a list needs at least one operation"))
    }
);

/// An operation that is no list, so that lists do not nest.
struct Leg(Operation);

read_by!(
    Leg,
    deserialize_map,
    OPERATION,
    fn visit_map<A: MapAccess<'de>>(self, input: A) -> Result<Leg, A::Error> {
        leg(input).map(Leg)
    }
);

read_by!(
    Point,
    deserialize_map,
    r#"a point, such as {"accept": operation}"#,
    fn visit_map<A: MapAccess<'de>>(self, mut input: A) -> Result<Point, A::Error> {
        let mut keys = Keys { known: &POINT_KEYS, seen: 0 };
        let (mut kind, mut operation, mut data, mut rejecting, mut reply_by) = (None, None, None, None, None);
        while let Some(key) = keys.next(&mut input)? {
            match key {
                "reply_by" => reply_by = next_time(&mut input)?,
                "rejecting" => rejecting = input.next_value()?,
                "reply_in" if input.next_value::<Value>()? == Value::Null => {}
                "reply_in" => return Err(de::Error::custom("only the service takes `reply_in`: a log has `reply_by`")),
                _ => {
                    let is_given = if key == "inform" {
                        *data.insert(input.next_value()?) != Value::Null
                    } else {
                        input.next_value::<Option<Operation>>()?.map(|it| operation = Some(it)).is_some()
                    };
                    if is_given && kind.replace(key).is_some() {
                        return Err(de::Error::custom(format_args!("`{key}` needs a point of its own in the list")));
                    }
                }
            }
        }
        // A null is what is informed of only if the point says nothing else.
        let (kind, data) = match kind {
            None | Some("inform") => (data.is_some().then_some("inform"), data),
            other => (other, None),
        };
        let complaint = match (kind, operation, data, rejecting, reply_by) {
            (Some("propose"), Some(operation), _, None, reply_by) => return Ok(Point::Propose { operation, reply_by }),
            (Some("accept"), Some(operation), _, None, None) => return Ok(Point::Accept(operation)),
            (Some("reject"), Some(operation), _, None, None) => return Ok(Point::Reject(operation)),
            (Some("declare"), Some(operation), _, None, None) => return Ok(Point::Declare(operation)),
            (Some("counter"), Some(operation), _, Some(rejecting), reply_by) => {
                return Ok(Point::Counter { operation, rejecting, reply_by });
            }
            (_, _, Some(data), None, None) => return Ok(Point::Inform(data)),
            (None, ..) => "a point needs one of `propose`, `accept`, `reject`, `counter`, `declare` and `inform`",
            (Some("counter"), ..) => "a `counter` needs `rejecting`, the operation that it replaces",
            (.., Some(_), _) => "only a `counter` has `rejecting`",
            _ => "only `propose` and `counter` have `reply_by`",
        };
        Err(de::Error::custom(complaint))
    }
);

/// A line of a `.jsonl` log, unless it holds rules.
pub(crate) enum UtteranceOrTime {
    Utterance(Utterance),
    Time(Number),
}

read_by!(
    UtteranceOrTime,
    deserialize_map,
    "an utterance, which is a JSON object",
    fn visit_map<A: MapAccess<'de>>(self, mut input: A) -> Result<UtteranceOrTime, A::Error> {
        let mut keys = Keys { known: &UTTERANCE_KEYS, seen: 0 };
        let (mut conversation, mut time, mut speaker, mut addressee, mut points) = (None, None, None, None, None);
        let (mut id, mut force, mut meta) = (None, None, None);
        while let Some(key) = keys.next(&mut input)? {
            match key {
                "conversation" => conversation = input.next_value()?,
                "time" => time = next_time(&mut input)?,
                "speaker" => speaker = input.next_value()?,
                "addressee" => addressee = input.next_value()?,
                "points" => points = input.next_value()?,
                "id" => id = input.next_value()?,
                "force" => force = input.next_value()?,
                "meta" => meta = input.next_value()?,
                _ => _ = input.next_value::<de::IgnoredAny>()?,
            }
        }
        let says_nothing = speaker.is_none() && addressee.is_none() && points.is_none();
        if says_nothing
            && conversation.is_none()
            && id.is_none()
            && force.is_none()
            && meta.is_none()
            && let Some(time) = time
        {
            return Ok(UtteranceOrTime::Time(time));
        }
        Ok(UtteranceOrTime::Utterance(Utterance {
            conversation: conversation.unwrap_or(Text::const_new(MAIN)),
            time,
            speaker: speaker.ok_or_else(|| de::Error::missing_field("speaker"))?,
            addressee: addressee.ok_or_else(|| de::Error::missing_field("addressee"))?,
            points: points.ok_or_else(|| de::Error::missing_field("points"))?,
            id,
            force,
            meta,
        }))
    }
);

impl<'de> Deserialize<'de> for Utterance {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        match UtteranceOrTime::deserialize(input)? {
            UtteranceOrTime::Utterance(utterance) => Ok(utterance),
            _ => Err(de::Error::missing_field("speaker")),
        }
    }
}
