//! What the service counts, for Prometheus.

use std::time::Duration;

use axum::http::StatusCode;
use prometheus_client::encoding::{EncodeLabelSet, text};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

pub(super) const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct Answered {
    route: &'static str,
    status: u16,
}

type Label = [(&'static str, &'static str); 1];

/// No label holds anything that a caller wrote, so there is a fixed number of series.
#[derive(Debug)]
pub(super) struct Metrics {
    registry: Registry,
    requests: Family<Answered, Counter>,
    request_seconds: Family<Label, Histogram>,
    utterances: Family<Label, Counter>,
    pub commit_seconds: Histogram,
    pub stored: Gauge,
    pub connections: Gauge,
    pub write_failing: Gauge,
    pub is_sequencer: Gauge,
}

fn seconds() -> Histogram {
    Histogram::new(exponential_buckets(0.000_25, 2.0, 16))
}

impl Metrics {
    pub fn new() -> Self {
        let mut registry = Registry::with_prefix("spondeo");
        macro_rules! register {
            ($name:literal, $help:literal, $metric:expr) => {{
                let metric = $metric;
                registry.register($name, $help, metric.clone());
                metric
            }};
        }
        let timed = Family::<Label, Histogram>::new_with_constructor(seconds);
        Self {
            requests: register!("requests", "Requests answered", Family::<Answered, Counter>::default()),
            request_seconds: register!("request_seconds", "Time until the head of the answer", timed),
            utterances: register!("utterances", "Utterances submitted", Family::<Label, Counter>::default()),
            commit_seconds: register!("commit_seconds", "Time to apply and commit one group", seconds()),
            stored: register!("stored_utterances", "Utterances in the store", <Gauge>::default()),
            connections: register!("connections", "Connections open", <Gauge>::default()),
            write_failing: register!("write_failing", "Whether the last write failed", <Gauge>::default()),
            is_sequencer: register!("sequencer", "Whether this node is the one that writes", <Gauge>::default()),
            registry,
        }
    }

    pub fn count_request(&self, route: &'static str, status: StatusCode, time: Duration) {
        self.requests.get_or_create(&Answered { route, status: status.as_u16() }).inc();
        self.request_seconds.get_or_create(&[("route", route)]).observe(time.as_secs_f64());
    }

    pub fn count_utterance(&self, outcome: &'static str) {
        self.utterances.get_or_create(&[("outcome", outcome)]).inc();
    }

    pub fn render(&self) -> Result<String, std::fmt::Error> {
        let mut out = String::new();
        text::encode(&mut out, &self.registry).map(|()| out)
    }
}
