//! Why, why not, and pictures.

use axum::Json;
use axum::http::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};

use super::call::Call;
use super::goal::Goal;
use crate::conversation::View;
use crate::explain::{Depth, Explanation};
use crate::service::draft;
use crate::service::problem::{Code, Result};
use crate::values::{Name, Number};

/// Explains a goal whichever way it turns out, so it serves both `why` and `why-not`.
pub(super) async fn why(call: Call) -> Result<Response> {
    match (call.text("goal").is_some(), call.parsed("utterance")?, call.parsed("point")?) {
        (true, None, None) => {
            let goal = Goal::of(&call)?;
            explain(call, move |view, _, depth| Ok(view.why_of(&goal.query(view)?, depth)?)).await
        }
        (false, Some(number), point) if call.text("parameters").is_none() => {
            explain(call, move |view, _, depth| Ok(view.why_not_said(number, point, depth)?)).await
        }
        _ => {
            Err(Code::BadRequest
                .because("give either `goal` and perhaps `parameters`, or `utterance` and perhaps `point`"))
        }
    }
}

pub(super) async fn why_not_say(mut call: Call) -> Result<Response> {
    let submission = draft::submission(&call.body().await?)?;
    let (submission, point) = (call.service.unstamped(submission), call.parsed("point")?);
    call.caller.viewer(Some(&submission.utterance.speaker))?;
    explain(call, move |view, now, depth| Ok(view.why_not_say(&submission.settled(now)?, point, depth)?)).await
}

async fn explain(
    call: Call,
    explain: impl Fn(&mut View<'_>, &Number, Depth) -> Result<Explanation> + Send + Sync + 'static,
) -> Result<Response> {
    let (reader, is_json) = (call.reader()?, !call.is("format", "text"));
    let depth = match call.text("depth").as_deref() {
        Some("full") => Depth::FULL,
        _ => call.parsed("depth")?.map_or(Depth::BRIEF, Depth),
    };
    let answer = call.service.ask(&reader, move |view, now| {
        let explanation = explain(view, now, depth)?;
        Ok(if is_json { Json(explanation).into_response() } else { explanation.to_string().into_response() })
    });
    answer.await
}

pub(super) async fn diagram(call: Call) -> Result<Response> {
    let (reader, conversation, activity) = (call.reader()?, call.text("conversation"), call.text("activity"));
    let is_svg = !call.is("format", "mermaid");
    let answer = call.service.ask(&reader, move |view, _| {
        let picture = match (&conversation, &activity) {
            (Some(name), None) => view.diagram(name).map(|it| if is_svg { it.svg() } else { it.mermaid() })?,
            (None, Some(name)) => {
                let found = view.engine().rules().activities().iter().find(|it| it.name == *name);
                let unknown = || Code::BadRequest.because(format_args!("the rules have no activity {}", Name(name)));
                found.map(|it| if is_svg { it.svg() } else { it.mermaid() }).ok_or_else(unknown)?
            }
            _ => return Err(Code::BadRequest.because("give either `conversation` or `activity`")),
        };
        // A browser treats an SVG as a page, which must be able to do nothing as this origin.
        let svg = [
            (CONTENT_TYPE, "image/svg+xml"),
            (CONTENT_SECURITY_POLICY, "default-src 'none'; style-src 'unsafe-inline'"),
        ];
        Ok(if is_svg { (svg, picture).into_response() } else { picture.into_response() })
    });
    answer.await
}
