//! What the clients say, and clients light enough to leave the processor to the service.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

pub const CLIENTS: usize = 64;

/// Each client is two agents, who agree on a job and discharge it, in a new conversation each time.
///
/// Gives the utterance, and which of the two says it.
pub fn utterance(client: usize, number: usize) -> (String, usize) {
    let (job, agents) = (number / 4, [format!("buyer{client}"), format!("seller{client}")]);
    let (speaker, point, verb, deadline) = match number % 4 {
        0 => (0, "propose", "add", r#","reply_by":99999999999"#),
        1 => (1, "accept", "add", ""),
        2 => (1, "propose", "delete", ""),
        _ => (0, "accept", "delete", ""),
    };
    let ([buyer, seller], from, to) = (&agents, &agents[speaker], &agents[1 - speaker]);
    let point = format!(r#"{{"{point}":{{"{verb}":["{seller}","{buyer}",{{"deliver":["book",{job}]}}]}}{deadline}}}"#);
    let heading =
        format!(r#""conversation":"order-{client}-{job}","id":{number},"speaker":"{from}","addressee":"{to}""#);
    (format!(r#"{{{heading},"points":[{point}]}}"#), speaker)
}

pub fn request(line: &str, token: Option<&str>, body: &str) -> String {
    let token = token.map(|token| format!("Authorization: Bearer {token}\r\n")).unwrap_or_default();
    format!("{line} HTTP/1.1\r\nHost: localhost\r\n{token}Content-Length: {}\r\n\r\n{body}", body.len())
}

#[derive(Clone, Debug, PartialEq, PartialOrd)]
pub struct Run {
    pub per_second: f64,
    /// One for each request, sorted.
    pub latencies: Vec<Duration>,
}

/// Each client sends its next request when it has the answer to the last. Any answer but 200 is an error.
pub fn drive(address: &str, time: Duration, request: impl Fn(usize, usize) -> String) -> Result<Run> {
    let (runtime, start, request) =
        (tokio::runtime::Builder::new_current_thread().enable_io().build()?, Instant::now(), &request);
    let client = async |client| {
        let (mut connection, mut latencies) = (Connection::open(address).await?, Vec::new());
        while start.elapsed() < time {
            let (request, sent) = (request(client, latencies.len()), Instant::now());
            connection.call(&request).await?;
            latencies.push(sent.elapsed());
        }
        anyhow::Ok(latencies)
    };
    let mut latencies = runtime.block_on(futures_util::future::try_join_all((0..CLIENTS).map(client)))?.concat();
    let per_second = latencies.len() as f64 / start.elapsed().as_secs_f64();
    latencies.sort();
    Ok(Run { per_second, latencies })
}

/// Posts utterances one at a time on one connection, and gives the waits, sorted.
pub fn post_in_turn(address: &str, bodies: impl Iterator<Item = String>) -> Result<Vec<Duration>> {
    tokio::runtime::Builder::new_current_thread().enable_io().build()?.block_on(async {
        let (mut connection, mut waits) = (Connection::open(address).await?, Vec::new());
        for body in bodies {
            let (request, sent) = (request("POST /v1/utterances", None, &body), Instant::now());
            connection.call(&request).await?;
            waits.push(sent.elapsed());
        }
        waits.sort();
        Ok(waits)
    })
}

pub struct Connection(BufReader<TcpStream>);

impl Connection {
    pub async fn open(address: &str) -> Result<Self> {
        let stream = TcpStream::connect(address).await?;
        stream.set_nodelay(true)?;
        Ok(Self(BufReader::new(stream)))
    }

    /// Any answer but 200 is an error.
    pub async fn call(&mut self, request: &str) -> Result<()> {
        let (head, body) = self.send(request).await?;
        ensure!(head.starts_with("HTTP/1.1 200"), "{head}{}", String::from_utf8_lossy(&body));
        Ok(())
    }

    /// Gives the head and the body of the answer.
    pub async fn send(&mut self, request: &str) -> Result<(String, Vec<u8>)> {
        self.0.write_all(request.as_bytes()).await?;
        let mut head = String::with_capacity(256);
        while !head.ends_with("\r\n\r\n") {
            ensure!(self.0.read_line(&mut head).await? > 0, "the service hung up");
        }
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).context("no length")?;
        let mut body = vec![0; length.parse()?];
        self.0.read_exact(&mut body).await?;
        Ok((head, body))
    }
}
