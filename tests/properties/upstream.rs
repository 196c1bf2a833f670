//! An upstream on loopback that records what it receives.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use crate::wire::Wire;

pub struct Upstream {
    pub origin: String,
    state: Arc<Mutex<State>>,
}

struct State {
    received: Vec<Message>,
    answer: Box<dyn Fn(&Message) -> String + Send>,
}

/// An HTTP request or response.
pub struct Message {
    pub first_line: Vec<String>,
    headers: Vec<(String, String)>,
    pub body: String,
}

impl Upstream {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        let state = Arc::new(Mutex::new(State {
            received: Vec::new(),
            answer: Box::new(|_| String::new()),
        }));
        let upstream = Self {
            origin,
            state: state.clone(),
        };
        upstream.answer_with(200, "Content-Type: application/json", "{}");
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                // The request is on record before its caller has an answer, so a test need not wait.
                let request = Message::read(&stream);
                let mut state = state.lock().unwrap();
                let answer = (state.answer)(&request);
                state.received.push(request);
                stream.write_all(answer.as_bytes()).unwrap();
            }
        });
        upstream
    }

    pub fn answer_with(&self, status: u16, header: &str, body: &str) {
        let answer = response(status, header, body);
        self.answer_by(move |_| answer.clone());
    }

    /// `script` gives the whole [`response`] to a request.
    pub fn answer_by(&self, script: impl Fn(&Message) -> String + Send + 'static) {
        self.state.lock().unwrap().answer = Box::new(script);
    }

    /// The requests since the last time this was asked.
    pub fn take(&self) -> Vec<Wire> {
        let received = std::mem::take(&mut self.state.lock().unwrap().received);
        let read = |request: &Message| {
            let url = format!(
                "http://{}{}",
                request.header("host").unwrap(),
                request.first_line[1]
            );
            let headers = request
                .headers
                .iter()
                .map(|(name, value)| (name.as_str(), value.as_str()));
            Wire::read(&request.first_line[0], &url, headers, &request.body)
        };
        received.iter().map(read).collect()
    }
}

pub fn response(status: u16, header: &str, body: &str) -> String {
    format!(
        "HTTP/1.1 {status} X\r\n{header}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    )
}

impl Message {
    pub fn read(stream: &TcpStream) -> Self {
        let mut reader = BufReader::new(stream);
        let mut lines = reader
            .by_ref()
            .lines()
            .map(Result::unwrap)
            .take_while(|line| !line.is_empty());
        let first_line = lines.next().unwrap().split(' ').map(String::from).collect();
        let header = |line: String| {
            line.split_once(':')
                .map(|(name, value)| (name.to_lowercase(), value.trim().into()))
        };
        let mut message = Self {
            first_line,
            headers: lines.filter_map(header).collect(),
            body: String::new(),
        };
        let length = message
            .header("content-length")
            .map_or(0, |length| length.parse().unwrap());
        reader
            .take(length)
            .read_to_string(&mut message.body)
            .unwrap();
        message
    }

    fn header(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|(known, _)| known == name)
            .map(|(_, value)| value.as_str())
    }
}
